{% macro duckdb__get_types() %}
    {% do return({
        'text': ['varchar', 'enum'],
        'integer': ['bigint', 'integer', 'smallint', 'tinyint', 'uinteger', 'usmallint', 'utinyint', 'ubigint',
        'hugeint', 'uhugeint'],
        'decimal': ['decimal'],
        'float': ['double', 'float'],
        'boolean': ['boolean'],
        'date': ['date'],
        'timestamp': ['timestamp', 'timestamp_s', 'timestamp_ms', 'timestamp_ns'],
        'timestamptz': ['timestamp with time zone'],
        'uuid': ['uuid'],
        'binary': ['blob'],
        'document': ['json'],
    }) %}
{% endmacro %}


{% macro duckdb__get_capabilities() %}{% do return({'has_fast_deduplication': true, 'nanosecond_type': 'timestamp_ns'}) %}{% endmacro %}


{% macro duckdb__get_describe_sql(relation) -%}
    select column_name, column_type from (describe select * from {{ relation }})
{%- endmacro %}


{% macro duckdb__get_storage_type(type, kind) %}
    {% set fits_bigint = kind == 'integer' and 'HUGE' not in type | upper and type | upper != 'UBIGINT' %}
    {% if kind == 'text' %}
        {% do return('varchar') %}
    {% elif fits_bigint %}
        {% do return('bigint') %}
    {% endif %}
    {% do return(type if kind == 'other' else type | lower) %}
{% endmacro %}


