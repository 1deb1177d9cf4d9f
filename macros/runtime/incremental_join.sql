{# Incremental join. No filter can be pushed down into the view of a join, so reading it scans all of its PSAs. A load therefore
   computes the join itself, for the keys that the new PSA rows affect. This requires views built in this invocation, since only those
   are certain to match their models. #}

{# Caches the spec of a join, or of a stage over a PSA, if each row depends only on the rows of its key: no subquery, window or clock. #}
{% macro cache_view_spec(spec) %}
    {% set nonlocal_pattern =
        '(?i)(?<![a-z_])(select|over|current_(date|time\\w*)|now|today|localtime\\w*|\\w+_timestamp\\(\\))(?![a-z_])' %}
    {% if hubsat.get_run_mode() == 'load' and hubsat.is_plain_view(model)
        and not modules.re.search(nonlocal_pattern, hubsat.get_declaration(model) | string | replace('\\n', ' ')) %}
        {% do hubsat.get_cache('views').update({model.unique_id: spec}) %}
    {% endif %}
{% endmacro %}


{# Returns `source`, which reads the incremental join if it can, and `state` with the high-water marks of the join's PSAs. #}
{% macro plan_incremental_join(table, state, source) %}
    {% set views, stored_states = hubsat.get_cache('views'), state.persisted_state.get('joins', {}) %}
    {% set join_states = dict(stored_states.items() | rejectattr('0', 'eq', source.name) | list) %}
    {% set previous_state, stage = stored_states.get(source.name), views.get(source.node.unique_id) %}
    {% set stage, node = (none, source.node) if not stage or stage.lookups else (stage, hubsat.get_source_node(source.node)) %}
    {% set join = views.get(node.unique_id) %}
    {% set upstream_node = hubsat.get_source_node(node) if join %}
    {% if not (join and join.lookups and join.source_type.append_only) or table.sampled or table.cutoff or table.where
        or source.source_type.psa.filtered or (table.partition_key and not table.has_psa_key)
        or (upstream_node.unique_id != join.source_type.psa.node and upstream_node.unique_id not in views) %}
        {% do return((source, dict(state, persisted_state=dict(state.persisted_state, joins=join_states)))) %}
    {% endif %}

    {% set definition = [hubsat.get_join_sql(join)] %}
    {% for stage_spec in [views.get(upstream_node.unique_id), stage] if stage_spec %}
        {% do definition.append(hubsat.get_stage_sql(stage_spec)) %}
    {% endfor %}
    {% set current_state, deltas = {'digest': local_md5(definition | join), 'marks': []}, [] %}
    {% set is_same_definition = previous_state and previous_state.digest == current_state.digest and not state.requires_rescan %}
    {% for psa in [hubsat.find_built_relation(hubsat.get_node(join.source_type.psa.node))]
        + join.lookups | map(attribute='relation') | list %}
        {% set high_water_mark, load_ids = hubsat.fetch_new_load_ids(psa,
            previous_state.marks[loop.index0] if is_same_definition else none) %}
        {% do current_state.marks.append(high_water_mark) %}
        {% do deltas.append(load_ids and 'from ' ~ psa ~ ' where ' ~ table.dv.load_id ~ ' in (' ~ load_ids | join(', ') ~ ')') %}
    {% endfor %}
    {% do join_states.update({source.name: dict(current_state, whole=none in deltas)}) %}
    {% if none not in deltas %}
        {# A partly read batch cannot be recorded in __deliveries, so the recorded checksums become stale. #}
        {% do hubsat.invalidate_batch_checksums(table) if previous_state.whole %}
        {% set source = dict(source, relation='incremental_join' ~ source.suffix, is_incremental_join=true,
            ctes=hubsat.build_incremental_join_ctes(table, source, join, stage, deltas)) %}
    {% endif %}
    {% do return((source, dict(state, persisted_state=dict(state.persisted_state, joins=join_states)))) %}
{% endmacro %}


{# Returns the current high-water mark of `psa`, and the ids of the loads that inserted rows after `previous_mark`.
   The ids are none if the PSA may have changed in any other way. #}
{% macro fetch_new_load_ids(psa, previous_mark) %}
    {% set loads = hubsat.get_metadata_relation(psa, 'loads') %}
    {% set query %}
        select load_number, {{ hubsat.format_timestamp('started_at') }} as started, load_id, rows_inserted,
            (select count(*) from {{ psa }}) as row_count
        from {{ loads }}
        where load_number >= {{ previous_mark.number if previous_mark else '(select max(load_number) from ' ~ loads ~ ')' }}
        order by load_number
    {% endset %}
    {% set rows, load_ids = hubsat.fetch_rows(query) | list if hubsat.is_existing_relation(loads) else [], [] %}
    {% if not rows %}
        {% do return((none, none)) %}
    {% endif %}
    {% for row in rows[1:] if row[3] %}
        {% do load_ids.append(hubsat.get_string_literal(row[2])) %}
    {% endfor %}
    {% set current_mark = {'number': rows[-1][0] | int, 'started': rows[-1][1] | string, 'rows': rows[-1][4] | int} %}
    {% set is_append_only = previous_mark and rows[0][1] | string == previous_mark.started
        and previous_mark.rows + rows[1:] | map(attribute='3') | sum == current_mark.rows %}
    {% do return((current_mark, load_ids if is_append_only else none)) %}
{% endmacro %}


{# Returns the CTE `incremental_join`, which replaces the view as the source, and the CTEs that it reads. #}
{% macro build_incremental_join_ctes(table, source, join, stage, deltas) %}
    {% set ctes, suffix = [], source.suffix %}
    {% call hubsat.add_cte(ctes, 'updated_keys' ~ suffix, [], materialize=[join.dv.key_hash]) -%}
        {{ hubsat.get_changed_keys_sql(join, deltas) }}
    {%- endcall %}
    {% call hubsat.add_cte(ctes, ('joined_rows' if stage else 'incremental_join') ~ suffix, [ctes[0].name]) %}
        {{ hubsat.get_join_sql(join, ctes[0].name, reads_all_versions=table.recomputes_from is string) }}
    {% endcall %}
    {% if stage %}
        {% call hubsat.add_cte(ctes, 'incremental_join' ~ suffix, [ctes[1].name]) -%}
            {{ hubsat.get_stage_sql(dict(stage, source=ctes[1].name)) }}
        {%- endcall %}
    {% endif %}
    {% do return(ctes) %}
{% endmacro %}
