{# A replication tool resends a single row to set or clear its soft-delete flag. Such rows update the set of their timestamp, and do not
   replace it. If that set is missing they substitute for it, and may have arrived before it: the substitute set has `dv.deleted`, here
   and in the repeats table, and supersedes nothing. #}

{# Appends the CTEs `staged_sets`, and `soft_deleted_sets` for the known sets that were updated. #}
{% macro add_soft_delete_update_ctes(ctes, table, rows, set_condition) %}
    {% set dv, driving_key = table.dv, table.driver %}
    {% set member_key, timestamp_key = table.partition_key + [dv.valid_from], driving_key + [dv.valid_from] %}
    {% call hubsat.add_cte(ctes, 'soft_deleted_members', [rows, 'stored_repeats'], 'When each row was first soft-deleted.') %}
        select
            {{ hubsat.get_select_list(member_key) }}
            min({{ dv.load_ts }}) as {{ dv.load_ts }}
        from (
            {{ hubsat.get_union_sql([rows, 'stored_repeats' if table.stored_repeats], member_key + [dv.load_ts],
                dv.valid_to ~ ' is not null') }}
        ) as soft_deletes
        group by {{ hubsat.get_column_csv(member_key) }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'source_sets', [rows, 'soft_deleted_members'],
        'Rows that arrived together. If all have been soft-deleted, they only update a set.') %}
        select
            {{ hubsat.get_select_list(timestamp_key + [dv.load_ts], 'source_rows') }}
            min(source_rows.{{ dv.record_source }}) as {{ dv.record_source }},
            count(soft_deleted_members.{{ dv.load_ts }}) = count(*) as {{ dv.deleted }}
        from (
            select *
            from {{ rows }}
            where {{ set_condition }}
        ) as source_rows
        left join soft_deleted_members
            on {{ hubsat.get_equality_condition(member_key, 'source_rows', 'soft_deleted_members') }}
            and source_rows.{{ dv.load_ts }} >= soft_deleted_members.{{ dv.load_ts }}
        group by {{ hubsat.get_column_csv(timestamp_key + [dv.load_ts], 'source_rows') }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'staged_sets', ['source_sets', 'known_sets']) %}
        select
            {{ hubsat.get_column_list(driving_key + table.audit_columns + [dv.deleted]) }}
        from source_sets
        where not {{ dv.deleted }}
        union all
        select
            {{ hubsat.get_column_list(driving_key + table.audit_columns + [dv.deleted]) }}
        from source_sets
        where {{ dv.deleted }}
            and not {{ hubsat.get_exists_condition('source_sets', timestamp_key, 'source_sets',
                hubsat.get_supersedes_condition(table, 'source_sets', 'other')) }}
            {{ 'and not ' ~ hubsat.get_exists_condition('known_sets', timestamp_key, 'source_sets') if table.has_sets }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'soft_deleted_sets', ['source_sets', 'staged_sets']) %}
        select *
        from source_sets
        where not {{ hubsat.get_exists_condition('staged_sets', timestamp_key, 'source_sets') }}
    {% endcall %}
{% endmacro %}


{# Appends a CTE with the records of `known` that supersede a late-arriving record, and returns its name. #}
{% macro add_superseding_records_cte(ctes, table) %}
    {% set dv = table.dv %}
    {% call hubsat.add_cte(ctes, 'superseding_records', ['known', 'stored_repeats'],
        'A set overrides the deletes that were inferred while soft-deleted rows substituted for it.') %}
        select *
        from known
        where not {{ hubsat.get_exists_condition('stored_repeats', table.driver + [dv.valid_from, dv.load_ts, dv.deleted], 'known',
            'other.' ~ dv.deleted ~ ' and ' ~ hubsat.get_all_null_condition(table.key, 'other')) }}
    {% endcall %}
    {% do return('superseding_records') %}
{% endmacro %}


{# Appends a CTE with each row's first soft delete, and returns its name. That record is stored even if the same load cleared the flag. #}
{% macro add_first_soft_delete_cte(ctes, table) %}
    {% set dv, member_key = table.dv, table.partition_key + [table.dv.valid_from] %}
    {% set has_prior_soft_delete = hubsat.get_exists_condition('stored_repeats', member_key, 'candidate_records',
        hubsat.get_prior_soft_delete_condition(dv, 'candidate_records')) if table.stored_repeats else 'false' %}
    {% call hubsat.add_cte(ctes, 'first_soft_deletes', ['candidate_records', 'stored_repeats']) %}
        {{ hubsat.get_deduplicate_sql(dv, 'candidate_records', table.repeats_columns, member_key, dv.load_ts,
            dv.valid_to ~ ' is not null and not ' ~ has_prior_soft_delete) }}
    {% endcall %}
    {% do return('first_soft_deletes') %}
{% endmacro %}


{# Returns the condition that the row `other` is a soft delete that was loaded no later than the row of `rows`. #}
{% macro get_prior_soft_delete_condition(dv, rows) %}
    {% do return('other.' ~ dv.valid_to ~ ' is not null and other.' ~ dv.load_ts ~ ' <= ' ~ rows ~ '.' ~ dv.load_ts) %}
{% endmacro %}
