{# A hash key is the digest of its parts' text, which depends on their types. These macros find those types and the stored values. #}

{# Returns one dict for each part of each hash key in `table`: the `key` name, the `stage` that hashes it, the `part` of the key definition,
   the loader's `source`, the stage's `zone`, and the part's typed `column` in `rows`. Omits a part of unknown type. #}
{% macro fetch_key_inputs(table) %}
    {% set inputs = [] %}
    {% for source in table.sources %}
        {% for key in table.columns | selectattr('surrogate', 'eq', 'hash') %}
            {% set input = {'key': key.name | lower, 'staged_key': source.reads[key.name].name, 'source': source} %}
            {% set is_psa_key = table.kind == 'psa' and key.name == table.system_names.key_hash %}
            {% if table.loading and source.stored_as and key.name in source.parts and not is_psa_key %}
                {# The source is the stage that hashes the key, and it outputs every part. #}
                {% for part, typed_part in zip(hubsat.get_hash_key_definition(source.node, input.staged_key), source.parts[key.name]) %}
                    {% do inputs.append(dict(input, stage=source.node, part=part, zone=source.source_type.timezone,
                        column=typed_part.column, rows=source.rows)) %}
                {% endfor %}
            {% else %}
                {% do inputs.extend(hubsat.fetch_upstream_key_inputs(table, input, is_psa_key)) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {% do return(inputs) %}
{% endmacro %}


{# Returns the items of fetch_key_inputs for the `key`, `staged_key` and `source` in `input`, from each stage that hashes that key. #}
{% macro fetch_upstream_key_inputs(table, input, is_psa_key) %}
    {% set source, inputs = input.source, [] %}
    {% for stage in ([source.node] if is_psa_key else hubsat.get_hashing_stages(source.node, input.staged_key)) %}
        {% for part in (hubsat.expand_key_parts(stage, table.declared.key, table.normalization) if is_psa_key
            else hubsat.get_hash_key_definition(stage, input.staged_key)) %}
            {% set location = hubsat.fetch_part_column(table, source, stage, part.column | lower) %}
            {% do inputs.append(dict(input, stage=stage, part=part, zone=hubsat.get_source_type(stage).timezone, **location)) if location %}
        {% endfor %}
    {% endfor %}
    {% do return(inputs) %}
{% endmacro %}


{# Returns the nearest stages or PSAs, from `node` upstream, that define the hash key `name`. #}
{% macro get_hashing_stages(node, name) %}
    {% if name | lower in hubsat.get_lowercase_names(hubsat.get_declaration(node).get('keys')) %}
        {% do return([node]) %}
    {% endif %}
    {% set stages = [] %}
    {% for ancestor in hubsat.find_upstream_declarations(node) %}
        {% do stages.extend(hubsat.get_hashing_stages(ancestor, name)) %}
    {% endfor %}
    {% do return(stages | unique(attribute='unique_id') | list) %}
{% endmacro %}


{# Returns the typed `column` that `stage` hashes as `name`, and the `rows` that have it. None if only the stage can determine the type. #}
{% macro fetch_part_column(table, source, stage, name) %}
    {% set declared, is_source = hubsat.get_declaration(stage), stage.unique_id == source.node.unique_id %}
    {% set is_target_psa = is_source and table.kind == 'psa' %}
    {% set expression = hubsat.index_by_lowercase_name(declared.columns).get(name) %}
    {# rehash caches the columns that it is about to convert in each PSA. #}
    {% for psa_id, locations in hubsat.get_cache('retyped PSA columns').items() if name in locations and not is_target_psa
        and (psa_id == stage.unique_id or (psa_id in hubsat.get_ancestor_ids(stage) and expression is none)) %}
        {% do return(locations[name]) %}
    {% endfor %}
    {% set is_output_column = name not in hubsat.get_lowercase_names(declared.get('keys')) + hubsat.get_lowercase_names(declared.exclude) %}
    {% set relation = hubsat.find_built_relation(stage) if not is_target_psa %}
    {% set column = hubsat.find_column((source.columns if is_source else hubsat.fetch_input_columns(relation)) or [], name)
        if is_output_column and (is_target_psa or relation) %}
    {% if column and column.type %}
        {% do return({'column': column, 'rows': source.rows if is_target_psa else relation.render()}) %}
    {% endif %}

    {% set parent = hubsat.find_built_relation(hubsat.get_source_node(stage)) %}
    {% if parent %}
        {% set columns, rows = hubsat.fetch_input_columns(parent), parent.render() %}
        {% set column = hubsat.find_column(columns, name) if expression is none else hubsat.resolve_column_or_sql(columns, expression) %}
    {% elif is_source and is_output_column and table.loading %}
        {% set column, rows = hubsat.make_generated_column(name), source.rows %}
    {% endif %}
    {% if not (column and rows) %}
        {% do return(none) %}
    {% endif %}
    {% set cache = hubsat.get_cache('key part types') %}
    {% set type = column.type or cache.get((rows, column.sql)) or cache.setdefault((rows, column.sql),
        hubsat.fetch_rows(hubsat.render_hook_query([], hubsat.get_derived_types_sql(rows, [column.sql]), []))[0][0]) %}
    {% do return({'column': dict(hubsat.make_column(name, type), sql=column.sql), 'rows': rows}) %}
{% endmacro %}


{# Returns the location of a key part's loaded values: the `node`, its `rows` aliased as stored_rows, the `column`, and `is_own` if that is
   in `table` itself. None if neither `table` nor one of its hubs or links stores the part. #}
{% macro fetch_stored_part(table, input) %}
    {% set table_columns = [] %}
    {% for column in table.columns if not column.surrogate and hubsat.find_column(table.stored_columns, column.name)
        and input.source.reads[column.name].name | lower == input.part.column | lower %}
        {% do table_columns.append(column) %}
    {% endfor %}
    {% set is_complete = table.kind == 'psa' or table_columns | select('in', table.business_key + table.child_key) | list %}
    {% for node, name in ([] if table_columns and is_complete else hubsat.get_storing_parents(table, input))
        if hubsat.find_built_relation(node) %}
        {% set relation = hubsat.find_built_relation(node) %}
        {% set column = hubsat.find_column(hubsat.fetch_columns(relation.render()), name) %}
        {% if column %}
            {% do return(hubsat.get_stored_part(node, relation, column, is_own=false)) %}
        {% endif %}
    {% endfor %}
    {% do return(hubsat.get_stored_part(hubsat.get_target_node(), table.target,
        hubsat.find_column(table.stored_columns, table_columns[0].name),
        is_own=true) if table_columns else none) %}
{% endmacro %}


{% macro get_stored_part(node, relation, column, is_own) %}
    {% do return({'node': node, 'rows': relation ~ ' as stored_rows', 'column': dict(column, sql='stored_rows.' ~ column.sql),
        'is_own': is_own}) %}
{% endmacro %}


{# Returns (node, column name) for each hub or link whose business key or child key is `input.part`. A hub's stage may use another name for
   the part. #}
{% macro get_storing_parents(table, input) %}
    {% set node, part_name, parent_columns = hubsat.get_target_node(), input.part.column | lower, [] %}
    {% set parents = hubsat.find_key_owners(node, [input.key]) + hubsat.get_parent_entities(node) %}
    {% for link in parents[:] if hubsat.get_declaration(link.node).kind != 'hub' %}
        {% do parents.extend(hubsat.get_parent_entities(link.node)) %}
        {% do parent_columns.append((link.node, part_name))
            if part_name in hubsat.get_lowercase_names(hubsat.get_declaration(link.node).child_key) %}
    {% endfor %}
    {% for hub in parents if hubsat.get_declaration(hub.node).kind == 'hub' and hubsat.has_hash_key(hub.node) %}
        {% set staged_name = input.source.renames.get(hub.names[0], hub.names[0]) %}
        {% set part_names = (hubsat.get_hash_key_definition(input.source.node, staged_name)
            or []) | map(attribute='column') | map('lower') | list %}
        {% for item in (hubsat.get_source_items(hub.node) if part_name in part_names else []) %}
            {% set renames, key_name = hubsat.index_by_lowercase_name(item.columns), hubsat.get_key_names(hub.node)[0] %}
            {% set key_definition = hubsat.get_hash_key_definition(item.node, renames.get(key_name, key_name)) or [] %}
            {% for name in hubsat.get_lowercase_names(hubsat.get_declaration(hub.node).business_key)
                if key_definition | length == part_names | length
                and renames.get(name, name) | lower == key_definition[part_names.index(part_name)].column | lower %}
                {% do parent_columns.append((hub.node, name)) %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {% do return(parent_columns) %}
{% endmacro %}
