{# The second-level stage of a multi-active satellite: a key's complete set of rows becomes one record, whose payload is the set's digest.
   Appends the CTE `members`, and from it `staged_keys` and `stored`. The loader selects sets, and their members are joined back. #}
{% macro add_member_set_ctes(ctes, table, rows) %}
    {% set dv, key, source_type = table.dv, table.partition_key, table.source_type %}
    {% set value_columns, bool_and = table.child_key + table.payload, table.capabilities.bool_and %}
    {% set precedence_columns = [dv.valid_from] + hubsat.get_order_values(table) + [dv.load_ts] %}
    {% set delete_columns = [dv.deleted] + ([dv.deleted_at] if source_type.deleted_at and not table.by_periods else []) %}
    {% set columns = key + value_columns + table.extra + table.audit_columns + delete_columns %}
    {% set set_key = key + ([dv.valid_from] if source_type.kind == 'snapshot' else precedence_columns) %}

    {% if table.by_periods %}
        {% do hubsat.add_member_period_ctes(ctes, table, rows) %}
    {% else %}
        {% set deleted_condition = hubsat.get_deleted_condition(dv, source_type) %}
        {% set identity = hubsat.get_comparable_values(table.child_key
            if table.child_key and source_type.kind == 'snapshot' else value_columns) %}
        {% call hubsat.add_cte(ctes, 'distinct_rows', [rows], 'Removes duplicate rows.') %}
            {{ hubsat.get_deduplicate_sql(dv, rows, columns, set_key + identity,
                ([hubsat.get_precedence_order(table, descending=true), deleted_condition, dv.record_source]
                + hubsat.get_tie_breakers(table.extra)) | join(', ')) }}
        {% endcall %}
        {% call hubsat.add_cte(ctes, 'set_rows', ['distinct_rows'],
            'A deleted row is not a member. If all rows are deleted, the key is deleted.') %}
            select
                {{ hubsat.get_column_list(columns) }}
            from (
                select
                    {{ hubsat.get_select_list(columns) }}
                    {{ bool_and }}({{ deleted_condition }}) over (partition by {{ hubsat.get_column_csv(set_key) }}) as {{ dv.was_deleted }}
                from distinct_rows
            ) as flagged
            where {{ dv.was_deleted }} or not {{ deleted_condition }}
        {% endcall %}
    {% endif %}

    {% set inferred_columns = [dv.inferred] if table.infers_ends else [] %}
    {% set numbering_columns = [dv.origin, dv.revision] + set_key[key | length:] %}
    {% set set_identity = numbering_columns[:3] %}
    {% for value in numbering_columns[3:] %}
        {% do set_identity.append('case when ' ~ dv.origin ~ ' = 2 then ' ~ value ~ ' end') %}
    {% endfor %}
    {# A set has the greatest order of its rows. max() would ignore the sort key, and Postgres lacks it for several types. #}
    {% set sorted_order = table.order | rejectattr('kind', 'in', ['integer', 'decimal', 'float', 'date', 'timestamp']) | list %}
    {% call hubsat.add_cte(ctes, 'members', ['set_rows', 'stored_members'], 'Staged and stored rows, numbered by their set.') %}
        select
            {{ hubsat.get_select_list(columns | reject('in', sorted_order) | list + inferred_columns + [dv.origin, dv.revision]) }}
            {% if sorted_order %}
            first_value({{ dv.order }}) over (
                partition by {{ hubsat.get_column_csv(key + set_identity) }}
                order by {{ hubsat.get_precedence_order(table, descending=true) }}
            ) as {{ dv.order }},
            {% endif %}
            {{ hubsat.get_payload_text(value_columns) }} as {{ dv.member_text }},
            dense_rank() over (
                partition by {{ hubsat.get_column_csv(key) }}
                order by {{ hubsat.get_column_csv(set_identity) }}
            ) as {{ dv.set_number }}
        from (
            select
                {{ hubsat.get_select_list(columns) }}
                {{ 'false as ' ~ dv.inferred ~ ',' if inferred_columns }}
                2 as {{ dv.origin }},
                0 as {{ dv.revision }}
            from set_rows
            {% if table.stored %}
            union all
            select
                {{ hubsat.get_select_list(columns[:columns.index(dv.deleted) + 1]) }}
                {{ hubsat.get_null_columns(delete_columns[1:]) }}
                {{ hubsat.get_select_list(inferred_columns) }}
                0 as {{ dv.origin }},
                {{ dv.revision }}
            from stored_members
            {% endif %}
        ) as all_rows
    {% endcall %}
    {% set grouping_columns = key + [dv.set_number, dv.origin, dv.revision, dv.valid_from] + inferred_columns + sorted_order %}
    {% call hubsat.add_cte(ctes, 'sets', ['members'], 'A set is one record, whose payload is the digest of its rows.') %}
        select
            {{ hubsat.get_select_list(grouping_columns) }}
            {{ hubsat.get_set_digest(dv.member_text) }} as {{ dv.set_digest }},
            {% for column in ([] if sorted_order else table.order) + [dv.load_ts] + delete_columns[1:] %}
            max({{ hubsat.get_column_csv([column]) }}) as {{ hubsat.get_column_csv([column]) }},
            {% endfor %}
            min({{ dv.record_source }}) as {{ dv.record_source }},
            {{ bool_and }}({{ dv.deleted }}) as {{ dv.deleted }},
            {{ bool_and }}({{ hubsat.get_all_blank_condition(table.payload or value_columns) }}) as {{ dv.is_key_delete }}
        from members
        group by {{ hubsat.get_column_csv(grouping_columns) }}
    {% endcall %}
    {% for name, origin in [('staged_keys', '> 0')] + ([('stored', '= 0')] if table.stored else []) %}
        {% call hubsat.add_cte(ctes, name, ['sets'], is_inlined=true) %}
            select *
            from sets
            where {{ dv.origin }} {{ origin }}
        {% endcall %}
    {% endfor %}
{% endmacro %}
