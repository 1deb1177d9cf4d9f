{# Returns a column as text that is the same on every engine and connection: numbers without redundant zeros, timestamps as ISO 8601 in
   UTC. `string_sql` is the SQL for values that are not numbers, timestamps or bytes. `zone` is the time zone of timestamps without one.
   `restyle` is a macro(column, kind, text) that may replace the text of each kind. With nanoseconds=false, timestamps are rounded to
   microseconds. #}
{% macro get_canonical_text(column, string_sql=none, zone='UTC', restyle=none, nanoseconds=true) %}
    {% set branches = [] %}
    {% for kind in ['integer', 'decimal', 'float', 'date', 'timestamp', 'timestamptz', 'binary'] if column.kind in [kind, none] %}
        {% if kind == 'integer' %}
            {% set text = hubsat.cast_to_text(column.sql) %}
        {% elif kind == 'float' %}
            {% set text = hubsat.get_float_text(column) %}
        {% elif kind.startswith('timestamp') %}
            {% set text = hubsat.get_primitive('get_canonical_text')(hubsat.convert_to_utc(column, kind, zone), 'timestamp', 'timestamp') %}
            {% set text = hubsat.get_nanosecond_text(column, zone, text) if nanoseconds and kind == 'timestamp' else text %}
        {% else %}
            {% set text = hubsat.get_primitive('get_canonical_text')(column.sql if column.kind
                else hubsat.cast_if_type_kind(column, kind), kind, column.type) %}
        {% endif %}
        {% set text = restyle(column, kind, text) if restyle else text %}
        {% if column.kind %}
            {% do return(text) %}
        {% endif %}
        {% do branches.append('when ' ~ hubsat.get_type_kind_condition(column, kind) ~ ' then ' ~ text) %}
    {% endfor %}
    {% set string_sql = string_sql or hubsat.cast_to_text(column.sql) %}
    {% do return('case\n' ~ branches | join('\n') ~ '\nelse ' ~ string_sql ~ '\nend' if branches else string_sql) %}
{% endmacro %}


{# Returns the full-precision text of a timestamp without time zone if it has sub-microsecond digits, else `microsecond_text`. #}
{% macro get_nanosecond_text(column, zone, microsecond_text) %}
    {% set type = hubsat.get_capabilities()['nanosecond_type'] %}
    {% if not type or (column.kind and column.type | lower != type) %}
        {% do return(microsecond_text) %}
    {% endif %}
    {% set text = hubsat.cast_to_text(column.sql) if column.kind else hubsat.cast_if_type_kind(column, 'timestamp') %}
    {% set whole_seconds = hubsat.convert_to_utc({'kind': 'text', 'sql': 'substr(' ~ text ~ ', 1, 19)'}, 'timestamp', zone) %}
    {% do return('case\nwhen ' ~ hubsat.get_primitive('get_regex_condition')(text, '[.][0-9]{7}') ~ '\nthen '
        ~ hubsat.get_primitive('get_canonical_text')(whole_seconds, 'timestamp', 'timestamp') ~ ' || substr(' ~ text ~ ', 20)\nelse '
        ~ microsecond_text ~ '\nend') %}
{% endmacro %}


{# Returns a float's text. From 2^24 on, engines print a 32-bit float with different digits. It is an integer in that range, and is
   formatted as a double. #}
{% macro get_float_text(column) %}
    {% set format_value = hubsat.get_primitive('get_canonical_text') %}
    {% set double, single = hubsat.get_primitive('get_types')().float %}
    {% if column.kind and column.type | lower != single %}
        {% do return(format_value(column.sql, 'float', column.type)) %}
    {% elif column.kind %}
        {% do return('case\nwhen abs(' ~ column.sql ~ ') < 16777216 then ' ~ format_value(column.sql, 'float', single)
            ~ '\nelse ' ~ format_value('cast(' ~ column.sql ~ ' as ' ~ double ~ ')', 'float', double) ~ '\nend') %}
    {% endif %}
    {% set value = 'cast(case when ' ~ hubsat.get_primitive('get_type_condition')(column.sql, [single]) ~ ' then '
        ~ hubsat.cast_to_text(column.sql) ~ ' end as ' ~ single ~ ')' %}
    {% do return(format_value('(case when abs(' ~ value ~ ') >= 16777216 then '
        ~ hubsat.cast_to_text('cast(' ~ value ~ ' as ' ~ double ~ ')')
        ~ ' else ' ~ hubsat.cast_if_type_kind(column, 'float') ~ ' end)', 'float', none)) %}
{% endmacro %}


{# Returns the condition that `column` is of `kind`, for a column whose type is known only at run time. #}
{% macro get_type_kind_condition(column, kind) %}
    {% do return(hubsat.get_primitive('get_type_condition')(column.sql, hubsat.get_primitive('get_types')()[kind])) %}
{% endmacro %}


{# Returns the text of a column of unknown type if it is of `kind`, else NULL. Text lets every branch bind, and the guard stops engines
   from casting a constant early. A date or timestamp is formatted as ISO 8601, since another date style may name a time zone that is
   parsed as a different one. #}
{% macro cast_if_type_kind(column, kind) %}
    {% set text = hubsat.get_primitive('get_timestamp_text')(column.sql) if kind in ['date', 'timestamp', 'timestamptz']
        else hubsat.cast_to_text(column.sql) %}
    {% do return('(case when ' ~ hubsat.get_type_kind_condition(column, kind) ~ ' then ' ~ text ~ ' end)') %}
{% endmacro %}


{# Returns `column` cast to its stored `type`. #}
{% macro cast_to_stored_type(column, type) %}
    {% if not type or not column.type or column.type | lower == type | lower %}
        {% do return(column.sql) %}
    {% endif %}
    {# Text casts to any type, and converts the float 0.1 to the double 0.1. #}
    {% set value = column.sql if hubsat.get_common_type([column.type, type]) else hubsat.cast_to_text(column.sql) %}
    {% do return(hubsat.get_canonical_text(column) if type == hubsat.get_text_type() else 'cast(' ~ value ~ ' as ' ~ type ~ ')') %}
{% endmacro %}


{% macro cast_to_string(column) %}
    {% do return(hubsat.cast_to_stored_type(column, hubsat.get_text_type()) if column.kind == 'text'
        else hubsat.cast_to_text(column.sql)) %}
{% endmacro %}


{# Returns the concatenation of `texts`, which must not be NULL. Engines limit a function's argument count, so long lists are nested. #}
{% macro concatenate_texts(texts, separator) %}
    {% if texts | length == 1 %}
        {% do return(texts[0]) %}
    {% elif texts | length <= 90 %}
        {% do return(hubsat.get_primitive('concatenate_texts')(texts, "'" ~ separator ~ "'")) %}
    {% endif %}
    {% set groups = [] %}
    {% for group in texts | batch(90) %}
        {% do groups.append(hubsat.concatenate_texts(group, separator)) %}
    {% endfor %}
    {% do return(hubsat.concatenate_texts(groups, separator)) %}
{% endmacro %}
