{# Runs the operation rehash, which compares each table's load metadata with its model. Returns whether any table differs. #}
{% macro rehash_vault(key_owners, keep, apply) %}
    {% set tables, maps, rewrites = hubsat.list_all_stored_tables(), {}, [] %}
    {% do hubsat.begin_operation(tables, apply) %}
    {# PSAs come first, because the stages that read them inherit their new column types. #}
    {% for table in tables | selectattr('node.config.meta.hubsat.kind', 'eq', 'psa') | list
        + tables | rejectattr('node.config.meta.hubsat.kind', 'eq', 'psa') | list %}
        {% set old_declaration, table_spec = hubsat.fetch_last_load(table.loads).declaration if table.loads,
            hubsat.resolve_table_specs(table.node)[table.part] %}
        {% if not old_declaration and hubsat.fetch_row_count(table.target) %}
            {% set message %}
                {{ table.name }} has no load metadata that records how its keys were computed.
                Run hubsat.adopt on it first, under the vars that produced those keys.
            {% endset %}
            {% do hubsat.raise_error('unmanaged_table', message) %}
        {% endif %}
        {% set new_declaration = hubsat.get_table_definition(table_spec) %}
        {% do table.update(spec=table_spec, old_declaration=old_declaration or new_declaration, new_declaration=new_declaration,
            changed=hubsat.find_changed_key_definitions(old_declaration or new_declaration, new_declaration)) %}
        {% do hubsat.plan_key_retyping(table) %}
        {% do table.update(key_owners=key_owners.get(table.node.name, {})) %}
        {% do hubsat.get_cache('rehashed').update({table.node.unique_id: table}) %}
    {% endfor %}

    {% for table in tables %}
        {% do hubsat.validate_key_retyping(table) %}
    {% endfor %}
    {% for table in tables %}
        {% set column_maps, row_count = hubsat.create_table_key_maps(table, maps), hubsat.fetch_row_count(table.target) %}
        {% set changed_names = [] %}
        {% do hubsat.validate_hub_has_erased_keys(table) if table.erased and column_maps %}
        {% for relation in [table.target, table.repeats, table.erased] | select %}
            {% set select, column_names = hubsat.get_rehashed_rows_sql(table, relation, column_maps) %}
            {% do rewrites.append((relation, select)) if select %}
            {% do changed_names.extend(column_names) if loop.first %}
        {% endfor %}
        {% do table.update(row_count=row_count, rewritten_names=changed_names,
            is_changed=changed_names or table.changed or table.old_declaration.hash != table.new_declaration.hash) %}
        {% do hubsat.log_info('rewrites ' ~ changed_names | join(', ') ~ ' in the ' ~ row_count ~ ' rows of ' ~ table.name ~ '.'
            if changed_names else 'notes the new hash vars for ' ~ table.name ~ ', which stores no hash.') if table.is_changed %}
    {% endfor %}
    {% do hubsat.validate_keys_are_traced(tables, keep, apply) %}
    {% set changed_tables = tables | selectattr('is_changed') | list %}
    {% set stages = hubsat.find_stale_stages(changed_tables) %}
    {% do hubsat.log_info('drops ' ~ stages | map(attribute='identifier') | join(', ')
        ~ ', which may still make the old keys. The next run builds all that is missing.') if stages %}
    {% do hubsat.log_info('finds every table as its model would make it.') if not changed_tables %}

    {% if apply %}
        {% for table in changed_tables if table.erased %}
            {% do hubsat.upgrade_erasure_list(table.node) %}
        {% endfor %}
        {% for relation, select in rewrites %}
            {% do hubsat.rewrite_table(relation, select) %}
            {% do hubsat.get_cache('columns').pop(relation.render(), none) %}
        {% endfor %}
        {% for table in changed_tables if table.loads %}
            {% do hubsat.log_operation(table, 'rehash', {'table_rows': hubsat.fetch_last_load(table.loads).table_rows},
                dict(table.old_declaration, hash=table.new_declaration.hash, key_types=table.key_types,
                key_definitions=dict(table.old_declaration.key_definitions, **hubsat.get_retained_key_definitions(table)))) %}
        {% endfor %}
        {% for table in changed_tables if table.erased %}
            {% do hubsat.renew_erasure_list(table) %}
        {% endfor %}
        {% for relation in stages %}
            {% do hubsat.execute_statements(['drop ' ~ relation.type ~ ' if exists ' ~ relation ~ ' cascade']) %}
        {% endfor %}
    {% endif %}
    {% do hubsat.drop_key_maps(maps) %}
    {% do return(changed_tables != []) %}
{% endmacro %}


{# Returns the current definitions of the hash keys that `table` already had. A PSA cannot gain a hash key, by rehash or otherwise. #}
{% macro get_retained_key_definitions(table) %}
    {% do return(dict(table.new_declaration.key_definitions.items() | selectattr('0', 'in', table.old_declaration.key_definitions))) %}
{% endmacro %}


{% macro find_stale_stages(tables) %}
    {% set upstream_ids, stages = {}, [] %}
    {% for table in tables %}
        {% do upstream_ids.update(hubsat.get_ancestor_ids(table.node)) %}
    {% endfor %}
    {% for node in hubsat.list_declaring_nodes() if node.unique_id in upstream_ids and hubsat.get_declaration(node).kind == 'stage'
        and hubsat.get_declaration(node)['keys'] and node.config.materialized in ['view', 'table'] and hubsat.find_built_relation(node) %}
        {% do stages.append(hubsat.find_built_relation(node)) %}
    {% endfor %}
    {% do return(stages) %}
{% endmacro %}


{# Returns the select of the new rows of `relation` (a table or its metadata table) or none, and the names of the changed columns. #}
{% macro get_rehashed_rows_sql(table, relation, column_maps) %}
    {% set table_spec, hash, system_names, ctes, values, joins, unmapped_conditions = table.spec, hubsat.get_model_hash_settings(),
        hubsat.get_system_column_names(), [], {}, [], [] %}
    {% set columns, dv = hubsat.fetch_columns(relation.render()), hubsat.get_system_columns(table_spec.columns) %}
    {% set hash_names = {'hub_key': table_spec.key[0].name | lower} if relation is sameas table.erased
        else {system_names.hashdiff | lower: none} %}
    {% for column in hubsat.get_hash_key_columns(table) %}
        {% do hash_names.setdefault(column.name | lower, column.name | lower) %}
    {% endfor %}
    {% for column in columns if column.name | lower in hash_names %}
        {% set digits, rows = hubsat.get_hash_hex('stored_rows.' ~ column.sql, column.type),
            column_maps.get(hash_names[column.name | lower]) %}
        {% if rows %}
            {% do joins.append('left join ' ~ rows ~ ' as key_map_' ~ loop.index
                ~ ' on ' ~ digits ~ ' = key_map_' ~ loop.index ~ '.old_key') %}
            {% do values.update({column.name: 'case when stored_rows.' ~ column.sql ~ ' is not null then coalesce(key_map_' ~ loop.index
                ~ '.new_key, ' ~ hubsat.convert_ghost_key(digits) ~ ') end'}) %}
            {% do unmapped_conditions.append('(key_map_' ~ loop.index ~ '.old_key is null and not '
                ~ hubsat.get_ghost_hex_condition(digits) ~ ')')
                if relation is sameas table.repeats and column.name in table_spec.partition_key | map(attribute='name') %}
        {% elif table.old_declaration.hash != table.new_declaration.hash %}
            {% do values.update({column.name: hubsat.get_primitive('convert_hex_to_hash')(digits, hash.type)
                if table.old_declaration.hash.algorithm == hash.algorithm else hash.zero}) %}
        {% endif %}
    {% endfor %}
    {% set retyped = table.retyped if relation is sameas table.target else {} %}
    {% for forms in retyped.values() %}
        {% do values.update({forms.new.name: forms.new.sql}) %}
    {% endfor %}
    {% if not values %}
        {% do return((none, [])) %}
    {% endif %}

    {% set rows, new_columns = relation ~ ' as stored_rows\n' ~ joins | join('\n'), [] %}
    {% set unmapped_count = hubsat.fetch_row_count(rows, unmapped_conditions | join(' or ')) if unmapped_conditions %}
    {% do hubsat.log_info('forgets ' ~ unmapped_count ~ ' deletes of keys that ' ~ table.name
        ~ ' never had, whose business keys are unknown.') if unmapped_count %}
    {% call hubsat.add_cte(ctes, 'rehashed_rows', []) %}
        select
            {% for column in columns %}
            {% set type = retyped[column.name | lower].new.type if column.name | lower in retyped else hubsat.get_hash_type() %}
            {% do new_columns.append(hubsat.make_column(column.name, type) if column.name in values else column) %}
            {{ values.get(column.name, 'stored_rows.' ~ column.sql) }} as {{ column.sql }}{{ ',' if not loop.last }}
            {% endfor %}
        from {{ rows }}
        {{ 'where not coalesce(' ~ unmapped_conditions | join(' or ') ~ ', false)' if unmapped_conditions }}
    {% endcall %}
    {# A hash key in the payload enters the hashdiff as text, which depends on its type. #}
    {% set payload, hashdiff = hubsat.get_stored_payload_columns(table_spec, new_columns),
        hubsat.find_column(columns, system_names.hashdiff) %}
    {% if not hashdiff
        or (table.old_declaration.hash.algorithm == hash.algorithm and not payload | selectattr('name', 'in', values) | list) %}
        {% do return((hubsat.render_query(ctes, 'select * from rehashed_rows', ['rehashed_rows']), values | list)) %}
    {% endif %}
    {% do hubsat.add_hashdiff_cte(ctes, dv, 'rehashed_rows', hubsat.get_stored_key_columns(table_spec, new_columns), payload,
        table_spec.kind == 'multi_active_satellite') %}
    {% do return((hubsat.render_query(ctes, 'select ' ~ hubsat.get_column_csv(columns | reject('eq', hashdiff) | list) ~ ', '
        ~ dv.set_digest ~ ' as ' ~ hashdiff.sql ~ ' from hashed_rows', ['hashed_rows']),
        (values | list + [hashdiff.name]) | unique | list)) %}
{% endmacro %}
