{# Appends the CTEs that turn `staged` into `records`: for each key and timestamp, a payload or a delete. Returns `table` as it applies to
   those records, and the name of the CTE with the records that the source itself sent. #}
{% macro add_record_ctes(ctes, table, strategy) %}
    {% set dv = table.dv %}
    {% do hubsat.add_driving_key_cte(ctes, table.link, table.driver) if table.link %}
    {% if not table.recomputes_from %}
        {% call hubsat.add_cte(ctes, 'nonzero_rows' if strategy.key_pruning else 'keyed', ['staged'],
            'Rows with the zero key have no history.', is_inlined=true) %}
            select *
            from staged
            {{ 'where not ' ~ hubsat.get_zero_key_condition(table.zero_columns) if strategy.has_zero_keys }}
        {% endcall %}
        {% do hubsat.add_key_pruning_ctes(ctes, table, strategy) if strategy.key_pruning %}
    {% endif %}
    {% do hubsat.add_stored_ctes(ctes, table, strategy) if table.stored %}
    {% do hubsat.add_psa_record_ctes(ctes, table, table.stored_cte) if table.recomputes_from == 'psa' %}
    {% do hubsat.add_multi_source_ctes(ctes, table) if table.recomputes_from == 'parts' %}
    {% do hubsat.add_known_records_cte(ctes, table) if table.stored and table.simple %}
    {% set table, rows = (table, 'keyed') if table.simple else hubsat.add_second_level_ctes(ctes, table) %}
    {% set infers_deletes = table.sets and strategy.has_repeats %}
    {% do hubsat.add_snapshot_set_ctes(ctes, table) if infers_deletes and table.sets == 'snapshots' %}
    {% do hubsat.add_inferred_delete_ctes(ctes, table, rows) if infers_deletes %}
    {% set columns = table.partition_key + table.value_columns + table.extra + table.audit_columns + [dv.deleted]
        + ([dv.valid_to] if table.infers_ends else []) %}
    {% call hubsat.add_cte(ctes, 'records', [rows, 'inferred_deletes'], 'For each key and timestamp, a payload or a delete.',
        is_inlined=table.sets != 'driving_keys') %}
        select
            {{ hubsat.get_column_list(columns) }}
        from {{ rows }}
        {{ hubsat.get_inferred_records_sql(table, columns) if infers_deletes }}
    {% endcall %}
    {% do return((table, rows)) %}
{% endmacro %}


{# Returns the `union all` branch with `columns` of the rows of `inferred_deletes`. #}
{% macro get_inferred_records_sql(table, columns) %}
    {% set values, known_names = {}, hubsat.get_quoted_names(table.partition_key + table.set_audit_columns) %}
    {% for name in hubsat.get_quoted_names(columns) %}
        {% do values.update({name: name if name in known_names else 'null'}) %}
    {% endfor %}
    {% do values.update({table.dv.deleted: 'true'}) %}
    union all
    select
        {{ hubsat.get_aliased_list(values) }}
    from inferred_deletes
{% endmacro %}


{# Appends the CTEs between `keyed` and `records` for a satellite that is not `simple`. Returns the same as add_record_ctes. #}
{% macro add_second_level_ctes(ctes, table) %}
    {% set dv, source_type = table.dv, table.source_type %}
    {% set rows, empty_condition = 'keyed', hubsat.get_all_blank_condition(table.sources[0].non_key_columns
        if table.kind == 'psa' else table.payload) %}
    {% if table.kind == 'multi_active_satellite' %}
        {% do hubsat.add_member_set_ctes(ctes, table, rows) %}
        {% set digest = [{'name': dv.set_digest, 'sql': dv.set_digest, 'kind': 'other'}] %}
        {% set table = dict(table, compared=digest, value_columns=digest + [{'sql': dv.set_number}], extra=[]) %}
        {% set rows, empty_condition = 'staged_keys', dv.is_key_delete %}
    {% endif %}
    {% do hubsat.add_known_records_cte(ctes, table) if table.stored %}
    {% if (source_type.valid_to or source_type.deleted_at) and not table.recomputes_history %}
        {% set columns = hubsat.deduplicate_columns(table.partition_key + table.value_columns + table.extra + table.secondary_keys) %}
        {% set empty_condition = '(' ~ empty_condition ~ ' or ' ~ hubsat.get_driving_key_delete_condition(table) ~ ')'
            if table.secondary_keys else empty_condition %}
        {% set separate_delete_condition = hubsat.get_driving_key_delete_condition(table) if table.sets == 'driving_keys' else 'false' %}
        {% do hubsat.add_end_dated_row_ctes(ctes, table, rows, columns, empty_condition, separate_delete_condition) %}
        {% set rows = 'end_dated_rows' %}
    {% endif %}
    {% if table.kind == 'effectivity_satellite' and not table.recomputes_from %}
        {% do hubsat.add_relationship_ctes(ctes, table, rows) %}
        {% set rows = 'relationships' %}
    {% elif table.relationship_deletes %}
        {% do hubsat.add_relationship_delete_ctes(ctes, table, rows) %}
        {% set rows = 'classified_deletes' %}
    {% elif table.secondary_keys %}
        {% call hubsat.add_cte(ctes, 'live_relationships', [rows],
            'A snapshot has the current relationship of each driving key, so its deleted rows are redundant.', is_inlined=true) %}
            select *
            from {{ rows }}
            where not {{ dv.deleted }}
        {% endcall %}
        {% set rows = 'live_relationships' %}
    {% endif %}
    {% do return((table, rows)) %}
{% endmacro %}
