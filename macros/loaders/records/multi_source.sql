{# Appends the CTE `part_rows`: the rows of all source satellites of a multi-source satellite, each with NULL for the others' columns.
   During a load their `__from_<source>` tables are already loaded. Otherwise their new rows are computed here. #}
{% macro add_source_satellite_ctes(ctes, dv, satellites, key) %}
    {% set system_columns, new_row_ctes = [dv.valid_from, dv.revision, dv.deleted, dv.load_ts, dv.record_source], [] %}
    {% for table in satellites if not table.loading %}
        {% set query = hubsat.build_standalone_query(table) %}
        {% do new_row_ctes.append('new_in_part_' ~ loop.index) %}
        {% call hubsat.add_cte(ctes, new_row_ctes[-1], []) %}
            {{ hubsat.render_query(query.ctes, query.select, query.depends_on) }}
        {% endcall %}
    {% endfor %}
    {% call hubsat.add_cte(ctes, 'part_rows', new_row_ctes, is_inlined=true) %}
        {% for table in satellites %}
        {% set source_number = loop.index %}
        {% for rows in ([table.target] if table.stored or table.loading else []) + new_row_ctes[source_number - 1:source_number] %}
        {{ 'union all' if source_number > 1 or not loop.first }}
        select
            {% for column in key %}
            {{ hubsat.add_alias(hubsat.cast_to_stored_type(table.key[loop.index0], column.type), column.sql) }},
            {% endfor %}
            {% for satellite in satellites %}
            {% set columns = satellite.columns | reject('in', satellite.key + [satellite.joined_load_ts]) | list %}
            {% if loop.index != source_number %}
            {{ hubsat.get_stored_select_list(dict(table, loading=false, stored_columns=key), columns) }}
            {% elif rows is string %}
            {{ hubsat.get_select_list(columns, 'stored_rows') }}
            {% else %}
            {{ hubsat.get_stored_select_list(table, columns) }}
            {% endif %}
            {% endfor %}
            {{ hubsat.get_select_list(system_columns) }}
            {{ source_number }} as {{ dv.source }}
        from {{ rows }} as stored_rows
        {% endfor %}
        {% endfor %}
    {% endcall %}
{% endmacro %}


{# Appends the CTE `staged`: every row of the keys that have a new row. #}
{% macro add_key_history_ctes(ctes, table, rows, columns) %}
    {% set dv = table.dv %}
    {% call hubsat.add_cte(ctes, 'updated_ranges', [rows, 'new_batches'],
        materialize=table.key if table.has_deliveries and table.capabilities.supports_temporary_tables) %}
        select
            {{ hubsat.get_select_list(table.key) }}
            min({{ dv.valid_from }}) as {{ dv.min_ts }}
        from {{ rows }}
        where {{ dv.load_ts }} in (select delivery from new_batches)
        group by {{ hubsat.get_column_csv(table.key) }}
    {% endcall %}
    {% set pruning = {'key': table.key + [dv.source], 'ranges_cte': 'updated_ranges', 'lookup_key': table.key} %}
    {% call hubsat.add_prunable_cte(ctes, 'staged', [rows, 'updated_ranges' if table.has_deliveries], dv,
        pruning if table.can_prune_history, is_inlined=true, materialize=[columns[0].sql]) %}
        select
            {{ hubsat.get_column_list(columns + table.audit_columns + [dv.deleted, dv.revision, dv.source]) }}
        from {{ rows }}
        {{ 'where ' ~ hubsat.get_exists_condition('updated_ranges', table.key, rows) if table.has_deliveries }}
    {% endcall %}
{% endmacro %}


{# The second-level stage of a multi-source satellite. Appends the CTE `keyed`: at each timestamp of any source satellite, the columns of
   every source satellite that is active then. #}
{% macro add_multi_source_ctes(ctes, table) %}
    {% set dv, key, source_satellites = table.dv, table.partition_key, table.source_satellites %}
    {% call hubsat.add_cte(ctes, 'nonzero_versions', ['staged'], is_inlined=true) %}
        select *
        from staged
        where not {{ hubsat.get_zero_key_condition(key) }}
    {% endcall %}
    {% do hubsat.add_latest_revision_cte(ctes, dv, key + [dv.source], 'nonzero_versions',
        table.columns + table.audit_columns + [dv.deleted, dv.source]) %}
    {% call hubsat.add_cte(ctes, 'with_source_0', ['latest_revisions']) %}
        select
            {{ hubsat.get_select_list(key + [dv.valid_from]) }}
            min({{ dv.record_source }}) as {{ dv.record_source }}
        from latest_revisions
        group by {{ hubsat.get_column_csv(key + [dv.valid_from]) }}
    {% endcall %}

    {% set columns, active_flags, load_ts_columns = key + [dv.valid_from, dv.record_source], [], [] %}
    {% for satellite in source_satellites %}
        {% set satellite_columns = table.columns
            | selectattr('name', 'in', (satellite.payload + satellite.extra) | map(attribute='name') | list) | list %}
        {% do active_flags.append(dv.live ~ '_' ~ loop.index) %}
        {% do load_ts_columns.append(dv.min_ts ~ '_' ~ loop.index) %}
        {% call hubsat.add_cte(ctes, 'source_versions_' ~ loop.index, ['latest_revisions'], is_inlined=true) %}
            select * from latest_revisions where {{ dv.source }} = {{ loop.index }}
        {% endcall %}
        {% do hubsat.add_inherited_value_ctes(ctes, dv, 'with_source_' ~ loop.index, 'with_source_' ~ loop.index0, columns,
            'source_versions_' ~ loop.index, satellite_columns, active_flags[-1], key, {load_ts_columns[-1]: dv.load_ts}) %}
    {% endfor %}
    {% set input_cte, pruning = 'with_source_' ~ source_satellites | length, {'key': table.key, 'starts_cte': 'updated_ranges'} %}
    {% call hubsat.add_prunable_cte(ctes, 'keyed', [input_cte], dv, pruning if table.can_prune_history,
        'The key ends when all sources have deleted it.') %}
        select
            {{ hubsat.get_select_list(table.columns + [dv.valid_from, dv.record_source]) }}
            {{ hubsat.get_primitive('get_least_or_greatest')('greatest', load_ts_columns) }} as {{ dv.load_ts }},
            ({{ active_flags | join(' or ') }}) is distinct from true as {{ dv.deleted }}
        from {{ input_cte }}
    {% endcall %}
{% endmacro %}
