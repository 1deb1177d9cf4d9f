{% macro get_high_date() %}{% do return(hubsat.get_timestamp_literal('9999-12-31 00:00:00')) %}{% endmacro %}

{% macro get_low_date() %}{% do return(hubsat.get_timestamp_literal('1900-01-01 00:00:00')) %}{% endmacro %}

{% macro get_max_timestamp() %}{% do return(hubsat.get_timestamp_literal('9999-12-31 23:59:59.999999')) %}{% endmacro %}

{% macro get_min_timestamp() %}{% do return(hubsat.get_timestamp_literal('0001-01-01 00:00:00')) %}{% endmacro %}


{# Returns a date or timestamp column, or text that contains a value of `kind`, as a UTC timestamp without time zone. #}
{% macro convert_to_utc(column, kind, zone) %}
    {% set type = hubsat.get_capabilities()['zoned_time' if kind == 'timestamptz' else 'time'] %}
    {% if column.kind in ['text', none] %}
        {% set value = hubsat.get_primitive('parse_text')(column.sql if column.kind else hubsat.cast_if_type_kind(column, kind), type) %}
    {% else %}
        {% set value = column.sql if kind == 'timestamptz' or column.type | lower == hubsat.get_timestamp_type()
            else 'cast(' ~ column.sql ~ ' as ' ~ type ~ ')' %}
    {% endif %}
    {% if kind == 'timestamptz' %}
        {% do return(hubsat.get_primitive('convert_to_utc')(value)) %}
    {% endif %}
    {% do return(value if zone == 'UTC' else hubsat.get_primitive('convert_local_to_utc')(value, zone)) %}
{% endmacro %}


{# Returns `column` as a UTC timestamp without time zone. Text that is not ISO 8601 raises an error that starts with `column_label`. #}
{% macro cast_to_timestamp(column, zone, column_label) %}
    {% set temporal_kinds = ['date', 'timestamp', 'timestamptz'] %}
    {% do return(hubsat.convert_to_utc(column, column.kind, zone) if column.kind in temporal_kinds
        else hubsat.parse_timestamp_text(column, temporal_kinds, zone, column_label)) %}
{% endmacro %}


{% macro parse_timestamp_text(column, temporal_kinds, zone, column_label) %}
    {% set text, matches = 'trim(' ~ hubsat.cast_to_text(column.sql) ~ ')', hubsat.get_primitive('get_regex_condition') %}
    {% set date_pattern = '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])' %}
    {% set time_pattern = '[T ][0-9]{2}:[0-9]{2}(:[0-9]{2}([.,][0-9]+)?)?' %}
    {# Some engines round sub-microsecond digits and others truncate them. #}
    {% set truncated = {'kind': 'text',
        'sql': 'regexp_replace(replace(' ~ text ~ ", ',', '.'), '([.][0-9]{6})[0-9]+', '"
        ~ hubsat.get_capabilities()['first_group_reference'] ~ "')"} %}
    {% set with_offset = dict(truncated, sql='replace(replace(replace(' ~ truncated.sql ~ ", ' UTC', 'Z'), ' +', '+'), ' -', '-')") %}
    {% set with_dashes = dict(truncated,
        sql='(substr(' ~ text ~ ", 1, 4) || '-' || substr(" ~ text ~ ", 5, 2) || '-' || substr(" ~ text ~ ', 7))') %}
    {% set sql -%}
        case
            {% for kind in temporal_kinds if not column.kind %}
            when {{ hubsat.get_type_kind_condition(column, kind) }} then {{ hubsat.convert_to_utc(column, kind, zone) }}
            {% endfor %}
            when {{ matches(text, date_pattern ~ '(' ~ time_pattern ~ ')?$') }}
            then {{ hubsat.convert_to_utc(truncated, 'timestamp', zone) }}
            when {{ matches(text, date_pattern ~ time_pattern ~ '(Z| UTC| ?[+-][0-9]{2}(:?[0-9]{2})?)$') }}
            then {{ hubsat.convert_to_utc(with_offset, 'timestamptz', zone) }}
            when {{ matches(text, '^[12][0-9]{3}[01][0-9][0-3][0-9]$|^99991231$') }}
            then {{ hubsat.convert_to_utc(with_dashes, 'timestamp', zone) }}
            when {{ text }} <> ''
            then {{ hubsat.get_primitive('get_error_expression')(
                hubsat.get_string_literal('hubsat [invalid_timestamp]: ' ~ column_label ~ ' holds ') ~ ' || ' ~ text ~ ' || '
                ~ hubsat.get_string_literal(', which is not an ISO 8601 date or timestamp (2024-03-04 09:00:00). '
                ~ 'Convert it in the columns argument of the stage.'),
                hubsat.get_capabilities()['time']) }}
        end
    {%- endset %}
    {% do return(sql) %}
{% endmacro %}


{# Returns the end date `end_ts`, or the high date if it is NULL or in the year 9999. #}
{% macro normalize_end_date(end_ts) %}
    {% set open_end_threshold = hubsat.get_timestamp_literal('9998-12-31 00:00:00') %}
    {% do return('coalesce(nullif(least(' ~ end_ts ~ ', ' ~ open_end_threshold ~ '), ' ~ open_end_threshold ~ '), ' ~ hubsat.get_high_date()
        ~ ')') %}
{% endmacro %}


{# Returns `end_ts`, or the high date if it is later than `as_of_ts`. #}
{% macro get_end_date_as_of(end_ts, as_of_ts) %}
    {% do return('case when ' ~ end_ts ~ ' > ' ~ as_of_ts ~ ' then ' ~ hubsat.get_high_date() ~ ' else ' ~ end_ts ~ ' end') %}
{% endmacro %}


{% macro get_current_timestamp() %}{% do return(hubsat.get_primitive('convert_to_utc')('current_timestamp')) %}{% endmacro %}


{# Returns a user-supplied date or timestamp as a naive datetime. A value with an offset is converted to `zone`. #}
{% macro parse_timestamp_argument(value, argument, zone='UTC') %}
    {% set text = value if value is string else value.isoformat() %}
    {% set message %}
        {{ argument }}='{{ text }}' is not an ISO 8601 date or timestamp. Write it as 2024-03-04 or 2024-03-04 09:00:00.
    {% endset %}
    {% set time = try_or_compiler_error(hubsat.format_error('invalid_argument', message), modules.datetime.datetime.fromisoformat,
        text | replace('Z', '+00:00')) %}
    {% do return(time.astimezone(modules.pytz.timezone(zone)).replace(tzinfo=none) if time.tzinfo else time) %}
{% endmacro %}


{% macro get_argument_timestamp_literal(value, argument) %}
    {% do return(hubsat.get_timestamp_literal(hubsat.parse_timestamp_argument(value, argument))) %}
{% endmacro %}


{% macro format_timestamp(time) %}
    {% do return('replace(' ~ hubsat.get_primitive('get_canonical_text')(time, 'timestamp', 'timestamp') ~ ", 'T', ' ')") %}
{% endmacro %}


{# Returns whether valid_from comes from the source rows, rather than from the run's start time. #}
{% macro has_source_timestamps(source_type) %}
    {% do return(source_type.own_time or (source_type.kind == 'arrivals' and source_type.own_load_ts)) %}
{% endmacro %}
