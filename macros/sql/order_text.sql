{# The stored format of a dv_order that is made of several columns: their texts, joined by U+0001.

   NULL                                         the empty text
   a number of up to 28 integer digits          2 * 10^28 plus the number, with nine decimal places
   an integer of 29 digits or more              3000 plus its length, and then its digits
   anything else                                its text

   Tables store these values, so the format is fixed. They are compared by the key in order_key.sql. #}

{% macro get_composite_order(columns) %}
    {% set parts, matches = [], hubsat.get_primitive('get_regex_condition') %}
    {% for column in columns %}
        {% do hubsat.raise_interval_order_error(column.name) if (column.type or '').lower().startswith('interval') %}
        {% set text = hubsat.get_canonical_text(column) %}
        {# Spark rounds the sum to eight decimal places, so a number with more stays text. #}
        {% set part %}
            case
                when {{ matches(text, '^ *-?[0-9]{1,28}([.][0-9]{1,8}0*)? *$') }}
                then {{ hubsat.cast_to_text('cast(cast(trim(' ~ text ~ ') as decimal(38, 9)) + 2' ~ '0' * 28 ~ '.0 as decimal(38, 9))') }}
                when {{ matches(text, '^[0-9]{29,}$') }} then {{ hubsat.cast_to_text('3000 + length(' ~ text ~ ')') }} || {{ text }}
                else coalesce({{ hubsat.escape_long_number(text) }}, '')
            end
        {% endset %}
        {% do parts.append(part | trim) %}
    {% endfor %}
    {% do return(parts | join('\n|| chr(1) || ')) %}
{% endmacro %}


{% macro raise_interval_order_error(column_name) %}
    {% set message %}
        order_by lists the interval '{{ column_name }}' beside other columns. A list is stored as text, in which intervals do not sort.
        Derive its length in seconds in the columns argument, and list that.
    {% endset %}
    {% do hubsat.raise_error('unsortable_order_column', message) %}
{% endmacro %}


{# Returns the text that one `part` of a composite order was encoded from. A number may gain zeros. #}
{% macro decode_order_part(part) -%}
    {%- set matches, digits = hubsat.get_primitive('get_regex_condition'), 'substr(' ~ part ~ ', 2)' -%}
    case
        when {{ matches(part, '^2[0-9]{28}[.][0-9]{9}$') }} then {{ digits }}
        when {{ matches(part, '^1[0-9]{28}[.][0-9]{9}$') }}
        then {{ hubsat.cast_to_text('cast(' ~ digits ~ ' as decimal(37, 9)) - 1' ~ '0' * 28 ~ '.0') }}
        when {{ matches(part, '^[3-9][0-9]{32,}$') }} then substr({{ part }}, 5)
        else {{ part }}
    end
{%- endmacro %}


{# Returns `text` with a leading zero if it is an unencoded number so long that decode_order_part could misread it as encoded. #}
{% macro escape_long_number(text) %}
    {% do return('regexp_replace(' ~ text ~ ", '^([0-9]{29,}([.][0-9]+)?)$', '0" ~ hubsat.get_capabilities()['first_group_reference']
        ~ "')") %}
{% endmacro %}
