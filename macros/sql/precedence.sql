{# Returns whether dv_order may be text or bytes, which are compared by their sort key. #}
{% macro has_order_key(table) %}
    {% do return(table.order | selectattr('kind', 'in', ['text', 'binary', none]) | list != []) %}
{% endmacro %}


{# Returns the expressions by which dv_order is sorted, grouped and compared. If has_order_key(table), the first is the sort key. #}
{% macro get_order_values(table, alias=none) %}
    {% if not table.order %}
        {% do return([]) %}
    {% endif %}
    {% set column = dict(table.order[0], sql=(alias ~ '.' if alias else '') ~ table.order[0].sql) %}
    {% if column.kind is none %}
        {% set other_value = 'case when ' ~ hubsat.get_order_text(column) ~ ' is null then ' ~ column.sql ~ ' end' %}
        {% do return([hubsat.get_order_key(column), other_value]) %}
    {% endif %}
    {% do return([hubsat.get_order_key(column) if hubsat.has_order_key(table) else column.sql]) %}
{% endmacro %}


{# Returns the condition that rows `left` and `right` have dv_order values that are equivalent, such as 0A and a, or both NULL. It is true
   without order_by. #}
{% macro get_same_order_condition(table, left, right) %}
    {% set is_identical = hubsat.get_equality_condition(table.order, left, right) %}
    {% if not hubsat.has_order_key(table) %}
        {% do return(is_identical) %}
    {% endif %}
    {% set left_key = hubsat.get_order_values(table, left)[0] %}
    {% do return('(' ~ is_identical ~ '\nor nullif(' ~ left_key ~ ", '')\n= " ~ hubsat.get_order_values(table, right)[0] ~ ')') %}
{% endmacro %}


{# Returns the `order by` list that ranks records with the same valid_from, most significant item first. A PSA's order is its revision,
   which a join may emit again with any load_ts, so load_ts is omitted and the later run takes precedence. #}
{% macro get_precedence_order(table, descending=false) %}
    {% set values = hubsat.get_order_values(table) + ([] if table.source_type.psa and table.order else [table.dv.load_ts]) %}
    {% do return(values | join(' desc nulls last, ' if descending else ' nulls first, ') ~ (' desc' if descending else '')) %}
{% endmacro %}


{# Returns the condition that record `left` supersedes record `right` of the same valid_from. A NULL dv_order sorts first. #}
{% macro get_supersedes_condition(table, left, right, with_load_ts=true) %}
    {% set dv = table.dv %}
    {% set is_loaded_later = left ~ '.' ~ dv.load_ts ~ ' > ' ~ right ~ '.' ~ dv.load_ts if with_load_ts and not table.source_type.psa
        else 'false' %}
    {% if not table.order %}
        {% do return(is_loaded_later) %}
    {% endif %}
    {% set left_order, right_order = left ~ '.' ~ dv.order, right ~ '.' ~ dv.order %}
    {% set is_greater = 'coalesce(' ~ left_order ~ ' > ' ~ right_order ~ ', ' ~ right_order ~ ' is null)' %}
    {% set condition %}
        case
            when {{ left_order }} is not distinct from {{ right_order }} then {{ is_loaded_later }}
            {% if table.order[0].kind is none %}
            when coalesce({{ hubsat.get_order_text(dict(table.order[0], sql=left_order)) }},
                {{ hubsat.get_order_text(dict(table.order[0], sql=right_order)) }}) is null then {{ is_greater }}
            {% endif %}
            {% if hubsat.has_order_key(table) %}
            {# No text sorts between a key and that key plus U+0001, so this is >= if `is_loaded_later`, and > otherwise. #}
            else ({{ hubsat.get_order_values(table, left)[0] }} || case when {{ is_loaded_later }} then chr(1) else '' end)
                > {{ hubsat.get_order_values(table, right)[0] }}
            {% else %}
            else {{ is_greater }}
            {% endif %}
        end
    {% endset %}
    {% do return(condition | trim) %}
{% endmacro %}


{# Returns an `order by` list with the earliest row first. The other `columns` break ties, so that every engine and run selects the same
   row. #}
{% macro get_earliest_first_order(table, columns, partition_columns, by_source=false) %}
    {% set is_incremental_source = table.sources | length == 1 and table.source_type.kind == 'arrivals' and not table.source_type.joined %}
    {% set order_items = [table.dv.valid_from] + ([] if is_incremental_source else [table.dv.load_ts])
        + ([table.dv.source] if by_source else []) %}
    {% for column in columns if column not in partition_columns and column.get('surrogate') != 'hash' %}
        {% do order_items.append((hubsat.get_primitive('apply_binary_collation')(column.sql) if column.kind == 'text'
            else hubsat.get_comparable_value(column)) ~ ' nulls last') %}
    {% endfor %}
    {% do return(order_items | join(', ')) %}
{% endmacro %}
