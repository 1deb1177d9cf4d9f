{# The relationships between the tables of the vault. Loaders do not name their hubs, so keys are matched by name. #}

{# Returns the models that call a hubsat loader, sorted by name. #}
{% macro list_loader_nodes() %}
    {% set nodes = [] %}
    {% for node in hubsat.list_declaring_nodes() if hubsat.is_loader(node) %}
        {% do nodes.append(node) %}
    {% endfor %}
    {% do return(nodes) %}
{% endmacro %}


{% macro list_declaring_nodes() %}
    {% do return(hubsat.list_nodes(['model']) | selectattr('config.meta.hubsat', 'defined') | sort(attribute='name')) %}
{% endmacro %}


{# Returns the lowercase column names of a table's key. #}
{% macro get_key_names(node) %}
    {% set declared = hubsat.get_declaration(node) %}
    {% do return(hubsat.get_lowercase_names(declared.key or declared.sequence)) %}
{% endmacro %}


{# Returns {key name: hub node} for a link whose `hubs` is a dict. A declaration contains no refs, so they are matched by position. #}
{% macro get_declared_hubs(node) %}
    {% set names, hubs = hubsat.get_declaration(node).hubs, [] %}
    {% for parent in (hubsat.get_ref_nodes(node) if names is mapping else [])
        if hubsat.is_insert_once(hubsat.get_declaration(parent).get('kind')) %}
        {% do hubs.append(parent) %}
    {% endfor %}
    {% do return(dict(zip(names | map('lower'), hubs)) if names is mapping and names | length == hubs | length else {}) %}
{% endmacro %}


{# Returns the key index: a `node` and `names` entry for each name of a hub's or link's key, in its own table, in its sources and in links.
   The entries are indexed by the first of `names`. #}
{% macro get_key_index() %}
    {% set cache = hubsat.get_cache('key index') %}
    {% do return(cache.all if 'all' in cache else cache.setdefault('all', hubsat.build_key_index())) %}
{% endmacro %}


{% macro build_key_index() %}
    {% set key_index = {} %}
    {% for node in hubsat.list_loader_nodes() if hubsat.is_hub_or_link(hubsat.get_declaration(node).kind) %}
        {% set entries = [{'node': node, 'names': hubsat.get_key_names(node)}] %}
        {% for item in hubsat.convert_to_list(hubsat.get_declaration(node).source) if item and item.columns %}
            {% set renames, names = hubsat.index_by_lowercase_name(item.columns), [] %}
            {% for name in entries[0].names %}
                {% do names.append(renames.get(name, name) | lower) %}
            {% endfor %}
            {% do entries.append({'node': node, 'names': names}) %}
        {% endfor %}
        {% for name, hub in hubsat.get_declared_hubs(node).items() %}
            {% do entries.append({'node': hub, 'names': [name]}) %}
        {% endfor %}
        {% for entry in entries if entry.names and entry not in key_index.setdefault(entry.names[0], []) %}
            {% do key_index[entry.names[0]].append(entry) %}
        {% endfor %}
    {% endfor %}
    {% do return(key_index) %}
{% endmacro %}


{# Returns the key index entries of the hubs and links whose keys are among the columns `names` of `node`. A natural key such as `id`, or a
   name that several entries have, matches only between tables with a common ancestor. #}
{% macro find_key_owners(node, names) %}
    {% set names, declared_hubs, owners = names | map('lower') | list, hubsat.get_declared_hubs(node), [] %}
    {% for name in names %}
        {% set entries, related_entries = [], [] %}
        {% for entry in hubsat.get_key_index().get(name, [])
            if entry.node.unique_id != node.unique_id and not entry.names | reject('in', names) | list %}
            {% do entries.append(entry) %}
            {% do related_entries.append(entry)
                if hubsat.get_ancestor_ids(entry.node) | select('in', hubsat.get_ancestor_ids(node)) | first %}
        {% endfor %}
        {% do owners.extend([{'node': declared_hubs[name], 'names': [name]}] if name in declared_hubs
            else related_entries or (entries if entries | length == 1 and hubsat.get_column_surrogate_type(node, name) else [])) %}
    {% endfor %}
    {% do return(owners) %}
{% endmacro %}


{# Returns the hubs of a link, or the hub or link of a satellite, as key index entries. #}
{% macro get_parent_entities(node) %}
    {% set declared, link = hubsat.get_declaration(node), hubsat.find_link_node(node) %}
    {% if link %}
        {% do return([{'node': link, 'names': hubsat.get_key_names(node)}]) %}
    {% elif declared.kind in ['hub', 'psa'] %}
        {% do return([]) %}
    {% endif %}
    {% do return(hubsat.find_key_owners(node, hubsat.get_names(declared.hubs) if declared.hubs else hubsat.get_key_names(node))) %}
{% endmacro %}


{# Returns the unique_id of every ancestor of `node`, as the keys of a dict. #}
{% macro get_ancestor_ids(node) %}
    {% set cache = hubsat.get_cache('ancestors') %}
    {% if node.unique_id not in cache %}
        {% set ancestor_ids = {} %}
        {% for parent in hubsat.get_parent_nodes(node) %}
            {% do ancestor_ids.update(hubsat.get_ancestor_ids(parent), **{parent.unique_id: true}) %}
        {% endfor %}
        {% do cache.update({node.unique_id: ancestor_ids}) %}
    {% endif %}
    {% do return(cache[node.unique_id]) %}
{% endmacro %}


{% macro has_hash_key(node) %}
    {% do return(hubsat.get_key_names(node) | length == 1
        and hubsat.get_column_surrogate_type(node, hubsat.get_key_names(node)[0]) == 'hash') %}
{% endmacro %}


{# Returns the normalization of a hub's business key: `case_sensitive` and `trim`. #}
{% macro get_key_normalization(hub) %}
    {% set key_definition = hubsat.get_hash_key_definition(hub, hubsat.get_key_names(hub)[0]) if hubsat.has_hash_key(hub) %}
    {% do return(hubsat.get_normalization(key_definition[-1] if key_definition else hubsat.get_declaration(hub).normalization)) %}
{% endmacro %}


{% macro resolve_business_key(hub) %}
    {% set declared = hubsat.get_declaration(hub) %}
    {% do return(hubsat.resolve_key_columns(hub, hubsat.fetch_node_columns(hub), declared.business_key or declared.key, 'its key')) %}
{% endmacro %}
