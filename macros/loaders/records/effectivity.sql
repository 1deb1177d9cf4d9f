{# Returns the condition that a deleted row identifies no relationship: all of `table.secondary_keys` are missing. #}
{% macro get_driving_key_delete_condition(table) %}
    {% set missing_key_conditions = hubsat.get_missing_key_conditions(table.secondary_keys) %}
    {% do return('(' ~ ([table.dv.deleted] + missing_key_conditions) | join(' and ') ~ ')' if missing_key_conditions else 'false') %}
{% endmacro %}


{# The second-level stage of an effectivity satellite. Appends the CTE `relationships`, one row for each link key in each batch, and,
   unless the source is a snapshot, the driving keys' `staged_sets` and `known_sets`. #}
{% macro add_relationship_ctes(ctes, table, rows) %}
    {% set dv, driving_key, source_type = table.dv, table.driver, table.source_type %}
    {% set precedence_columns = [dv.valid_from] + table.order + [dv.load_ts] %}
    {% set is_driving_key_delete = hubsat.get_driving_key_delete_condition(table) %}
    {% set columns = table.partition_key + table.extra + table.audit_columns + [dv.deleted] + ([dv.valid_to] if table.infers_ends else [])
        + ([dv.is_implied] if source_type.valid_to or source_type.deleted_at else []) %}

    {% if table.sets == 'driving_keys' %}
        {% do hubsat.add_known_set_ctes(ctes, table) if table.has_sets %}
        {% if table.has_sets and not table.by_periods %}
            {% call hubsat.add_cte(ctes, 'in_order_rows', [rows, 'known_sets'],
                'A set supersedes earlier records with the same timestamp.') %}
                select *
                from {{ rows }}
                where not {{ hubsat.get_exists_condition('known_sets', driving_key + [dv.valid_from], rows,
                    ('not other.' ~ dv.deleted ~ ' and ' if table.has_soft_delete_updates else '')
                    ~ hubsat.get_supersedes_condition(table, 'other', rows)) }}
            {% endcall %}
            {% set rows = 'in_order_rows' %}
        {% endif %}

        {% set set_condition = is_driving_key_delete if table.by_periods
            else 'not ' ~ dv.deleted ~ (' or ' ~ is_driving_key_delete if table.secondary_keys else '') %}
        {% if table.has_soft_delete_updates %}
            {% do hubsat.add_soft_delete_update_ctes(ctes, table, rows, set_condition) %}
        {% else %}
            {% call hubsat.add_cte(ctes, 'staged_sets', [rows],
                'The rows of a driving key with the same timestamp and precedence are one set.') %}
                select
                    {{ hubsat.get_select_list(driving_key + precedence_columns) }}
                    min({{ dv.record_source }}) as {{ dv.record_source }}
                from {{ rows }}
                where {{ set_condition }}
                group by {{ hubsat.get_column_csv(driving_key + precedence_columns) }}
            {% endcall %}
        {% endif %}
    {% endif %}

    {% set order = [dv.deleted] + ([dv.valid_to ~ ' desc nulls first'] if table.infers_ends else []) + [dv.record_source]
        + hubsat.get_tie_breakers(table.extra) %}
    {% call hubsat.add_cte(ctes, 'relationships', [rows],
        'Rows of a finer grain are one relationship, which is open while any of them is.') %}
        {{ hubsat.get_deduplicate_sql(dv, rows, columns, table.partition_key + [dv.valid_from]
            + ([] if source_type.kind == 'snapshot' else hubsat.get_order_values(table) + [dv.load_ts]),
            order | join(', '),
            'not ' ~ is_driving_key_delete if table.secondary_keys) }}
    {% endcall %}
{% endmacro %}


{# Appends the CTE `known_sets`. A stored row implies a set at its timestamp, unless a deleted row, a period or a soft-delete update may
   have caused it. #}
{% macro add_known_set_ctes(ctes, table) %}
    {% set dv, driving_key, is_set = table.dv, table.driver, hubsat.get_all_null_condition(table.key) %}
    {% set columns = driving_key + table.audit_columns + ([dv.deleted] if table.has_soft_delete_updates else []) %}
    {% call hubsat.add_cte(ctes, 'past_sets', ['known', 'stored_repeats'], 'Known records of complete sets.') %}
        select
            {{ hubsat.get_column_list(columns) }}
        from known
        {% if table.has_soft_delete_updates and table.stored_repeats %}
        where ({{ is_set }} or not {{ dv.deleted }})
            and not {{ hubsat.get_exists_condition('stored_repeats', table.partition_key + [dv.valid_from], 'known',
                hubsat.get_prior_soft_delete_condition(dv, 'known')) }}
        {% elif table.by_periods %}
        where {{ is_set }}
        {% elif table.source_type.deletes %}
        where not {{ dv.deleted }}
        {% endif %}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'known_sets', ['past_sets'], "The timestamps at which each driving key's set was loaded.") %}
        {{ hubsat.get_deduplicate_sql(dv, 'past_sets', columns, driving_key + [dv.valid_from],
            (dv.deleted ~ ', ' if table.has_soft_delete_updates else '') ~ hubsat.get_precedence_order(table, descending=true)) }}
    {% endcall %}
{% endmacro %}
