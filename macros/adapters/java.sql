{# Macros shared by Spark and Trino. Both format numbers and resolve time zones as Java does, and these make them match the other
   engines. #}

{# Returns `body` with `name` bound to a `value` that it reads several times. #}
{% macro bind_lambda_value(name, value, body) %}
    {% do return('element_at(transform(' ~ hubsat.get_primitive('get_array_literal')([value]) ~ ', ' ~ name ~ ' -> ' ~ body ~ '), 1)') %}
{% endmacro %}


{% macro get_java_array_text(value, element, field) -%}
    array_join(transform({{ value }}, {{ element }} -> {{ field }}), ',')
{%- endmacro %}


{# Implements get_canonical_text for every kind but binary. `printf` is the engine's name for that function. #}
{% macro get_java_canonical_text(value, kind, type, printf) %}
    {% if kind == 'float' %}
        {% do return(hubsat.bind_lambda_value('dv_float', value if type else 'cast(' ~ value ~ ' as double)',
            hubsat.get_java_float_text(type or 'double', printf))) %}
    {% endif %}
    {% set text = hubsat.cast_to_text(value) if type else value %}
    {% if kind == 'date' %}
        {% do return(text) %}
    {% elif kind == 'timestamp' %}
        {% do return('replace(' ~ hubsat.strip_trailing_zeros(text) ~ ", ' ', 'T')") %}
    {% endif %}
    {% do return(hubsat.strip_trailing_zeros(text)) %}
{% endmacro %}


{% macro strip_trailing_zeros(text) %}
    {% do return('regexp_replace(' ~ text ~ ", '[.]0*$|([.][0-9]*[1-9])0+$', '$1')") %}
{% endmacro %}


{# Returns the text of dv_float. Java may output more digits than needed, so this searches for the fewest that parse to the same value. #}
{% macro get_java_float_text(type, printf) -%}
    {%- set text, decimal_places = hubsat.cast_to_text('dv_float'), [14, 15, 16] if type == 'double' else [5, 6, 7, 8] -%}
    {%- set shortest = 'element_at(filter(transform(' ~ hubsat.get_primitive('get_array_literal')(decimal_places) ~ ', dv_places -> '
        ~ printf ~ "('%.' || " ~ hubsat.cast_to_text('dv_places')
        ~ " || 'e', cast(dv_float as double))), dv_digits -> cast(dv_digits as " ~ type ~ ') = dv_float), 1)' -%}
    case
        when dv_float = 0 then '0'
        when {{ text }} in ('NaN', 'Infinity', '-Infinity') then upper(replace({{ text }}, 'inity', ''))
        when abs(dv_float) >= cast(1e-4 as {{ type }}) and abs(dv_float) < cast(1e16 as {{ type }})
        then {{ hubsat.strip_trailing_zeros(hubsat.cast_to_text('cast(' ~ shortest ~ ' as decimal(38, 21))')) }}
        when dv_float is not null then regexp_replace({{ shortest }}, '[.]?0*e', 'E')
    end
{%- endmacro %}


{# Implements convert_local_to_utc with the engine's `convert(time, source, target)`. Java resolves an ambiguous local time to the earlier
   instant. #}
{% macro convert_java_local_time(local_timestamp, zone, convert) %}
    {% set zone = hubsat.get_string_literal(zone) %}
    {% set later_instant = convert("dv_clock + interval '3' hour", zone, "'UTC'") ~ " - interval '3' hour" %}
    {% do return(hubsat.bind_lambda_value('dv_clock', local_timestamp, 'if(' ~ convert(later_instant, "'UTC'", zone) ~ ' = dv_clock, '
        ~ later_instant ~ ', ' ~ convert('dv_clock', zone, "'UTC'") ~ ')')) %}
{% endmacro %}
