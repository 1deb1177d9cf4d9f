{# Appends the CTE `zero_key_rows`. Rows with the zero key have no history, so each distinct payload is stored once. #}
{% macro add_zero_key_ctes(ctes, table, hashdiff) %}
    {% set dv = table.dv %}
    {% set columns = hubsat.deduplicate_columns(table.partition_key + table.columns) + table.audit_columns %}
    {% set is_zero = hubsat.get_zero_key_condition(table.zero_columns) %}
    {% if table.stored %}
        {% call hubsat.add_cte(ctes, 'zero_key_stored', ['staged', table.stored_key_alias], 'The target rows with the zero key.') %}
            {{ hubsat.get_stored_rows_sql(table, table.columns,
                'exists (\nselect 1\nfrom staged\nwhere ' ~ hubsat.get_zero_key_condition(table.zero_columns, 'staged') ~ '\n)', true) }}
        {% endcall %}
    {% endif %}
    {% call hubsat.add_cte(ctes, 'zero_key_staged', ['staged', 'zero_key_stored'], 'Rows with the zero key that have a payload.') %}
        select
            {{ hubsat.get_select_list(columns) }}
            -1 as {{ dv.revision }},
            2 as {{ dv.origin }}
        from staged
        where {{ is_zero }}
            and not {{ hubsat.get_primitive('add_optimization_barrier')(hubsat.get_all_null_condition(table.child_key + table.payload)) }}
            {{ 'and not ' ~ dv.deleted if table.recomputes_from }}
        {% if table.stored %}
        union all
        select
            {{ hubsat.get_select_list(columns) }}
            {{ dv.revision }},
            0 as {{ dv.origin }}
        from zero_key_stored
        {% endif %}
    {% endcall %}
    {% set timestamp_key = table.partition_key + [dv.valid_from] %}
    {% set hashdiff_hex = hubsat.get_canonical_text({'sql': hashdiff, 'type': hubsat.get_hash_type(),
        'kind': hubsat.get_type_kind(hubsat.get_hash_type())}) %}
    {% call hubsat.add_cte(ctes, 'zero_key_payloads', ['zero_key_staged'],
        'Rows with the zero key never tie: each distinct payload is kept once.') %}
        select
            {{ hubsat.get_select_list(columns + [dv.origin, dv.revision]) }}
            {{ hubsat.get_primitive('apply_binary_collation')(hashdiff_hex) }} as {{ dv.member_text }}
        from (
            select
                *,
                row_number() over (
                    partition by {{ hubsat.get_column_csv(table.partition_key + hubsat.get_comparable_values(table.compared)) }}
                    order by {{ ([dv.origin, dv.valid_from, hubsat.get_precedence_order(table)]
                        + hubsat.get_tie_breakers(table.extra)) | join(', ') }}
                ) as {{ dv.row_number }}
            from zero_key_staged
        ) as ranked
        where {{ dv.row_number }} = 1 or {{ dv.origin }} = 0
    {% endcall %}
    {% set bucket = 'substr(' ~ dv.member_text ~ ', 1, 2)' %}
    {% call hubsat.add_cte(ctes, 'zero_key_buckets', ['zero_key_payloads'],
        'Rows are numbered in buckets by digest, so that no single task sorts them all.') %}
        select
            {{ hubsat.get_select_list(timestamp_key) }}
            {{ bucket }} as {{ dv.join }},
            max(max({{ dv.revision }})) over (partition by {{ hubsat.get_column_csv(timestamp_key) }}) - count(nullif({{ dv.origin }}, 0))
            + sum(count(nullif({{ dv.origin }}, 0))) over (
                partition by {{ hubsat.get_column_csv(timestamp_key) }}
                order by {{ bucket }}
            ) as {{ dv.row_number }}
        from zero_key_payloads
        group by {{ hubsat.get_column_csv(timestamp_key) }}, {{ bucket }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'zero_key_rows', ['zero_key_payloads', 'zero_key_buckets'],
        'The new rows, each with the next revision of its timestamp.') %}
        select
            {{ hubsat.get_select_list(columns, 'zero_key_payloads') }}
            cast(zero_key_buckets.{{ dv.row_number }} + row_number() over (
                partition by {{ hubsat.get_column_csv(timestamp_key + [dv.join], 'zero_key_buckets') }}
                order by zero_key_payloads.{{ dv.member_text }}
            ) as integer) as {{ dv.revision }}
        from zero_key_payloads
        inner join zero_key_buckets
            on {{ hubsat.get_equality_condition(timestamp_key, 'zero_key_payloads', 'zero_key_buckets') }}
            and substr(zero_key_payloads.{{ dv.member_text }}, 1, 2) = zero_key_buckets.{{ dv.join }}
        where zero_key_payloads.{{ dv.origin }} > 0
    {% endcall %}
{% endmacro %}
