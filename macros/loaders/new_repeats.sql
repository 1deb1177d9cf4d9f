{# Returns the CTEs that follow those of `query`. The last is `new_repeats`: this load's records that the target table, including its new
   rows, does not represent. Unless `is_inserted`, the new rows are not in the target yet, but in the CTE `inserted`. #}
{% macro build_new_repeat_ctes(table, query, strategy, is_inserted) %}
    {% set record_table, dv, ctes, branches = query.record_table, table.dv, [], [] %}
    {% do branches.append(hubsat.add_new_relationship_deletes_cte(ctes, record_table)) if table.relationship_deletes %}
    {% do branches.extend(hubsat.add_new_end_ctes(ctes, table, record_table)) if table.version_ends or table.recomputes_history %}
    {% if not table.recomputes_history and (table.stores_all_repeats or table.source_type.deleted_at) %}
        {% do hubsat.add_stored_now_cte(ctes, table, strategy, is_inserted) if table.stored or is_inserted %}
        {# A key that key pruning skips still has unchanged records to store. #}
        {% do branches.append(hubsat.add_unstored_records_cte(ctes, record_table,
            'nonzero_rows' if strategy.key_pruning else query.records_cte, is_inserted)) %}
    {% endif %}
    {# A driving key's set is stored without a link key. #}
    {% set set_columns = table.driver + table.audit_columns + ([dv.deleted] if table.has_soft_delete_updates else []) %}
    {% do branches.append(hubsat.add_new_sets_cte(ctes, record_table, set_columns)) if table.sets == 'driving_keys' %}
    {% call hubsat.add_cte(ctes, 'new_repeats', branches) %}
        {% for rows in branches %}
        {{ 'union distinct' if not loop.first }}
        select
            {% for column in table.repeats_columns %}
            {% set name = column if column is string else column.sql %}
            {% set default = 'false' if name == dv.deleted else 'null' %}
            {{ default ~ ' as ' if rows == 'new_sets' and column not in set_columns }}{{ name }}{{ ',' if not loop.last }}
            {% endfor %}
        from {{ rows }}
        {% endfor %}
    {% endcall %}
    {% do return(ctes) %}
{% endmacro %}


{% macro add_new_relationship_deletes_cte(ctes, table) %}
    {% set dv = table.dv %}
    {% call hubsat.add_cte(ctes, 'new_relationship_deletes', ['classified_deletes', 'stored_repeats']) %}
        select {{ hubsat.get_column_csv(table.repeats_columns[:-1]) }}, {{ dv.valid_from }} as {{ dv.valid_to }}
        from classified_deletes
        where {{ dv.named }}
            {% if table.stored_repeats %}
            and not {{ hubsat.get_exists_condition('stored_repeats', table.partition_key + [dv.valid_from] + table.key,
                'classified_deletes',
                hubsat.get_relationship_delete_condition(dv, 'other')
                ~ ('\nand ' ~ hubsat.get_same_order_condition(table, 'other', 'classified_deletes') if table.order else '')) }}
            {% endif %}
    {% endcall %}
    {% do return('new_relationship_deletes') %}
{% endmacro %}


{# Appends the CTEs with the versions whose end date is new, and returns their names. #}
{% macro add_new_end_ctes(ctes, table, record_table) %}
    {% set dv, timestamp_key = table.dv, table.partition_key + [table.dv.valid_from] %}
    {% set member_key = hubsat.get_comparable_values(table.child_key or table.payload) if table.recomputes_history else [] %}
    {% set compared_columns = [{'sql': dv.valid_to}] + (table.compared if table.recomputes_history else []) %}
    {% set rows = 'member_versions' if table.recomputes_history else 'versions' %}
    {% set distinct_condition = hubsat.get_distinct_condition(compared_columns, 'other', rows)
        ~ ('\nor (' ~ hubsat.get_same_order_condition(table, 'other', rows) ~ ') is distinct from true' if table.order else '') %}
    {% if table.stored_repeats %}
        {% call hubsat.add_cte(ctes, 'last_stored_repeats', ['stored_repeats']) %}
            {{ hubsat.get_deduplicate_sql(dv, 'stored_repeats', table.repeats_columns, timestamp_key + member_key,
                hubsat.get_precedence_order(table, descending=true) ~ ', ' ~ dv.load_number ~ ' desc',
                'not ' ~ hubsat.get_relationship_delete_condition(dv) if table.relationship_deletes) }}
        {% endcall %}
    {% endif %}
    {% call hubsat.add_cte(ctes, 'new_versions', [rows, 'last_stored_repeats']) %}
        select *
        from {{ rows }}
        where {{ dv.origin }} = 2
            {{ 'and not ' ~ hubsat.get_exists_condition('last_stored_repeats', timestamp_key, rows, 'not (\n' ~ distinct_condition ~ '\n)')
                if table.stored_repeats }}
    {% endcall %}
    {% set soft_delete_ctes = [hubsat.add_first_soft_delete_cte(ctes, record_table)] if table.has_soft_delete_updates else [] %}
    {% set end_date_ctes = (['last_stored_repeats'] if table.stored_repeats else []) + soft_delete_ctes %}
    {# An open end date is stored only if another end date is recorded for that version. #}
    {% call hubsat.add_cte(ctes, 'new_ends', ['new_versions'] + end_date_ctes) %}
        select * from new_versions where {{ dv.valid_to }} is not null
        {% for end_dates_cte in end_date_ctes %}
        union all
        select * from new_versions
        where {{ dv.valid_to }} is null and {{ hubsat.get_exists_condition(end_dates_cte, timestamp_key, 'new_versions') }}
        {% endfor %}
    {% endcall %}
    {% do return(soft_delete_ctes + ['new_ends']) %}
{% endmacro %}


{# Appends the CTE `stored_now`: the target rows of the keys in this load, as the table is when the repeats are written. #}
{% macro add_stored_now_cte(ctes, table, strategy, is_inserted) %}
    {% call hubsat.add_prunable_cte(ctes, 'stored_now', ['staged', 'new_batches', table.stored_key_alias], table.dv,
        {'key': table.lookup_key, 'starts_cte': 'affected_ranges'} if strategy.prunes_history,
        materialize=table.partition_key if is_inserted, is_lookup=true) %}
        {{ hubsat.get_stored_rows_sql(table, table.key, hubsat.get_affected_rows_condition(table)) }}
    {% endcall %}
{% endmacro %}


{# Returns the condition that the row `other` has at least the order of the row `source_records`, or none without order_by. #}
{% macro get_covering_order_condition(table) %}
    {% do return('not ' ~ hubsat.get_supersedes_condition(table, 'source_records', 'other', with_load_ts=false) if table.order else none) %}
{% endmacro %}


{# Appends the CTE with the unchanged records of `records_cte`, which equal the previous row, and returns its name. #}
{% macro add_unstored_records_cte(ctes, table, records_cte, is_inserted) %}
    {% set dv, timestamp_key = table.dv, table.partition_key + [table.dv.valid_from] %}
    {% set precedence_condition = [hubsat.get_covering_order_condition(table),
        'other.' ~ dv.deleted ~ ' = source_records.' ~ dv.deleted if table.relationship_deletes] | select | join('\nand ') %}
    {% set stored_condition = [precedence_condition, 'other.' ~ dv.inferred ~ ' is distinct from true' if table.infers_ends]
        | select | join('\nand ') %}
    {% set conditions = [
        'not ' ~ hubsat.get_exists_condition('stored_now', timestamp_key, 'source_records', stored_condition)
        if table.stored or is_inserted,
        'not ' ~ hubsat.get_exists_condition('inserted', timestamp_key, 'source_records', stored_condition) if not is_inserted,
        'not ' ~ hubsat.get_exists_condition('known', timestamp_key, 'source_records', precedence_condition) if table.stored_repeats,
        dv.is_implied if not table.stores_all_repeats,
        dv.deleted if table.sets == 'driving_keys' and not table.by_periods,
        'not ' ~ hubsat.get_tombstone_condition(dv) if table.infers_ends,
    ] %}
    {% call hubsat.add_cte(ctes, 'unstored_records', [records_cte, 'stored_now', 'inserted' if not is_inserted, 'known']) %}
        {{ hubsat.get_deduplicate_sql(dv, records_cte ~ ' as source_records', table.repeats_columns,
            timestamp_key + ([dv.deleted] if table.relationship_deletes else []),
            hubsat.get_precedence_order(table, descending=true), conditions | select | join('\nand ')) }}
    {% endcall %}
    {% do return('unstored_records') %}
{% endmacro %}


{% macro add_new_sets_cte(ctes, table, set_columns) %}
    {% set dv = table.dv %}
    {% set stored_conditions = [
        hubsat.get_all_null_condition(table.key, 'other'),
        hubsat.get_covering_order_condition(table),
        '(source_records.' ~ dv.deleted ~ ' or not other.' ~ dv.deleted ~ ')' if table.has_soft_delete_updates,
    ] %}
    {% set conditions = [
        'not ' ~ hubsat.get_exists_condition('stored_repeats', table.driver + [dv.valid_from], 'source_records',
            stored_conditions | select | join('\nand ')) if table.stored_repeats,
        dv.valid_from ~ ' <> ' ~ dv.load_ts if not table.stores_all_repeats,
    ] %}
    {% call hubsat.add_cte(ctes, 'new_sets', ['staged_sets', 'stored_repeats']) %}
        {{ hubsat.get_deduplicate_sql(dv, 'staged_sets as source_records', set_columns, table.driver + [dv.valid_from],
            hubsat.get_precedence_order(table, descending=true), conditions | select | join('\nand ')) }}
    {% endcall %}
    {% do return('new_sets') %}
{% endmacro %}
