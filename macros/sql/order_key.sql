{# The sort key of a dv_order that is text or bytes: a text whose byte order is the order of the values, and which is equal
   for equal values. It is computed for each comparison and never stored. docs/staging.md has the rules.

   Decimal digits are in the same order when they are read as hexadecimal ones, so one key serves both. #}

{# Returns the sort key of a column of kind text or binary, or of unknown type. It is empty for NULL and for a value of any other kind. #}
{% macro get_order_key(column) %}
    {% set text = hubsat.get_order_text(column) %}
    {% if column.kind == 'binary' %}
        {% set digits = 'regexp_replace(' ~ text ~ ", '^0+', '')" %}
        {% set key = hubsat.get_magnitude_text('+', 'length(' ~ digits ~ ')') ~ ' || ' ~ digits %}
    {% else %}
        {% set map_parts = hubsat.get_primitive('map_text_parts') %}
        {% set fields = hubsat.get_primitive('bind_value')('dv_text', hubsat.decode_order_part('dv_part'),
            hubsat.get_order_fields('dv_text')) %}
        {% set key = map_parts('dv_part', hubsat.escape_long_number(hubsat.get_primitive('apply_binary_collation')(text)), 'chr(1)',
            map_parts('dv_field', fields, 'chr(2)', hubsat.get_order_field_key('dv_field'))) %}
    {% endif %}
    {# A single line keeps the surrounding SQL readable. #}
    {% set key = key if '/* verbatim */' in key else key.split('\n') | map('trim') | join(' ') %}
    {% do return(hubsat.get_primitive('apply_binary_collation')('case when ' ~ text ~ " is null then '' else '=' || " ~ key ~ ' end')) %}
{% endmacro %}


{# Returns text unchanged and bytes as hexadecimal digits. It is NULL if a column of unknown type is neither at run time. #}
{% macro get_order_text(column) %}
    {% if column.kind %}
        {% do return(column.sql if column.kind == 'text' else hubsat.get_canonical_text(column)) %}
    {% endif %}
    {# citext is an extension, so the type may not exist on Postgres. #}
    {% set is_text = hubsat.get_primitive('get_type_condition')(column.sql,
        hubsat.get_primitive('get_types')().text | reject('eq', 'citext') | list) %}
    {% do return('coalesce(case when ' ~ is_text ~ ' then ' ~ hubsat.cast_to_text(column.sql) ~ ' end, '
        ~ hubsat.get_primitive('get_canonical_text')(hubsat.cast_if_type_kind(column, 'binary'), 'binary', none) ~ ')') %}
{% endmacro %}


{# Returns `text` with the fields of a log position, such as 0/16B3748 or 00000029:00000110:0003, separated by U+0002. The Z of an ISO
   8601 timestamp is removed, since it would sort a whole second after its fractions. #}
{% macro get_order_fields(text) -%}
    case
        when {{ hubsat.get_primitive('get_regex_condition')(text, '^[0-9A-Fa-f]+([/:][0-9A-Fa-f]+)+([.][0-9]+)?$') }}
        then replace(replace({{ text }}, '/', chr(2)), ':', chr(2))
        when {{ hubsat.get_primitive('get_regex_condition')(text, '^[0-9-]{10}[T ][0-9:.]+Z$') }} then replace({{ text }}, 'Z', '')
        else {{ text }}
    end
{%- endmacro %}


{# Returns the sort key of one field. A number's key starts with 0 and U+0003, so all numbers sort directly before any other text that
   starts with 0. The E of an exponent becomes ^, to distinguish it from the hexadecimal digit. #}
{% macro get_order_field_key(text) -%}
    {%- set matches = hubsat.get_primitive('get_regex_condition') -%}
    {%- set number -%}
        case
            when {{ matches(text, '^ *(0[Xx])?[0-9A-Fa-f]+ *$') }} then replace(upper(trim({{ text }})), 'X', '')
            when {{ matches(text, '^ *[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([Ee][+-]?[0-9]{1,4})? *$') }}
            then replace(upper(trim({{ text }})), 'E', '^')
        end
    {%- endset -%}
    coalesce('0' || chr(3) || {{ hubsat.get_primitive('bind_value')('dv_number', number, hubsat.get_number_key('dv_number')) }}, {{ text }})
{%- endmacro %}


{# Returns a number's sort key: a letter for the sign, the position of the first significant digit, and the significant digits. It is NULL
   for NULL. A negative number has the complement of both, and ends in ~ so that -1 sorts after -1.5. #}
{% macro get_number_key(number) -%}
    {%- set digits = 'regexp_replace(replace(split_part(' ~ number ~ ", '^', 1), '.', ''), '^[0+-]+', '')" -%}
    {%- set fraction = 'split_part(split_part(' ~ number ~ ", '^', 1) || '.', '.', 2)" -%}
    {%- set exponent = 'cast(split_part(' ~ number ~ " || '^0', '^', 2) as integer)" -%}
    {%- set magnitude = 'length(' ~ digits ~ ') - length(' ~ fraction ~ ') + ' ~ exponent -%}
    {%- set significand = 'regexp_replace(' ~ digits ~ ", '0+$', '')" -%}
    case
        when {{ digits }} = '' then 'B'
        when substr({{ number }}, 1, 1) = '-'
        then 'A' || {{ hubsat.get_magnitude_text('-', magnitude) }} || translate({{ significand }}, '0123456789', '9876543210') || '~'
        else 'C' || {{ hubsat.get_magnitude_text('+', magnitude) }} || {{ significand }}
    end
{%- endmacro %}


{# Returns the integer `magnitude` as fixed-width text, which sorts ascending if `operator` is + and descending if it is -. #}
{% macro get_magnitude_text(operator, magnitude) %}
    {% do return(hubsat.cast_to_text('500000000 ' ~ operator ~ ' (' ~ magnitude ~ ')')) %}
{% endmacro %}
