{# A PSA holds only changed rows, each in the history of the source's own key. A satellite with another key also needs the unchanged rows,
   so it recomputes its keys' records from the periods of the PSA's rows. #}

{# Appends the CTE `staged`: every row of the lookup keys that a new row affects. An active row lasts until `dv.valid_to`, and any other
   has a zero-length period. `dv.min_ts` is the lookup key's earliest affected timestamp. #}
{% macro add_psa_row_ctes(ctes, table, rows, columns) %}
    {# If the lookup key is the PSA's own key, it need not be hashed for every row. #}
    {% set dv, lookup_key = table.dv, [{'sql': table.dv.key_hash, 'surrogate': 'hash'}] if table.has_psa_key else table.lookup_key %}
    {% set version_key = [dv.key_hash, dv.valid_from, dv.revision] %}
    {% if table.has_deliveries %}
        {% call hubsat.add_cte(ctes, 'updated_ranges' if table.has_psa_key else 'changed_rows', ['source_input', 'new_batches'],
            materialize=[dv.key_hash] if table.has_psa_key) %}
            select
                {{ dv.key_hash }},
                min({{ dv.valid_from }}) as {{ dv.min_ts }}
            from source_input
            where {{ dv.load_ts }} in (select delivery from new_batches)
            group by {{ dv.key_hash }}
        {% endcall %}
    {% endif %}
    {% set maps_changed_keys = table.has_deliveries and not table.has_psa_key %}
    {% if maps_changed_keys %}
        {% call hubsat.add_cte(ctes, 'updated_ranges', [rows, 'changed_rows'], materialize=lookup_key) %}
            select
                {{ hubsat.get_select_list(lookup_key, rows) }}
                min(changed_rows.{{ dv.min_ts }}) as {{ dv.min_ts }}
            from {{ rows }}
            inner join changed_rows on {{ hubsat.get_equality_condition([dv.key_hash], rows, 'changed_rows') }}
            group by {{ hubsat.get_column_csv(lookup_key, rows) }}
        {% endcall %}
    {% endif %}
    {% set prunes_history = table.can_prune_history and table.has_psa_key
        and table.kind in ['effectivity_satellite', 'multi_active_satellite'] %}
    {% call hubsat.add_prunable_cte(ctes, 'psa_rows', [rows, 'updated_ranges'], dv,
        {'key': [dv.key_hash], 'ranges_cte': 'updated_ranges', 'lookup_key': [dv.key_hash]} if prunes_history,
        materialize=[dv.key_hash] if prunes_history, is_lookup=prunes_history) %}
        select
            {{ hubsat.get_select_list(columns + table.audit_columns + [dv.deleted, dv.is_selected, dv.key_hash, dv.revision], rows) }}
            {{ 'updated_ranges.' ~ dv.min_ts if table.has_deliveries else hubsat.get_min_timestamp() ~ ' as ' ~ dv.min_ts }}
        from {{ rows }}
        {% if table.has_deliveries %}
        inner join updated_ranges on {{ hubsat.get_equality_condition(lookup_key, rows, 'updated_ranges') }}
        where exists (select 1 from updated_ranges)
        {% endif %}
    {% endcall %}

    {% call hubsat.add_cte(ctes, 'row_versions', ['psa_rows', 'source_input']) %}
        select
            {{ hubsat.get_select_list(version_key) }}
            {{ table.capabilities.bool_or }}({{ dv.deleted }}) as {{ dv.deleted }},
            max({{ dv.load_ts }}) as {{ dv.load_ts }},
            min({{ dv.record_source }}) as {{ dv.record_source }}
        from {{ 'source_input' if maps_changed_keys else 'psa_rows' }}
        {{ 'where ' ~ hubsat.get_exists_condition('psa_rows', [dv.key_hash], 'source_input') if maps_changed_keys }}
        group by {{ hubsat.get_column_csv(version_key) }}
    {% endcall %}
    {% do hubsat.add_latest_revision_cte(ctes, dv, [dv.key_hash], 'row_versions',
        version_key + [dv.deleted, dv.load_ts, dv.record_source]) %}
    {% set window = hubsat.get_window('timeline', 'partition by ' ~ dv.key_hash ~ ' order by ' ~ dv.valid_from) %}
    {% call hubsat.add_cte(ctes, 'row_periods', ['latest_revisions'], 'A row lasts until its next version, which may be a delete.') %}
        select
            {{ hubsat.get_select_list(version_key) }}
            {% for column in [dv.deleted, dv.load_ts, dv.record_source] %}
            lead({{ column }}) over {{ window.reference }} as {{ hubsat.get_period_end_columns(dv)[loop.index0] }},
            {% endfor %}
            lead({{ dv.valid_from }}, 1, {{ hubsat.get_high_date() }}) over {{ window.reference }} as {{ dv.valid_to }}
        from latest_revisions
        {{ window.clause }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'staged', ['psa_rows', 'row_periods'], materialize=[columns[0].sql]) %}
        select
            {{ hubsat.get_select_list(columns + table.audit_columns + [dv.min_ts], 'psa_rows') }}
            psa_rows.{{ dv.deleted }} or not psa_rows.{{ dv.is_selected }} as {{ dv.deleted }},
            coalesce(row_periods.{{ dv.valid_to }}, psa_rows.{{ dv.valid_from }}) as {{ dv.valid_to }},
            {{ hubsat.get_column_list(hubsat.get_period_end_columns(dv), 'row_periods') }}
        from psa_rows
        left join row_periods
            on {{ hubsat.get_equality_condition(version_key, 'psa_rows', 'row_periods') }}
    {% endcall %}
{% endmacro %}


{# Returns three column names for the version that ends a period: whether it is a delete, its load timestamp and its record source. #}
{% macro get_period_end_columns(dv) %}
    {% do return([dv.ended ~ '_by_delete', dv.ended ~ '_load_ts', dv.ended ~ '_record_source']) %}
{% endmacro %}