{# Returns the text of a value of a `kind` whose cast to text differs between engines or sessions. Without `type`, `value` is already the
   engine's own text. #}
{% macro duckdb__get_canonical_text(value, kind, type) -%}
    {%- set text = 'cast(' ~ value ~ ' as varchar)' -%}
    {%- if kind == 'decimal' -%}
        {%- set digits = modules.re.findall('\\d+', type or '') -%}
        {%- if not digits or digits[0] == digits[1] -%}
            {%- set text = "regexp_replace(" ~ text ~ ", '^(-?)\\.', '\\10.')" -%}
        {%- endif -%}
        {%- if not digits -%}
            regexp_replace({{ text }}, '(\.\d*[1-9])0+$|\.0+$', '\1')
        {%- elif digits[1] == '0' -%}
            {{ text }}
        {%- else -%}
            regexp_replace({{ text }}, '\.?0+$', '')
        {%- endif -%}
    {%- elif kind == 'float' -%}
        upper(regexp_replace({{ text }}, '^-(0|nan)(\.0)?$|\.0$', '\1'))
    {%- elif kind == 'binary' -%}
        hex({{ value if type else 'cast(' ~ text ~ ' as blob)' }})
    {%- elif kind == 'timestamp' -%}
        replace({{ text }}, ' ', 'T')
    {%- else -%}
        {{ text }}
    {%- endif -%}
{%- endmacro %}


{# upper() alone would convert ß to ẞ, which no other engine does. So ß is escaped as ~1 during the call, and ~ as ~0. #}
{% macro duckdb__convert_to_uppercase(text) -%}
    case
        when not contains({{ text }}, 'ß') then upper({{ text }})
        else replace(replace(upper(replace(replace({{ text }}, '~', '~0'), 'ß', '~1')), '~1', 'ß'), '~0', '~')
    end
{%- endmacro %}


{% macro duckdb__get_digest(text, algorithm, type) %}
    {% do return(hubsat.default__convert_hex_to_hash(algorithm ~ '(' ~ text ~ ')', type)) %}
{% endmacro %}


{% macro duckdb__unescape_bytea(text) -%}
    decode(unhex(array_to_string(list_transform(regexp_extract_all({{ text }}, '\\(\\|[0-3][0-7][0-7])?|[^\\]+'), lambda piece: case
        when piece = '\\' then '5C'
        when piece = '\' then error('hubsat [unsupported_key_value]: AutomateDV has no SHA-256 for a key with a lone backslash.')
        when piece[1] = '\' then printf('%02X', 64 * ascii(piece[2]) + 8 * ascii(piece[3]) + ascii(piece[4]) - 73 * 48)
        else hex(piece)
    end), '')))
{%- endmacro %}


{# Returns the elements of an array as one text. `field` is the text of each `element`. #}
{% macro duckdb__get_array_text(value, element, field) -%}
    array_to_string(list_transform({{ value }}, lambda {{ element }}: {{ field }}), ',')
{%- endmacro %}


{% macro duckdb__remove_collation(text) %}{% do return(text ~ ' collate "binary"') %}{% endmacro %}


{% macro duckdb__convert_utf8(value, kind) %}{% do return(('encode(' if kind == 'binary' else 'decode(') ~ value ~ ')') %}{% endmacro %}


{% macro duckdb__get_binary_literal(hex) %}{% do return("unhex('" ~ hex ~ "')") %}{% endmacro %}


{% macro duckdb__get_regex_condition(text, pattern) %}
    {% do return('regexp_matches(' ~ text ~ ", '" ~ pattern ~ "')") %}
{% endmacro %}


{# Returns the select expression and the join clause that produce one row for each integer from `first` to `last`. #}
{% macro duckdb__get_integer_series(first, last) %}
    {% do return(('unnest(generate_series(' ~ first ~ ', ' ~ last ~ '))', '')) %}
{% endmacro %}


{% macro duckdb__get_error_expression(message, type) %}{% do return('error(' ~ message ~ ')') %}{% endmacro %}


{# '1 month' equals '30 days', the text of a union or variant lacks its type, and a hashdiff rounds nanoseconds.
   JSON shows a union's tag except in a map's key, and hash() covers both that and a variant's type. #}
{% macro duckdb__get_exact_value_text(value, type) %}
    {% set branches = [] %}
    {% for pattern, text in [
        ('\\b(UNION|VARIANT)\\b', '(cast(to_json(' ~ value ~ ') as varchar) || hash(' ~ value ~ '))'),
        ('\\b(INTERVAL|TIMESTAMP_NS)\\b', 'cast(' ~ value ~ ' as varchar)'),
    ] %}
        {% if type and modules.re.search(pattern, type | upper) %}
            {% do return(text) %}
        {% endif %}
        {% do branches.append('when ' ~ hubsat.duckdb__get_regex_condition('typeof(' ~ value ~ ')', pattern) ~ ' then ' ~ text) %}
    {% endfor %}
    {% do return(none if type else 'case ' ~ branches | join(' ') ~ ' end') %}
{% endmacro %}


{# hash() collides for 0 and -1 in a 128-bit number, and for [0] and [0, 0]. #}
{% macro duckdb__get_checksum_value(column) %}
    {% set digits = modules.re.findall('\\d+', column.type)[0] | int if column.kind == 'decimal' else 0 %}
    {% set has_collisions = column.kind in ['document', 'other', none] or digits > 18 or 'huge' in column.type | lower %}
    {% set text = 'cast(' ~ column.sql ~ ' as varchar)' if has_collisions else column.sql %}
    {% set exact_text = hubsat.duckdb__get_exact_value_text(column.sql, column.type) if column.kind in ['other', none] %}
    {% do return('coalesce(' ~ exact_text ~ ', ' ~ text ~ ')' if exact_text else text) %}
{% endmacro %}


{# Returns a number for one row, to be summed. The outer hash keeps values swapped between rows from cancelling out. #}
{% macro duckdb__get_row_checksum(values) %}
    {% do return('hash(hash(' ~ values | join(', ') ~ '))') %}
{% endmacro %}


{# A DuckDB transaction already has snapshot isolation. #}
{% macro duckdb__get_begin_snapshot_statements(relation, sources, has_no_user_hooks) %}{% do return([]) %}{% endmacro %}
