{# Resolves the hub or link that a table's columns reference. Two keys are the same if their parts have the same origins, or if a
   declaration says so. Equal column names are not sufficient. #}

{# Returns the inputs of a loader: for each source its `node`, `renames`, the loader's `where` conditions on it, and the `filters` of its
   rows as origins. A PSA is its own input. Empty if the sources cannot be distinguished from the loader's other refs. #}
{% macro get_table_inputs(node) %}
    {% set declared, inputs = hubsat.get_declaration(node), [] %}
    {% for item in ([{'node': node}] if declared.kind in ['psa', 'key_lookup'] else hubsat.find_source_items(node)) %}
        {% set conditions = [declared.get('where') if declared.kind != 'psa', item.get('where')] | select | list %}
        {% set filters = hubsat.get_row_filters(item.node) %}
        {% for condition in conditions %}
            {% do filters.append(hubsat.get_sql_origin(item.node, condition, hubsat.trace_column)) %}
        {% endfor %}
        {% do inputs.append({'node': item.node, 'renames': hubsat.index_by_lowercase_name(item.get('columns')), 'where': conditions,
            'filters': filters}) %}
    {% endfor %}
    {% do return(inputs) %}
{% endmacro %}


{# Returns the lineage roots of a table's inputs. A table with no known input is its own root. #}
{% macro get_root_nodes(node) %}
    {% set roots = [] %}
    {% for input in hubsat.get_table_inputs(node) %}
        {% do roots.append(hubsat.get_lineage_root(input.node)) %}
    {% endfor %}
    {% do return(roots or [node]) %}
{% endmacro %}


{# Returns whether a table's values come out of a model, and so may be keys of this vault. Those of a source or a seed are not. #}
{% macro is_loaded_from_model(node) %}
    {% do return(hubsat.get_root_nodes(node) | selectattr('resource_type', 'in', ['model', 'snapshot']) | list != []) %}
{% endmacro %}


{# Returns a staged key for each input of a table: the input, with the `parts` and `origins` of the table's columns `names`. A key of one
   column also has that column's `surrogate` and `defined_by`. #}
{% macro get_staged_keys(node, names) %}
    {% set staged_keys = [] %}
    {% for input in hubsat.get_table_inputs(node) %}
        {% do staged_keys.append(hubsat.get_staged_key(input, names)) %}
    {% endfor %}
    {% do return(staged_keys) %}
{% endmacro %}


{% macro get_staged_key(input, names) %}
    {% set staged_names = hubsat.rename_columns(names, input.renames) %}
    {% set parts = hubsat.get_key_parts(input.node, staged_names) %}
    {% set lineage = hubsat.trace_column(input.node, staged_names[0]) if names | length == 1 else {} %}
    {% do return(dict(input, parts=parts, origins=parts | map(attribute='origin') | list, surrogate=lineage.get('surrogate'),
        defined_by=lineage.get('defined_by'))) %}
{% endmacro %}


{# Returns every staged key that is known to be that of a hub or link, which is its `entity`. #}
{% macro get_entity_keys() %}
    {% set cache = hubsat.get_cache('entity keys') %}
    {% if 'all' not in cache %}
        {% set entity_keys = [] %}
        {% for node in hubsat.list_nodes(['model']) | sort(attribute='name') %}
            {% for entity, table, names in hubsat.get_declared_references(node) if names %}
                {% for staged_key in hubsat.get_staged_keys(table, names) %}
                    {% do entity_keys.append(dict(staged_key, entity=entity)) %}
                {% endfor %}
            {% endfor %}
        {% endfor %}
        {% for node in hubsat.list_loader_nodes() if hubsat.convert_to_list(hubsat.get_declaration(node).source) | length > 1 %}
            {% do entity_keys.extend(hubsat.get_merged_keys(node, entity_keys)) %}
        {% endfor %}
        {% do cache.update(all=entity_keys) %}
    {% endif %}
    {% do return(cache.all) %}
{% endmacro %}


{# Returns the entity keys of a table that loads the keys of several sources into one column. If one of them is among `entity_keys`, all
   belong to that entity. #}
{% macro get_merged_keys(node, entity_keys) %}
    {% set declared, merged_keys = hubsat.get_declaration(node), [] %}
    {% for names in hubsat.get_lowercase_names(declared.get('hubs')) | batch(1) | list
        + ([hubsat.get_key_names(node)] if declared.parts else []) %}
        {% set staged_keys, entities = hubsat.get_staged_keys(node, names), {} %}
        {% for staged_key in staged_keys %}
            {% for entity_key in entity_keys | selectattr('origins', 'eq', staged_key.origins)
                if entity_key.defined_by == staged_key.defined_by and hubsat.get_key_reference(staged_key, entity_key, names).is_proved %}
                {% do entities.update({entity_key.entity.unique_id: entity_key.entity}) %}
            {% endfor %}
        {% endfor %}
        {% for entity in entities.values() if entities | length == 1 %}
            {% for staged_key in staged_keys %}
                {% do merged_keys.append(dict(staged_key, entity=entity)) %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {% do return(merged_keys) %}
{% endmacro %}


{# Returns the key references that a model declares, as (hub or link, table, the table's columns that contain its key). #}
{% macro get_declared_references(node) %}
    {% set declared, references = hubsat.get_declaration(node), [] %}
    {% if hubsat.is_hub_or_link(declared.get('kind')) %}
        {% do references.append((node, node, hubsat.get_identifying_names(node))) %}
        {% for name, hub in hubsat.get_declared_hubs(node).items() %}
            {% do references.append((hub, node, [name])) %}
        {% endfor %}
    {% elif declared.get('driver') and hubsat.find_link_node(node) %}
        {% do references.append((hubsat.find_link_node(node), node, hubsat.get_key_names(node))) %}
    {% elif declared.get('kind') == 'key_lookup' %}
        {% for lookup in hubsat.get_key_lookups(node) %}
            {% do references.append((lookup.node, node, lookup.names)) %}
        {% endfor %}
    {% elif hubsat.is_mart(node) and hubsat.has_only_macro_call(node) %}
        {% do return(hubsat.get_mart_references(node)) %}
    {% endif %}
    {% do return(references) %}
{% endmacro %}


{% macro is_mart(node) %}
    {% do return(node.depends_on.macros | select('in', ['macro.hubsat.pit', 'macro.hubsat.dimension']) | list != []) %}
{% endmacro %}


{# Returns the references of a PIT or dimension, which joins each satellite by its whole key or, to a hub, by its whole driving key. #}
{% macro get_mart_references(node) %}
    {% set entities, satellites, references = [], [], [] %}
    {% for parent in hubsat.get_parent_nodes(node) if hubsat.is_loader(parent) %}
        {% do (entities if hubsat.is_hub_or_link(hubsat.get_declaration(parent).kind) else satellites).append(parent) %}
    {% endfor %}
    {% for entity in entities if entities | length == 1 %}
        {% for satellite in satellites %}
            {% set driving_key = hubsat.get_declaration(satellite).get('driver') if hubsat.get_declaration(entity).kind == 'hub' %}
            {% do references.append((entity, satellite, hubsat.get_lowercase_names(driving_key) or hubsat.get_key_names(satellite))) %}
        {% endfor %}
    {% endfor %}
    {% do return(references) %}
{% endmacro %}


{# Returns the keys of hubs and links among the columns `names` of one input. Each reference has
   entity     the hub or link
   names      the columns that hold its key
   surrogate  'hash' or 'sequence', if that is one such column
   layout     for natural columns of a hub: each part of its key, as {'column': name} or {'constant': SQL}
   origins    those of the key's parts
   is_proved  false if the input and the entity take different rows of their root, where one value may mean two things #}
{% macro find_key_references(input, names) %}
    {% set surrogate_names, natural_names = [], {} %}
    {% for name, staged_name in zip(names, hubsat.rename_columns(names, input.renames)) %}
        {% set lineage = hubsat.trace_column(input.node, staged_name) %}
        {% do surrogate_names.append([name]) if lineage.surrogate else natural_names.setdefault(lineage.origin, name) %}
    {% endfor %}

    {% set references = [] %}
    {% for key_names in surrogate_names + ([names] if names and names not in surrogate_names else []) %}
        {% do references.extend(hubsat.match_entity_keys(input, key_names)) %}
    {% endfor %}
    {% for entity_key in hubsat.get_entity_keys() if entity_key.origins | select('in', natural_names) | list
        and hubsat.get_declaration(entity_key.entity).kind == 'hub' %}
        {% set layout = [] %}
        {% for part in entity_key.parts if part.constant or part.origin in natural_names %}
            {% do layout.append({'constant': part.constant} if part.constant else {'column': natural_names[part.origin]}) %}
        {% endfor %}
        {% set key_names = layout | selectattr('column') | map(attribute='column') | list %}
        {% if key_names and layout | length == entity_key.parts | length %}
            {% do references.append(dict(hubsat.get_key_reference(input, entity_key, key_names), layout=layout)) %}
        {% endif %}
    {% endfor %}
    {% do return(references) %}
{% endmacro %}


{# Returns references by one surrogate key, or by all columns of a link's natural key. Where several entities have keys with the same
   origins, those that are loaded from this very key take precedence. #}
{% macro match_entity_keys(input, names) %}
    {% set staged_key, matches, references = hubsat.get_staged_key(input, names), [], [] %}
    {% for entity_key in hubsat.get_entity_keys() | selectattr('origins', 'eq', staged_key.origins) %}
        {% if staged_key.surrogate == 'sequence' and staged_key.defined_by %}
            {% do matches.append(entity_key) if entity_key.entity.unique_id == staged_key.defined_by %}
        {% elif staged_key.surrogate %}
            {% do matches.append(entity_key) if hubsat.has_same_key_definition(staged_key, entity_key) %}
        {% elif hubsat.get_declaration(entity_key.entity).kind != 'hub' and not entity_key.surrogate %}
            {% do matches.append(entity_key) %}
        {% endif %}
    {% endfor %}
    {% for entity_key in matches | selectattr('defined_by', 'eq', staged_key.defined_by) | list or matches %}
        {% do references.append(dict(hubsat.get_key_reference(input, entity_key, names), surrogate=staged_key.surrogate)) %}
    {% endfor %}
    {% do return(references) %}
{% endmacro %}


{% macro has_same_key_definition(left_key, right_key) %}
    {% for left, right in zip(left_key.parts, right_key.parts) %}
        {% if hubsat.get_normalization(left) != hubsat.get_normalization(right) %}
            {% do return(false) %}
        {% endif %}
    {% endfor %}
    {% do return(left_key.surrogate == right_key.surrogate) %}
{% endmacro %}


{% macro get_key_reference(input, entity_key, names) %}
    {% set is_subset = not input.filters | reject('in', entity_key.filters) | list %}
    {% set is_superset = not entity_key.filters | reject('in', input.filters) | list %}
    {% do return({'entity': entity_key.entity, 'names': names, 'origins': entity_key.origins, 'is_proved': is_subset or is_superset}) %}
{% endmacro %}


{# Returns the references of a table's columns in all of its inputs, one for each entity and columns. Columns that are proved to hold one
   entity's key have no unproved reference to another. #}
{% macro find_table_references(node, names) %}
    {% set references, unique_references = [], {} %}
    {% for input in hubsat.get_table_inputs(node) %}
        {% do references.extend(hubsat.find_key_references(input, names)) %}
    {% endfor %}
    {% set proved_names = references | selectattr('is_proved') | map(attribute='names') | list %}
    {% for reference in references if reference.is_proved or reference.names not in proved_names %}
        {% do unique_references.setdefault([reference.entity.unique_id, reference.names, reference.layout] | string, reference) %}
    {% endfor %}
    {% do return(unique_references.values() | list) %}
{% endmacro %}
