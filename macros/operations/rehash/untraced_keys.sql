{# Resolves the hub or link of a stored hash key, for rehash. An untraced key would keep its old value. #}

{# Returns the argument `include` of rehash as {model name: {lowercase column name: node of its hub or link}}. #}
{% macro resolve_key_owners(include) %}
    {% set owners = {} %}
    {% do hubsat.validate_arguments('include', include, dict.fromkeys(include, 'dict!')) %}
    {% for name, columns in include.items() %}
        {% set node = hubsat.get_loader_node(name) %}
        {% for column, owner_name in columns.items() %}
            {% do hubsat.resolve_column(hubsat.fetch_node_columns(node), column, 'include', name) %}
            {% set owner = hubsat.get_loader_node(owner_name | string) %}
            {% if not (hubsat.is_hub_or_link(hubsat.get_declaration(owner).kind) and hubsat.has_hash_key(owner)) %}
                {% do hubsat.raise_error('invalid_key_owner', 'include gives ' ~ name ~ '.' ~ column ~ ' to ' ~ owner_name
                    ~ ', which is no hub or link with a hash key. Name the hub or link whose key the column holds.') %}
            {% endif %}
            {% do owners.setdefault(name, {}).update({column | lower: owner}) %}
        {% endfor %}
    {% endfor %}
    {% do return(owners) %}
{% endmacro %}


{# Returns the hub or link of the hash key column `name`: the one in `include`, the one that lineage proves, or the only one with that key
   name. In the last case create_table_key_maps verifies that it has every stored key. #}
{% macro find_key_owner(table, name) %}
    {% set named_owners = hubsat.find_key_owners(table.node, [name]) | map(attribute='node') | list %}
    {% do return(table.key_owners.get(name) or hubsat.get_proved_owners(table.node, name) | first
        or (named_owners[0] if named_owners | length == 1 else none)) %}
{% endmacro %}


{% macro get_proved_owners(node, name) %}
    {% do return(hubsat.find_table_references(node, [name]) | selectattr('is_proved') | selectattr('surrogate', 'eq', 'hash')
        | map(attribute='entity') | rejectattr('unique_id', 'eq', node.unique_id) | list) %}
{% endmacro %}


{# Reports each column that rehash would not rewrite, although it contains keys of a hub or link that is rewritten. #}
{% macro validate_keys_are_traced(tables, keep, apply) %}
    {% set rehashed_entities, findings = [], [] %}
    {% for table in tables if hubsat.is_hub_or_link(table.spec.kind) and table.spec.key[0].name in table.rewritten_names %}
        {% do rehashed_entities.append(table) %}
    {% endfor %}
    {% for table in tables if rehashed_entities and table.node.name not in keep %}
        {% for column in hubsat.find_untraced_columns(table) %}
            {% set digits = hubsat.get_hash_hex('stored_rows.' ~ column.sql, column.type) %}
            {% for entity in rehashed_entities %}
                {% set key = hubsat.find_column(hubsat.fetch_node_columns(entity.node), entity.spec.key[0].name) %}
                {% set row_count = hubsat.fetch_row_count(table.target ~ ' as stored_rows',
                    'not ' ~ hubsat.get_ghost_hex_condition(digits) ~ ' and '
                    ~ digits ~ ' in (select ' ~ hubsat.get_hash_hex(key.sql, key.type) ~ ' from ' ~ entity.target ~ ')') %}
                {% do findings.append(table.name ~ '.' ~ column.name ~ ' has keys of ' ~ entity.name ~ ' in ' ~ row_count ~ ' rows')
                    if row_count %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {% do hubsat.report_untraced_keys(findings, apply) if findings %}
{% endmacro %}


{# Returns the stored columns that may be hash keys, and are neither rewritten nor proved to be an unchanged key. #}
{% macro find_untraced_columns(table) %}
    {% set reads_model = hubsat.is_loaded_from_model(table.node) %}
    {% set key_names, columns = hubsat.get_key_names(table.node) if hubsat.is_hub_or_link(table.spec.kind) else [], [] %}
    {% for column in hubsat.exclude_system_columns(hubsat.fetch_columns(table.target.render()))
        if column.kind in ['text', 'uuid', 'binary'] and column.name not in table.rewritten_names %}
        {% set name = column.name | lower %}
        {% set is_hash_key = hubsat.get_staged_keys(table.node, [name]) | selectattr('surrogate', 'eq', 'hash') | list != [] %}
        {% set is_traced = is_hash_key and (name in key_names or hubsat.get_proved_owners(table.node, name)
            | map(attribute='unique_id') | select('in', hubsat.get_unchanged_key_ids()) | list) %}
        {% do columns.append(column) if (is_hash_key or reads_model) and not is_traced %}
    {% endfor %}
    {% do return(columns) %}
{% endmacro %}


{% macro get_unchanged_key_ids() %}
    {% set node_ids = [] %}
    {% for id, table in hubsat.get_cache('rehashed').items() if table.spec.key[0].name not in table.rewritten_names %}
        {% do node_ids.append(id) %}
    {% endfor %}
    {% do return(node_ids) %}
{% endmacro %}


{% macro report_untraced_keys(findings, apply) %}
    {% set message %}
        These columns hold hash keys that would change, and no declaration says whose they are:
        {%- for finding in findings %}
          - {{ finding }}
        {%- endfor %}
        Nothing is rewritten until --args lists each table, in include: {<model>: {<column>: <its hub or link>}} or in keep: [<model>].
        If a stage of its own makes the key, give that stage the new definition too.
    {% endset %}
    {% do hubsat.report_blocking_error('untraced_hash_key', message, apply) %}
{% endmacro %}
