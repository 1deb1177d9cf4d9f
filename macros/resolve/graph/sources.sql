{# Returns a loader's sources. Each has the keys of describe_source, its `number`, the `suffix` of its CTEs and its `renames`.
   The table's columns fill `reads`, {column name: source column}, and `parts`, {hash key name: parts}. #}
{% macro resolve_sources(source) %}
    {% set sources, cache = [], hubsat.get_cache('sources') %}
    {% for item in hubsat.convert_to_list(source) %}
        {% set item = {'source': item} if hubsat.is_relation(item)
            else hubsat.validate_argument_item('an item of source', item, {'source': 'relation!', 'columns': 'dict'}) %}
        {% set renames, cache_key = item.get('columns') or {}, (model.resource_type, model.package_name, item.source.render()) %}
        {% do hubsat.validate_arguments('the columns of a source', renames, dict.fromkeys(renames, 'name!')) if renames %}
        {% set description = cache.get(cache_key) or hubsat.describe_source(item.source) %}
        {% do cache.update({cache_key: description}) if description.columns and description.node %}
        {% do sources.append(dict(description, number=loop.index, suffix='_' ~ loop.index if loop.length > 1 else '',
            renames=hubsat.index_by_lowercase_name(renames), reads={}, parts={})) %}
    {% endfor %}
    {% do return(sources) %}
{% endmacro %}


{# Returns what every loader needs to know of the source `relation`: its `node`, `name`, `columns` and `source_type`, and
   rows       the SQL that a query can select from before the load
   stored_as  see get_node_storage
   key_parts  see find_visible_key_parts #}
{% macro describe_source(relation) %}
    {% set node, mode, columns = hubsat.find_relation_node(relation), hubsat.get_run_mode(), hubsat.fetch_input_columns(relation) %}
    {% do return({
        'relation': relation,
        'rows': relation.render(),
        'node': node,
        'name': node.name if node else relation.identifier,
        'columns': columns,
        'source_type': hubsat.get_versioned_source_type() if mode == 'unit_test' else hubsat.get_source_type(node),
        'stored_as': hubsat.get_node_storage(node) if mode == 'load' and not hubsat.is_sample(),
        'key_parts': hubsat.find_visible_key_parts(node, columns),
    }) %}
{% endmacro %}


{# Returns 'table' for a table, 'stage' for a stage that is a view over a table, or none for a node whose read cost is unknown. #}
{% macro get_node_storage(node) %}
    {% set relation, parent = hubsat.find_built_relation(node),
        hubsat.get_source_node(node) if hubsat.get_declaration(node).get('kind') == 'stage' %}
    {% set source_relation = hubsat.find_built_relation(parent) if relation and parent %}
    {% if relation and relation.is_table %}
        {% do return('table') %}
    {% endif %}
    {% do return('stage' if source_relation and source_relation.is_table else none) %}
{% endmacro %}


{% macro get_source_items(node) %}
    {% do return(hubsat.find_source_items(node) or hubsat.raise_error('ambiguous_source_refs',
        'Cannot match the ref() calls of ' ~ node.name ~ ' to its sources. Write one ref() in each item of its source argument.')) %}
{% endmacro %}


{# Returns the items of a loader's source argument, each with its `node`. A declaration contains no refs, so they are matched by position.
   Empty if the model also has other refs. #}
{% macro find_source_items(node) %}
    {% set declared, nodes, items = hubsat.get_declaration(node), [], [] %}
    {% for parent in hubsat.get_ref_nodes(node) if not hubsat.is_insert_once(hubsat.get_declaration(parent).get('kind')) %}
        {% do nodes.append(parent) %}
    {% endfor %}
    {% set declared_items = hubsat.convert_to_list(declared.source) or [none] %}
    {% if declared.kind == 'psa' %}
        {% set nodes = [hubsat.get_source_node(node)] %}
    {% elif nodes | unique(attribute='unique_id') | list | length == 1 %}
        {% set nodes = nodes[:1] * declared_items | length %}
    {% endif %}
    {% for item, parent in zip(declared_items, nodes) if nodes | length == declared_items | length %}
        {% do items.append(dict(item or {}, node=parent)) %}
    {% endfor %}
    {% do return(items) %}
{% endmacro %}


{# Returns the source node of a stage, a psa_join or a key_lookup. A declaration contains no refs, so if a join reads only PSAs, the columns
   identify its source: it has those of the first `on`, and none that a lookup adds. #}
{% macro get_source_node(node) %}
    {% set declared, candidates = hubsat.get_declaration(node), [] %}
    {% set parents = hubsat.get_parent_nodes(node) %}
    {% set lookup_kinds = {'psa_join': ['psa'], 'key_lookup': ['hub', 'link']}.get(declared.kind, []) %}
    {% for parent in parents if hubsat.get_declaration(parent).get('kind') not in lookup_kinds %}
        {% do return(parent) %}
    {% endfor %}
    {% for parent in parents if declared.kind == 'psa_join' %}
        {% set columns, match_flags = hubsat.fetch_node_columns(parent) or [], [] %}
        {% for lookup in hubsat.convert_to_list(declared.lookups) %}
            {% for local_name, psa_name in (hubsat.get_name_pairs(lookup.on) if loop.first else []) %}
                {% do match_flags.append(hubsat.find_column(columns, local_name) is not none) %}
            {% endfor %}
            {% for local_name, psa_name in hubsat.get_name_pairs(lookup.columns) %}
                {% do match_flags.append(hubsat.find_column(columns, local_name) is none) %}
            {% endfor %}
        {% endfor %}
        {% do candidates.append(parent) if false not in match_flags %}
    {% endfor %}
    {% do return((candidates + parents + [none]) | first) %}
{% endmacro %}
