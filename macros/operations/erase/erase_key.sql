{# Runs the operation erase for one `key` of a hub. The macros in resolve/erasure/ determine which rows belong to the key. #}
{% macro erase_key(hub, key, decisions, apply) %}
    {% set hub_table, lists = hubsat.lock_erased_hub(hub, apply), hubsat.get_erasure_lists() %}
    {% set erasures = [] %}
    {% for erasure in hubsat.get_new_erasures(hub, hub_table.target, key, decisions) %}
        {% do erasures.append(dict(erasure, decisions=hubsat.complete_decisions(hub, decisions, lists))) %}
    {% endfor %}
    {% set tables = hubsat.plan_erasure(hub_table, erasures, apply) %}
    {% if apply %}
        {# Without a transaction, this order lets a second run complete the operation. #}
        {% do hubsat.upgrade_erasure_list(hub) %}
        {% for erasure in erasures %}
            {% do hubsat.write_erasure(erasure) %}
        {% endfor %}
        {% do hubsat.remove_erased_rows(hub, tables, tables | selectattr('removed_count') | list) %}
    {% endif %}
{% endmacro %}


{# Runs the operation erase again for every erased key. `decisions` then apply to all keys of the hub. #}
{% macro reapply_erasures(hub, decisions, apply) %}
    {% set hub_table = hubsat.lock_erased_hub(hub, apply) %}
    {% set lists = hubsat.get_erasure_lists() | selectattr('hub.unique_id', 'eq', hub.unique_id) | list %}
    {% set earlier_erasures = hubsat.merge_decisions(lists) %}
    {% if not earlier_erasures %}
        {% do hubsat.raise_error('nothing_erased', 'reapply is true, but ' ~ hub.name ~ ' has no erased key. Give key instead.') %}
    {% endif %}
    {% set included_names = earlier_erasures | map(attribute='decisions.include') | map('list') | sum(start=[]) %}
    {% set model_names = hubsat.list_declaring_nodes() | map(attribute='name') | list %}
    {% set removed_names = included_names | reject('in', model_names) | unique | list %}
    {% set options = dict(hubsat.get_decision_options(hub, decisions), forgets=removed_names) %}
    {% set erasures = hubsat.merge_decisions(lists + [{'hub': hub, 'erasures': [], 'hub_decisions': [options]}]) %}
    {% set renewed_erasures = hubsat.get_renewed_erasures(hub, hub_table.target, erasures) %}
    {% set tables = hubsat.plan_erasure(hub_table, erasures + renewed_erasures, apply) %}
    {% if apply %}
        {% do hubsat.upgrade_erasure_list(hub) %}
        {% for erasure in renewed_erasures %}
            {% do hubsat.write_erasure(erasure) %}
        {% endfor %}
        {% do hubsat.write_hub_decisions(hub, options) %}
        {% do hubsat.remove_erased_rows(hub, tables, tables) %}
    {% endif %}
{% endmacro %}


{% macro lock_erased_hub(hub, apply) %}
    {% set hub_table = hubsat.list_stored_tables(hub) | first
        or hubsat.raise_error('relation_not_found', hub.name ~ ' has no table. Load it first, as a table and not as a view.') %}
    {% do hubsat.begin_operation([hub_table], apply) %}
    {% do return(hub_table) %}
{% endmacro %}


{# Deletes the erased rows of the `tables` that plan_erasure returned, and invalidates the readers of the PSAs among `changed_tables`. #}
{% macro remove_erased_rows(hub, tables, changed_tables) %}
    {% set operation = 'erase ' ~ hub.name %}
    {% do hubsat.invalidate_psa_readers(changed_tables, operation) %}
    {% for table in tables if table.removed_count and table.has_foreign_partition %}
        {% do hubsat.insert_replacement_deletes(table, hubsat.has_unerased_reader(table, tables)) %}
    {% endfor %}
    {% for table in tables if table.loads and (table.removed_count or hubsat.get_declaration(table.node).parts) %}
        {% do hubsat.log_row_removal(table, tables, operation, hubsat.fetch_last_load(table.loads).declaration) %}
    {% endfor %}
    {% for table in tables | selectattr('repeats') | selectattr('repeats_condition') %}
        {% do hubsat.delete_table_rows(table.repeats, table.repeats_condition) %}
    {% endfor %}
    {# A satellite's condition may read its link, which may be a view of a PSA. That of a source satellite may read the main table. #}
    {% set satellites = tables | rejectattr('node.config.meta.hubsat.kind', 'in', ['transactional_link', 'psa']) %}
    {% for table in satellites | sort(attribute='has_key_columns')
        + tables | selectattr('node.config.meta.hubsat.kind', 'eq', 'transactional_link') | list
        + tables | selectattr('node.config.meta.hubsat.kind', 'eq', 'psa') | list if table.removed_count %}
        {% do hubsat.delete_table_rows(table.target, table.condition) %}
    {% endfor %}
    {% for table in tables if table.has_foreign_partition %}
        {% do hubsat.restore_end_dates(table) %}
    {% endfor %}
{% endmacro %}


{# Returns the satellites that are loaded from any of these PSAs. #}
{% macro get_psa_readers(psa_ids) %}
    {% set readers = [] %}
    {% for node in hubsat.list_loader_nodes() if not hubsat.is_insert_once(hubsat.get_declaration(node).kind)
        and hubsat.get_ancestor_ids(node) | select('in', psa_ids) | list %}
        {% do readers.append(node) %}
    {% endfor %}
    {% do return(readers) %}
{% endmacro %}


{# Returns whether `table` is a PSA with a stored reader that is not among `erased_tables`. #}
{% macro has_unerased_reader(table, erased_tables) %}
    {% set erased_names = erased_tables | map(attribute='node.name') | list %}
    {% for reader in (hubsat.get_psa_readers([table.node.unique_id]) if hubsat.get_declaration(table.node).kind == 'psa' else [])
        if reader.name not in erased_names and hubsat.list_stored_tables(reader) %}
        {% do return(true) %}
    {% endfor %}
    {% do return(false) %}
{% endmacro %}


{# Invalidates the loaded batches of each satellite that reads a PSA among `changed_tables`. An erasure can leave unchanged the row counts
   and load ids by which a reader skips a batch, or a reader's filter may exclude its deletes. A reader that has erased rows itself is
   logged by remove_erased_rows. #}
{% macro invalidate_psa_readers(changed_tables, operation) %}
    {% set psa_ids = changed_tables | selectattr('node.config.meta.hubsat.kind', 'eq', 'psa') | map(attribute='node.unique_id') | list %}
    {% set logged_names = changed_tables | selectattr('removed_count') | map(attribute='name') | list %}
    {% for node in hubsat.get_psa_readers(psa_ids) %}
        {% set tables, sources = hubsat.list_stored_tables(node), hubsat.find_source_items(node) | map(attribute='node') | list %}
        {% do hubsat.begin_operation(tables, true) %}
        {% for table in tables if table.loads %}
            {% set entry = hubsat.fetch_last_load(table.loads) %}
            {% do hubsat.log_operation(table, operation, {'table_rows': entry.table_rows}, entry.declaration)
                if table.name not in logged_names %}
            {% for source in sources if table.deliveries and (source.name == table.part or not hubsat.get_declaration(node).parts)
                and (hubsat.get_source_type(source, strict=false) or {}).psa %}
                {% do hubsat.delete_table_rows(table.deliveries, 'source_number = 1') %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
{% endmacro %}


{# Inserts a delete for each erased row that follows an active row in another key's history, as a load would have stored it. With
   `replaces_all`, does so for every active erased row of a PSA, so that the satellites that loaded it delete their version. #}
{% macro insert_replacement_deletes(table, replaces_all) %}
    {% set columns, ctes = hubsat.fetch_columns(table.target.render()), [] %}
    {% set table_spec = hubsat.resolve_satellite_with_link(table.target, table.node, columns) %}
    {% set dv, system_names = table_spec.dv, hubsat.get_system_column_names() %}
    {% set key_names = (table_spec.key + table_spec.passthrough_columns) | map(attribute='name') | list %}
    {% set payload_names = table_spec.payload | map(attribute='name') | list %}
    {% set constants = {system_names.deleted | lower: 'true', system_names.inferred | lower: 'false', system_names.status | lower: "'D'"} %}
    {% set null_columns = hubsat.exclude_columns(hubsat.exclude_system_columns(columns), table_spec.times) %}
    {% set key_cte = 'link_keys' if table_spec.driver else 'flagged_rows' %}
    {% set window = hubsat.get_window('timeline', 'partition by ' ~ hubsat.get_column_csv(table_spec.partition_key, key_cte)
        ~ ' order by ' ~ hubsat.get_column_csv([dv.valid_from, dv.revision], 'flagged_rows') ~ ', ' ~ dv.erased) %}
    {% set follows_active_row = 'lag(not (' ~ dv.erased ~ ' or flagged_rows.' ~ dv.deleted ~ ')) over ' ~ window.reference %}
    {% call hubsat.add_cte(ctes, 'flagged_rows', []) %}
        select *, coalesce({{ table.condition }}, false) as {{ dv.erased }} from {{ table.target }}
    {% endcall %}
    {% do hubsat.add_driving_key_cte(ctes, table_spec.link, table_spec.driver) if table_spec.driver %}
    {% call hubsat.add_cte(ctes, 'replacements', ['flagged_rows', 'link_keys']) %}
        select
            {% for column in columns %}
            {% set is_hashdiff = column.name | lower == system_names.hashdiff | lower %}
            {% if column.name in key_names %}
            {{ 'lag(flagged_rows.' ~ column.sql ~ ') over ' ~ window.reference if table_spec.driver else 'flagged_rows.' ~ column.sql }}
            {% elif column.name in payload_names or is_hashdiff %}
            case
                when {{ follows_active_row }} then lag(flagged_rows.{{ column.sql }}) over {{ window.reference }}
                {{ 'else ' ~ hubsat.get_model_hash_settings().zero if is_hashdiff }}
            end
            {% elif column.name | lower in constants %}
            {{ constants[column.name | lower] }}
            {% else %}
            {{ 'cast(null as ' ~ column.type ~ ')' if column in null_columns else 'flagged_rows.' ~ column.sql }}
            {% endif %}
            as {{ column.sql }},
            {% endfor %}
            {{ dv.erased }} and (
                {{ follows_active_row }}
                {% if replaces_all %}
                {# An interrupted erasure may have inserted this delete already. #}
                or (not flagged_rows.{{ dv.deleted }} and count(*) over (
                    partition by flagged_rows.{{ dv.key_hash }}, flagged_rows.{{ dv.valid_from }}, flagged_rows.{{ dv.revision }}
                ) = 1)
                {% endif %}
            ) as {{ dv.is_selected }}
        from flagged_rows
        {{ 'inner join link_keys on ' ~ hubsat.get_equality_condition(table_spec.key, 'flagged_rows', 'link_keys') if table_spec.driver }}
        where not {{ hubsat.get_zero_key_condition(table_spec.zero_columns, key_cte) }}
        {{ window.clause }}
    {% endcall %}
    {% do hubsat.execute_statements(['insert into ' ~ table.target ~ '\n' ~ hubsat.render_query(ctes,
        'select ' ~ hubsat.get_column_csv(columns) ~ ' from replacements where ' ~ dv.is_selected, ['replacements'])]) %}
    {% do table.update(row_count=hubsat.fetch_row_count(table.target)) %}
{% endmacro %}
