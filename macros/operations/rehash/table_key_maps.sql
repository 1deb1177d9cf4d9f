{# Returns the hash key columns of a table, including stored keys of a hub or link that its model no longer declares. #}
{% macro get_hash_key_columns(table) %}
    {% set columns = (table.spec.columns + table.spec.driver) | selectattr('surrogate', 'eq', 'hash') | list %}
    {% for column in hubsat.exclude_columns(hubsat.fetch_columns(table.target.render()), table.spec.columns + columns)
        if hubsat.get_column_surrogate_type(table.node, column.name) == 'hash' and hubsat.find_key_owners(table.node, [column.name]) %}
        {% do columns.append(column) %}
    {% endfor %}
    {% for column in hubsat.exclude_columns(hubsat.fetch_columns(table.target.render()), columns)
        if column.name | lower in table.key_owners %}
        {% do columns.append(column) %}
    {% endfor %}
    {% do return(columns) %}
{% endmacro %}


{# Returns a relation with old_key and new_key for each hash key column of `table` whose digest changes, by lowercase column name. #}
{% macro create_table_key_maps(table, maps) %}
    {% set table_spec, column_maps = table.spec, {} %}
    {% set is_new_algorithm = table.old_declaration.hash.algorithm != table.new_declaration.hash.algorithm %}
    {% set columns = hubsat.add_retyped_forms(hubsat.fetch_columns(table.target.render()), table, 'new') %}
    {% for column in hubsat.get_hash_key_columns(table) %}
        {% set name = column.name | lower %}
        {% set owner = table.node if column in table_spec.key and hubsat.is_hub_or_link(table_spec.kind)
            else hubsat.find_key_owner(table, name) %}
        {% set owner_table = hubsat.get_cache('rehashed').get(owner.unique_id) if owner %}
        {% if name == hubsat.get_system_column_names().key_hash | lower %}
            {% do column_maps.update({name: hubsat.create_psa_key_map(table, columns, maps)}) if is_new_algorithm or table.changed %}
        {% elif column.normalization %}
            {% do column_maps.update({name: hubsat.get_driving_key_map_sql(table, column)}) if is_new_algorithm or table.changed %}
        {% elif is_new_algorithm or name in table.changed or (name not in table.old_declaration.key_definitions and owner_table
            and hubsat.get_key_names(owner)[0] in owner_table.changed) %}
            {% set key_map = hubsat.create_key_map(owner, maps) if owner_table and table_spec.kind != 'psa'
                else {} %}
            {% do column_maps.update({name: hubsat.validate_key_map(owner.name, key_map) if key_map.rows
                else hubsat.create_own_key_map(table, column, columns, key_map, maps)}) %}
        {% endif %}
    {% endfor %}
    {% for name, rows in column_maps.items() if hubsat.find_column(columns, name) %}
        {% set column = hubsat.find_column(columns, name) %}
        {% set digits = hubsat.get_hash_hex('stored_rows.' ~ column.sql, column.type) %}
        {% for row in hubsat.fetch_rows('select ' ~ digits ~ ' as old_key from ' ~ table.target ~ ' as stored_rows left join ' ~ rows
            ~ ' as key_map on ' ~ digits
            ~ ' = key_map.old_key where key_map.old_key is null and not ' ~ hubsat.get_ghost_hex_condition(digits) ~ ' limit 1') %}
            {% set message %}
                No business key is stored for {{ column.name }} {{ row[0] }} in {{ table.name }}.
                Load its hub or link first, under the old vars and keys. The test hubsat.sound lists such rows.
            {% endset %}
            {% do hubsat.raise_error('orphaned_hash_key', message) %}
        {% endfor %}
    {% endfor %}
    {% do return(column_maps) %}
{% endmacro %}


{# Returns the `rows` of `key_map`. Raises an error if a key's parts are unresolved, or if two keys would become one, which would merge
   their histories. #}
{% macro validate_key_map(name, key_map) %}
    {% set non_ghost_rows = key_map.rows ~ ' where not ' ~ hubsat.get_ghost_hex_condition('old_key') %}
    {% if not key_map.is_validated %}
        {% for row in hubsat.fetch_rows('select old_key from ' ~ non_ghost_rows ~ ' and (lacks_part'
            ~ (' or not is_verified' if key_map.definition_count > 1 else '') ~ ') limit 1') %}
            {% set message %}
                Cannot determine the business keys from which the key {{ row[0] }} of {{ name }} was computed.
                Load its hubs first, under the old vars and keys, and keep all of its sources.
                If a hub has lost that key permanently, delete the rows that have it.
            {% endset %}
            {% do hubsat.raise_error('unresolved_key_parts', message) %}
        {% endfor %}
        {% for row in hubsat.fetch_rows('select min(old_key) as min_key, max(old_key) as max_key from ' ~ key_map.rows ~ ' where not '
            ~ hubsat.get_primitive('get_regex_condition')('old_key', '^(f+|(30)+)$') ~ ' group by new_key having count(*) > 1 limit 1') %}
            {% set message %}
                The keys {{ row[0] }} and {{ row[1] }} in {{ name }} would become one key, which would merge their histories.
                Keep their business keys distinct in the stage, as with 'case_sensitive': true.
            {% endset %}
            {% do hubsat.raise_error('rehash_key_collision', message) %}
        {% endfor %}
    {% endif %}
    {% do key_map.update(is_validated=true) %}
    {% do return(key_map.rows) %}
{% endmacro %}


{# Returns the key map of a `column` for which no hub provides one. The table itself must store the key's parts, as a PSA does. #}
{% macro create_own_key_map(table, column, columns, failed_map, maps) %}
    {% set source = table.spec.sources[0] %}
    {% set parts = hubsat.resolve_stored_key_parts(source, column.key_definitions.values() | first if column.key_definitions
        else hubsat.get_hash_key_definition(table.node, column.name), columns, {}) %}
    {% if parts is string or not hubsat.find_column(columns, column.name) %}
        {% set message %}
            Cannot recompute {{ column.name }} of {{ table.name }}: {{ failed_map.reason or 'it belongs to no hub or link' }}.
            Keep the previous definition of that key, or give it a hub that stores every part as its business_key.
        {% endset %}
        {% do hubsat.raise_error('key_part_not_stored', message) %}
    {% endif %}
    {% do return(hubsat.create_first_value_map(table, hubsat.find_column(columns, column.name),
        hubsat.get_hash_key(parts, source.source_type.timezone), maps)) %}
{% endmacro %}


{% macro create_psa_key_map(table, columns, maps) %}
    {% set source, key, content_columns = table.spec.sources[0], hubsat.get_system_column_names().key_hash, [] %}
    {% for column in source.content if hubsat.find_column(columns, column.name) %}
        {% set stored_column = hubsat.find_column(columns, column.name) %}
        {% do content_columns.append(dict(stored_column.retyped or stored_column, name=column.name)) %}
    {% endfor %}
    {% set parts = hubsat.resolve_stored_key_parts(source,
        hubsat.expand_key_parts(table.node, table.spec.declared.key, table.spec.normalization), columns, {}) %}
    {% do return(hubsat.create_first_value_map(table, hubsat.find_column(columns, key),
        hubsat.get_row_key(parts, content_columns, source.source_type.timezone), maps)) %}
{% endmacro %}


{# Returns a key map from each key in `column` to the SQL `value` of its earliest row. #}
{% macro create_first_value_map(table, column, value, maps) %}
    {% set select %}
        select {{ hubsat.get_hash_hex(column.sql, column.type) }} as old_key, {{ value }} as new_key, false as lacks_part,
            {{ table.spec.dv.valid_from }} as effective_ts
        from {{ table.target }} as stored_rows
    {% endset %}
    {% set rows = hubsat.materialize_key_map(maps, select, 'effective_ts') %}
    {% do return(hubsat.validate_key_map(table.name, maps.setdefault(rows, {'rows': rows, 'definition_count': 1}))) %}
{% endmacro %}


{# Returns the key map subquery of a natural driving key. The __repeats table stores it as a hash, normalized as in the link's key. #}
{% macro get_driving_key_map_sql(table, column) %}
    {% set old_hash = hubsat.add_zero_key(table.old_declaration.hash) %}
    {% set definition = (table.old_declaration.key_definitions.values() | first or {}).values() | first %}
    {% set old_part = (definition or []) | selectattr('column', 'eq', column.link_column.name | lower) | first %}
    {% set old_key = hubsat.get_hash_key(
        [dict(hubsat.get_normalization(old_part or column.normalization), column=column.link_column)], hash=old_hash) %}
    {% do return('(select ' ~ hubsat.get_hash_hex(old_key, hubsat.get_hash_type(old_hash)) ~ ' as old_key, '
        ~ hubsat.get_hash_key([dict(column.normalization, column=column.link_column)]) ~ ' as new_key from '
        ~ table.spec.link.relation ~ ' group by 1, 2)') %}
{% endmacro %}
