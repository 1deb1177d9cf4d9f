{# Expressions with a local variable. The defaults apply to Spark and Trino. #}

{# Returns `body` with `name` bound to `value`, which is evaluated once. #}
{% macro default__bind_value(name, value, body) %}{% do return(hubsat.bind_lambda_value(name, value, body)) %}{% endmacro %}

{% macro duckdb__bind_value(name, value, body) %}
    {% do return('list_transform([' ~ value ~ '], lambda ' ~ name ~ ': ' ~ body ~ ')[1]') %}
{% endmacro %}

{# `offset 0` keeps the planner from copying the value into each reference. #}
{% macro postgres__bind_value(name, value, body) %}
    {% do return('(select ' ~ body ~ ' from (select ' ~ value ~ ' as ' ~ name ~ ' offset 0) as bound_value)') %}
{% endmacro %}


{# Splits `text` at `separator`, replaces each part with `body`, in which it is called `name`, and joins the results again.
   Neither `text` nor `body` may be NULL. #}
{% macro default__map_text_parts(name, text, separator, body) -%}
    array_join(transform(split({{ text }}, {{ separator }}), {{ name }} -> {{ body }}), {{ separator }})
{%- endmacro %}

{# array_to_string is a macro that evaluates its list twice. #}
{% macro duckdb__map_text_parts(name, text, separator, body) -%}
    list_aggregate(list_transform(string_split({{ text }}, {{ separator }}), lambda {{ name }}: {{ body }}), 'string_agg', {{ separator }})
{%- endmacro %}

{% macro postgres__map_text_parts(name, text, separator, body) -%}
    array_to_string(array(
        select {{ body }}
        from unnest(string_to_array({{ text }}, {{ separator }})) with ordinality as text_parts ({{ name }}, part_index)
        order by text_parts.part_index
    ), {{ separator }})
{%- endmacro %}
