{# Returns the condition that rows `left` and `right` are equal in the key `columns`. The comparison is NULL-safe except for hash keys,
   sequence keys and timestamps, which are never NULL. #}
{% macro get_equality_condition(columns, left, right) %}
    {% set conditions = [] %}
    {% for column in columns %}
        {% set name = column if column is string else column.sql %}
        {% do conditions.append(
            left ~ '.' ~ name ~ ' = ' ~ right ~ '.' ~ name if column is string or column.get('surrogate')
            else hubsat.get_primitive('get_null_safe_equality')(left ~ '.' ~ name, right ~ '.' ~ name, column)
        ) %}
    {% endfor %}
    {% do return(conditions | join('\nand ') or 'true') %}
{% endmacro %}


{# Returns the condition that `relation` has a row equal to the row `outer` in `columns`. In `condition`, that row's alias is `other`. #}
{% macro get_exists_condition(relation, columns, outer, condition=none) -%}
    exists (
        select 1
        from {{ relation }} as other
        where {{ hubsat.get_equality_condition(columns, 'other', outer) }}
            {{ 'and ' ~ condition if condition }}
    )
{%- endmacro %}


{# Returns a column's value in a form that is sortable, and equal only for identical values. #}
{% macro get_comparable_value(column) %}
    {% set values = hubsat.get_compared_values(column) %}
    {% do return(values[0] if values | length == 1
        else 'case when ' ~ column.sql ~ ' is distinct from null then row(' ~ values | join(', ') ~ ') end') %}
{% endmacro %}


{# Returns the expressions that must all be equal for two rows to have the same value in `column`. `relation` qualifies the column. #}
{% macro get_compared_values(column, relation=none) %}
    {% set value = (relation ~ '.' if relation else '') ~ column.sql %}
    {% if column.kind == 'document' %}
        {% do return([hubsat.cast_to_text(value)]) %}
    {% elif column.kind is none or (column.kind == 'other' and column.type) %}
        {% do return([value, hubsat.get_primitive('get_exact_value_text')(value, column.type)] | select | list) %}
    {% endif %}
    {% do return([value]) %}
{% endmacro %}


{% macro get_comparable_values(columns) %}
    {% set values = [] %}
    {% for column in columns %}
        {% do values.append(hubsat.get_comparable_value(column)) %}
    {% endfor %}
    {% do return(values) %}
{% endmacro %}


{# Returns the comparable values as `order by` items. The NULL order is explicit because the engines' defaults differ. #}
{% macro get_tie_breakers(columns) %}
    {% set values = [] %}
    {% for column in columns %}
        {% do values.append(hubsat.get_comparable_value(column) ~ ' nulls last') %}
    {% endfor %}
    {% do return(values) %}
{% endmacro %}


{# Returns the condition that two payloads differ by value. Without `right`, it compares with the previous row in `window`. #}
{% macro get_distinct_condition(columns, left=none, right=none, window=none) %}
    {% set conditions = [] %}
    {% for column in columns %}
        {% set right_values = hubsat.get_compared_values(column, right) if right %}
        {% for value in hubsat.get_compared_values(column, left) %}
            {% do conditions.append(value ~ ' is distinct from '
                ~ (right_values[loop.index0] if right else 'lag(' ~ value ~ ') over ' ~ window.reference)) %}
        {% endfor %}
    {% endfor %}
    {% do return(conditions | join('\nor ') or 'false') %}
{% endmacro %}


{# Returns the condition that a row of `window` starts a new period. Before its first row, a key counts as deleted. #}
{% macro get_period_start_condition(table, window) -%}
    (
        {{ table.dv.deleted }} <> lag({{ table.dv.deleted }}, 1, true) over {{ window.reference }}
        {% if table.compared %}
        or (not {{ table.dv.deleted }} and (
            {{ hubsat.get_distinct_condition(table.compared, window=window) }}
        ))
        {% endif %}
    )
{%- endmacro %}


{% macro get_all_null_condition(columns, alias=none) %}
    {% set prefix = alias ~ '.' if alias else '' %}
    {% do return('(' ~ prefix ~ columns | map(attribute='sql') | join(' is null and ' ~ prefix) ~ ' is null)' if columns
        else 'false') %}
{% endmacro %}


{# Returns the condition that all `columns` are NULL or blank: a delete in a file has empty fields where one in a table has NULL. #}
{% macro get_all_blank_condition(columns) %}
    {% set values = [] %}
    {% for column in columns %}
        {% do values.append({'sql': 'nullif(trim(' ~ hubsat.cast_to_text(column.sql) ~ "), '')"} if column.kind in ['text', none]
            else column) %}
    {% endfor %}
    {% do return(hubsat.get_all_null_condition(values)) %}
{% endmacro %}


{# Returns the condition that a key is missing: all its hash and sequence keys are zero or, if it has none, all its natural key columns
   are NULL. #}
{% macro get_zero_key_condition(columns, alias=none) %}
    {% set conditions = [] %}
    {% for column in columns if column.surrogate %}
        {% do conditions.append((alias ~ '.' if alias else '') ~ column.sql ~ ' = ' ~ hubsat.get_zero_key(column)) %}
    {% endfor %}
    {% do return('(' ~ conditions | join(' and ') ~ ')' if conditions else hubsat.get_all_null_condition(columns, alias)) %}
{% endmacro %}


{% macro get_zero_key(column) %}
    {% do return('0' if column.surrogate == 'sequence' else hubsat.get_model_hash_settings().zero) %}
{% endmacro %}


{# Returns one condition per key column: that it is the zero key or NULL. #}
{% macro get_missing_key_conditions(columns, alias=none) %}
    {% set conditions = [] %}
    {% for column in columns %}
        {% do conditions.append(hubsat.get_zero_key_condition([column], alias)) %}
    {% endfor %}
    {% do return(conditions) %}
{% endmacro %}
