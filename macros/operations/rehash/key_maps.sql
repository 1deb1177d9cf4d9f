{# Recomputes the hash keys of a hub or link from the business keys that the hubs store. #}

{# Returns a key map: a dict whose `rows` is a temporary table with, for each stored key, its hex digits as old_key, the new_key that its
   stage now computes, its parts as text, `lacks_part` (a hub is missing one of them) and `is_verified` (the old key definition
   reproduces old_key). If none can be built, the dict has a `reason` instead. `maps` caches the key maps. #}
{% macro create_key_map(node, maps) %}
    {% if node.unique_id in maps %}
        {% do return(maps[node.unique_id]) %}
    {% endif %}
    {% set table, relation, selects, hubs = hubsat.resolve_table_specs(node)[none], hubsat.find_built_relation(node), {}, {} %}
    {% if not (relation and relation.is_table and hubsat.has_hash_key(node)) %}
        {% do return({'reason': node.name ~ ' has no table with a hash key'}) %}
    {% endif %}
    {% set rehashed_table, columns = hubsat.get_cache('rehashed').get(node.unique_id), hubsat.fetch_columns(relation.render()) %}
    {% set old_declaration = rehashed_table.old_declaration if rehashed_table else hubsat.get_table_definition(table) %}
    {% set key = hubsat.resolve_column(columns, table.key[0].name, 'key', relation.render()) %}
    {% for parent in hubsat.get_parent_entities(node) if hubsat.has_hash_key(parent.node) %}
        {% set key_map, column = hubsat.create_key_map(parent.node, maps),
            hubsat.resolve_column(columns, parent.names[0], 'hubs', relation.render()) %}
        {% do hubs.update({column.name | lower: dict(key_map, alias='hub_' ~ loop.index,
            digits=hubsat.get_hash_hex('stored_rows.' ~ column.sql, column.type))}) if key_map.rows %}
    {% endfor %}

    {% set definitions = [] %}
    {% for source in table.sources %}
        {% set staged_name = source.reads[table.key[0].name].name %}
        {% set parts = hubsat.resolve_stored_key_parts(source, hubsat.get_hash_key_definition(source.node, staged_name),
            hubsat.add_retyped_forms(columns, rehashed_table, 'new'), hubs) %}
        {% if parts is string %}
            {% do return({'reason': node.name ~ "'s key is made from " ~ parts ~ ', which neither it nor a hub of it stores'}) %}
        {% endif %}
        {% set old_definition = old_declaration.key_definitions.get(key.name | lower, {}).get((source.name ~ '.' ~ staged_name) | lower) %}
        {% do definitions.append({'parts': parts, 'zone': source.source_type.timezone, 'old_parts': old_definition
            and hubsat.resolve_stored_key_parts(source, old_definition, hubsat.add_retyped_forms(columns, rehashed_table, 'old'), hubs)}) %}
    {% endfor %}
    {% set part_count, digits = definitions | map(attribute='parts') | map('length') | max,
        hubsat.get_hash_hex('stored_rows.' ~ key.sql, key.type) %}
    {% for definition in definitions if definition.old_parts is sequence and definition.old_parts is not string
        and hubsat.has_constant_part(definition.parts)
        and not hubsat.has_constant_part(definition.old_parts) and hubsat.fetch_row_count(relation ~ ' as stored_rows',
        hubsat.get_primitive('get_regex_condition')(digits, '^0+$')) %}
        {% set message %}
            {{ node.name }} stores the zero key, but with a constant in the key's column list, a NULL business key gets another hash key.
            Give the constant as the key's prefix.
        {% endset %}
        {% do hubsat.raise_error('zero_key_changed', message) %}
    {% endfor %}
    {% for definition in definitions %}
        {% do selects.update({hubsat.get_recomputed_keys_sql(definition, relation, digits, part_count, hubs,
            hubsat.add_zero_key(old_declaration.hash)): true}) %}
    {% endfor %}
    {% set parts = ('part_' ~ range(part_count) | join(' part_')).split() %}
    {% set rows = hubsat.materialize_key_map(maps, selects | join('\nunion all\n'), 'is_verified desc', ['is_verified'] + parts) %}
    {% do return(maps.setdefault(node.unique_id, {'rows': rows, 'part_count': part_count, 'definition_count': selects | length})) %}
{% endmacro %}


{# Returns the select of a key map's rows for one key `definition`. The zero key is preserved. Other packages' ghost records have no
   business key, and all get the all-ones key. #}
{% macro get_recomputed_keys_sql(definition, relation, digits, part_count, hubs, old_hash) %}
    {% set is_ghost, missing_conditions = hubsat.get_ghost_hex_condition(digits), [] %}
    {% for hub in hubs.values() if hub.alias ~ '.' in definition.parts | map(attribute='column.sql') | join %}
        {% do missing_conditions.append('(' ~ hub.alias ~ '.old_key is null and not ' ~ hubsat.get_ghost_hex_condition(hub.digits) ~ ')') %}
    {% endfor %}
    {% set old_key = hubsat.get_hash_key(definition.old_parts, definition.zone, old_hash)
        if definition.old_parts and definition.old_parts is not string %}
    select
        {{ digits }} as old_key,
        case when {{ is_ghost }} then {{ hubsat.convert_ghost_key(digits) }}
            else {{ hubsat.get_hash_key(definition.parts, definition.zone) }} end as new_key,
        {{ missing_conditions | join(' or ') or 'false' }} as lacks_part,
        {{ is_ghost }}{{ ' or ' ~ hubsat.get_hash_hex(old_key, hubsat.get_hash_type(old_hash)) ~ ' = ' ~ digits if old_key }}
            as is_verified,
        {% for part in definition.parts + [none] * (part_count - definition.parts | length) %}
        {%- if not part %}
            {%- set part_text = hubsat.cast_to_text('null') %}
        {%- elif part.profile %}
            {%- set part_text = hubsat.get_profile_column_text(part.column) %}
        {%- else %}
            {%- set part_text = hubsat.get_canonical_text(part.column, zone=definition.zone) %}
        {%- endif %}
        case when not {{ is_ghost }} then {{ part_text }} end as part_{{ loop.index0 }}{{ ',' if not loop.last }}
        {% endfor %}
    from {{ relation }} as stored_rows
    {% for hub in hubs.values() %}
    left join {{ hub.rows }} as {{ hub.alias }} on {{ hub.digits }} = {{ hub.alias }}.old_key
    {% endfor %}
{% endmacro %}


{% macro has_constant_part(parts) %}
    {% do return(parts | rejectattr('qualifies') | selectattr('column.constant') | list != []) %}
{% endmacro %}


{% macro get_ghost_hex_condition(digits) %}
    {% do return('(' ~ hubsat.get_primitive('get_regex_condition')(digits, '^(0+|f+|(30)+)$') ~ ')') %}
{% endmacro %}


{% macro convert_ghost_key(digits) %}
    {% set hash = hubsat.get_model_hash_settings() %}
    {% do return('case when ' ~ hubsat.get_primitive('get_regex_condition')(digits, '^0+$') ~ ' then ' ~ hash.zero ~ ' else '
        ~ hubsat.get_primitive('convert_hex_to_hash')(hubsat.get_string_literal('f' * hubsat.get_hash_length()), hash.type) ~ ' end') %}
{% endmacro %}


{# Returns the parts of the key `definition`, each resolved to a column of `stored_rows`, a part of a hub's key or a constant. If a part
   is none of those, returns its name instead. #}
{% macro resolve_stored_key_parts(source, definition, columns, hubs) %}
    {% set columns_by_name, parts = {}, [] %}
    {% for name, staged_column in source.reads.items() %}
        {% set hub, stored_column = hubs.get(name | lower), hubsat.find_column(columns, name) %}
        {% for part in (hubsat.get_hash_key_definition(source.node, staged_column.name) if hub else []) %}
            {% do columns_by_name.setdefault(part.column | lower, dict(hubsat.make_column(part.column, hubsat.get_text_type()),
                sql=hub.alias ~ '.part_' ~ loop.index0)) if loop.index0 < hub.part_count %}
        {% endfor %}
        {% do columns_by_name.update({staged_column.name | lower: stored_column.retyped
            or dict(stored_column, sql='stored_rows.' ~ stored_column.sql)}) if stored_column and not hub %}
    {% endfor %}
    {% for part in definition %}
        {% set column = columns_by_name.get(part.column | lower) or hubsat.find_constant_column(source.node, part.column) %}
        {% if not column %}
            {% do return(part.column) %}
        {% endif %}
        {% do parts.append(dict(part, column=column)) %}
    {% endfor %}
    {% do return(parts) %}
{% endmacro %}


{# Returns the column `name` if a stage derives it as a string or integer literal, such as a collision code. Otherwise none. #}
{% macro find_constant_column(node, name) %}
    {% set declared = hubsat.get_declaration(node) %}
    {% for derived_name, expression in (declared.columns or {}).items() if derived_name | lower == name | lower %}
        {% do return(dict(hubsat.make_column(name, hubsat.get_text_type()),
            sql=hubsat.cast_to_text(hubsat.parenthesize_user_sql(expression)), constant=true)
            if hubsat.is_constant_sql(expression | string | trim) else none) %}
    {% endfor %}
    {% do return(hubsat.find_constant_column(hubsat.get_source_node(node), name) if declared else none) %}
{% endmacro %}


{# Creates a temporary table with the first row of `select`, by `order`, for each old_key. Returns its name. #}
{% macro materialize_key_map(maps, select, order, extra_columns=[]) %}
    {% set table_name, columns = 'hubsat_keys_' ~ maps | length, ['old_key', 'new_key', 'lacks_part'] + extra_columns %}
    {% set deduplicate_sql = hubsat.get_deduplicate_sql({'row_number': 'row_index'}, '(' ~ select ~ ') as candidates', columns,
        ['old_key'], order) %}
    {% do hubsat.execute_statements([
        'create temporary table ' ~ table_name ~ ' as\n' ~ deduplicate_sql,
        hubsat.get_primitive('get_analyze_sql')(table_name, ['old_key']),
    ]) %}
    {% do return(table_name) %}
{% endmacro %}


{% macro drop_key_maps(maps) %}
    {% for key_map in maps.values() %}
        {% do hubsat.execute_statements(['drop table ' ~ key_map.rows]) %}
    {% endfor %}
{% endmacro %}
