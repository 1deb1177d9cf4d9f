{# Appends the CTE `candidate_records`: the records that may change the target. The others are superseded or trivially unchanged. #}
{% macro add_candidate_ctes(ctes, table, strategy) %}
    {% set filters, depends_on = hubsat.get_candidate_conditions(ctes, table, strategy) if table.stored else ([], []) %}
    {% set comment = 'Excludes each record that a known record with the same timestamp supersedes.' if filters | length > 1 %}
    {% set max_column_count = table.capabilities.max_exists_column_count %}
    {% if filters and max_column_count and (table.value_columns + table.extra) | length > max_column_count %}
        {% do hubsat.add_wide_candidate_ctes(ctes, table, filters, depends_on) %}
    {% else %}
        {% call hubsat.add_cte(ctes, 'candidate_records', ['records'] + depends_on, comment, is_inlined=not filters) %}
            select *
            from records
            {{ 'where ' ~ filters | join('\nand ') if filters }}
        {% endcall %}
    {% endif %}
{% endmacro %}


{# Appends `candidate_records` for a wide table. The payload is left out of the rows that `filters` test, since none reads it. #}
{% macro add_wide_candidate_ctes(ctes, table, filters, depends_on) %}
    {% set dv = table.dv %}
    {% set precedence_columns = table.partition_key + (table.key if table.relationship_deletes else []) + table.order
        + [dv.valid_from, dv.load_ts, dv.deleted] %}
    {% call hubsat.add_cte(ctes, 'candidate_keys', ['records'] + depends_on) %}
        select distinct
            {{ hubsat.get_column_list(precedence_columns) }}
        from records
        where {{ filters | join('\nand ') }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'candidate_records', ['records', 'candidate_keys']) %}
        select records.*
        from records
        inner join candidate_keys
            on {{ hubsat.get_equality_condition(precedence_columns, 'records', 'candidate_keys') }}
    {% endcall %}
{% endmacro %}


{# Returns the conditions that a candidate record meets and the names of the CTEs that they read, which it appends. #}
{% macro get_candidate_conditions(ctes, table, strategy) %}
    {% set conditions, depends_on, key = [], [], table.partition_key %}
    {% call hubsat.add_cte(ctes, 'latest', ['stored'], "Each key's last stored row.") %}
        {{ hubsat.get_last_rows_sql(table, 'stored') }}
    {% endcall %}
    {% if table.order and not hubsat.has_source_timestamps(table.source_type) %}
        {% do conditions.append(hubsat.get_not_restaged_condition(ctes, table)) %}
        {% do depends_on.append('restaged_rows') %}
    {% endif %}
    {% if not table.infers_ends %}
        {% if not strategy.key_pruning %}
            {% call hubsat.add_cte(ctes, 'affected_keys', ['records', 'latest'],
                'A key is skipped if all its records follow and equal its last stored row.') %}
                {{ hubsat.get_differing_keys_sql(table, 'records', 'latest') }}
            {% endcall %}
        {% endif %}
        {% do conditions.append(hubsat.get_exists_condition('affected_keys', key, 'records')) %}
        {% do depends_on.append('affected_keys') %}
    {% endif %}
    {% if table.source_type.kind != 'arrivals' or table.order or table.source_type.deleted_at or table.relationship_deletes %}
        {% set condition, names = hubsat.get_not_superseded_condition(ctes, table) %}
        {% do conditions.append(condition) %}
        {% do depends_on.extend(names) %}
    {% endif %}
    {% do return((conditions | select | list, depends_on)) %}
{% endmacro %}


{% macro get_last_rows_sql(table, stored_cte) %}
    {% set dv, key = table.dv, table.partition_key %}
    {{ hubsat.get_deduplicate_sql(dv, stored_cte, key + [dv.valid_from] + table.compared + table.order + [dv.deleted], key,
        dv.valid_from ~ ' desc, ' ~ dv.revision ~ ' desc') }}
{% endmacro %}


{# Returns the query of the keys with a record in `records` that precedes or differs from their row in `last_rows`. #}
{% macro get_differing_keys_sql(table, records, last_rows) %}
    {% set dv = table.dv %}
    select distinct
        {{ hubsat.get_column_list(table.partition_key, records) }}
    from {{ records }}
    left join {{ last_rows }} on {{ hubsat.get_equality_condition(table.partition_key, records, last_rows) }}
    where {{ last_rows }}.{{ dv.valid_from }} is null
        or {{ records }}.{{ dv.valid_from }} < {{ last_rows }}.{{ dv.valid_from }}
        or {{ records }}.{{ dv.deleted }} <> {{ last_rows }}.{{ dv.deleted }}
        {{ 'or ' ~ hubsat.get_distinct_condition(table.compared, records, last_rows) if table.compared }}
{% endmacro %}


{# Returns the condition that no known record supersedes a record, or none, and the names of the CTEs that it reads. #}
{% macro get_not_superseded_condition(ctes, table) %}
    {% set source_type, timestamp_key = table.source_type, table.partition_key + [table.dv.valid_from] %}
    {% set known_cte = hubsat.add_superseding_records_cte(ctes, table)
        if table.has_soft_delete_updates and table.stored_repeats else 'known' %}
    {% if source_type.kind == 'snapshot' %}
        {% do return((hubsat.get_latest_snapshot_record_conditions(table, timestamp_key), ['known_sets', 'known' if table.order])) %}
    {% elif table.relationship_deletes and table.stored_repeats %}
        {% do return((hubsat.get_not_superseded_by_delete_condition(ctes, table, timestamp_key), ['known_relationship_deletes'])) %}
    {% elif source_type.psa and table.order %}
        {% do return((hubsat.get_not_revised_condition(ctes, table, timestamp_key), ['revised'])) %}
    {% elif not table.recomputes_history and (table.order or source_type.kind == 'versions' or source_type.deleted_at) %}
        {% do return(('not ' ~ hubsat.get_exists_condition(known_cte, timestamp_key, 'records',
            hubsat.get_supersedes_condition(table, 'other', 'records')), [known_cte])) %}
    {% endif %}
    {% do return((none, [])) %}
{% endmacro %}


{% macro get_not_restaged_condition(ctes, table) %}
    {% set dv, key = table.dv, table.partition_key %}
    {% call hubsat.add_cte(ctes, 'restaged_rows', ['latest', 'records'],
        'Rows without source timestamps that are ordered up to the last stored row are already loaded.') %}
        select *
        from latest
        where {{ hubsat.get_exists_condition('records', key + [dv.deleted], 'latest',
            hubsat.get_same_order_condition(table, 'other', 'latest')
            ~ '\nand (latest.' ~ dv.deleted ~ ' or not (\n' ~ hubsat.get_distinct_condition(table.compared, 'other', 'latest') ~ '\n))') }}
    {% endcall %}
    {% do return('not ' ~ hubsat.get_exists_condition('restaged_rows', key, 'records',
        'records.' ~ dv.order ~ ' is not null\nand ' ~ hubsat.get_supersedes_condition(table, 'other', 'records', with_load_ts=false))) %}
{% endmacro %}


{# Returns the conditions for a snapshot's records. A restaged snapshot replaces the old one, so only its latest record of a key counts,
   and only `table.order` can supersede that record. #}
{% macro get_latest_snapshot_record_conditions(table, timestamp_key) %}
    {% set dv = table.dv %}
    {% do return([
        'not ' ~ hubsat.get_exists_condition('records', timestamp_key, 'records',
            'other.' ~ dv.valid_from ~ ' in (select known_sets.' ~ dv.valid_from ~ ' from known_sets)\nand '
            ~ hubsat.get_supersedes_condition(table, 'other', 'records'))
            if table.has_sets and table.sets and (table.order or table.source_type.own_load_ts),
        'not ' ~ hubsat.get_exists_condition('known', timestamp_key, 'records',
            'records.' ~ dv.order ~ ' is not null\nand ' ~ hubsat.get_supersedes_condition(table, 'other', 'records', with_load_ts=false))
            if table.order,
    ] | select | join('\nand ')) %}
{% endmacro %}


{% macro get_not_superseded_by_delete_condition(ctes, table, timestamp_key) %}
    {% set dv = table.dv %}
    {% call hubsat.add_cte(ctes, 'known_relationship_deletes', ['known', 'stored_repeats'],
        'A relationship delete supersedes only rows of that relationship.') %}
        {% for is_named in [true, false] %}
        {{ 'union all' if not loop.first }}
        select
            *,
            {{ is_named | lower }} as {{ dv.named }}
        from known
        where {{ 'not ' if not is_named }}{{ hubsat.get_exists_condition('stored_repeats', timestamp_key + table.key, 'known',
            'known.' ~ dv.deleted ~ ' and ' ~ hubsat.get_relationship_delete_condition(dv, 'other')) }}
        {% endfor %}
    {% endcall %}
    {% do return('not ' ~ hubsat.get_exists_condition('known_relationship_deletes', timestamp_key, 'records',
        hubsat.get_supersedes_condition(table, 'other', 'records') ~ '\nand (not other.' ~ dv.named ~ ' or '
        ~ hubsat.get_equality_condition(table.key, 'other', 'records') | replace('\n', ' ') ~ ')')) %}
{% endmacro %}


{% macro get_not_revised_condition(ctes, table, timestamp_key) %}
    {% call hubsat.add_cte(ctes, 'superseded_records', ['records', 'known'],
        'Records that a stored record with the same timestamp supersedes.') %}
        select *
        from records
        where {{ hubsat.get_exists_condition('known', timestamp_key, 'records',
            hubsat.get_supersedes_condition(table, 'other', 'records')) }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'all_revisions', ['canonicalized', 'source_input', 'superseded_records'], is_inlined=true) %}
        select *
        from {{ 'canonicalized' if table.canonicalized else 'source_input' }}
        where exists (select 1 from superseded_records)
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'revised', ['superseded_records', 'all_revisions'],
        "A PSA's last revision overrides stored rows, which may predate the PSA or its rebuild.") %}
        select *
        from superseded_records
        where {{ hubsat.get_exists_condition('all_revisions', timestamp_key, 'superseded_records',
            hubsat.get_supersedes_condition(table, 'other', 'superseded_records')) }}
    {% endcall %}
    {% do return('not ' ~ hubsat.get_exists_condition('revised', timestamp_key + [table.dv.order], 'records')) %}
{% endmacro %}
