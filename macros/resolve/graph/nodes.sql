{# Returns the nodes that `node` depends on directly. #}
{% macro get_parent_nodes(node) %}
    {% set parents = [] %}
    {% for id in (node.depends_on or {}).nodes or [] %}
        {% do parents.append(graph.get('nodes', {}).get(id) or graph.get('sources', {}).get(id)) %}
    {% endfor %}
    {% do return(parents | select | list) %}
{% endmacro %}


{# Returns the node of each ref() of a model, in source order. #}
{% macro get_ref_nodes(node) %}
    {% set parents, ref_nodes = hubsat.get_parent_nodes(node) | rejectattr('resource_type', 'eq', 'source') | list, [] %}
    {% for name in (node.refs or []) | map(attribute='name') %}
        {% do ref_nodes.extend(parents | selectattr('name', 'eq', name)) %}
    {% endfor %}
    {% do return(ref_nodes) %}
{% endmacro %}


{# Returns the model that a generic test or an operation targets, or else the current model. #}
{% macro get_target_node() %}
    {% do return(graph.get('nodes', {}).get(model.get('attached_node')) or hubsat.get_cache('target node').get('node') or model) %}
{% endmacro %}


{# Returns the node of `relation`, a ref() or source() of this model. None in a unit test, which has no graph. #}
{% macro find_relation_node(relation) %}
    {% set matches = [] %}
    {% for node in hubsat.get_parent_nodes(model)
        + (hubsat.get_parent_nodes(hubsat.get_target_node()) if model.resource_type != 'model' else []) %}
        {% set name = node.get('alias') or node.get('identifier') %}
        {% set schemas = [node, node.get('defer_relation') or node] | map(attribute='schema') | list %}
        {% if relation.identifier in [name, '__dbt__cte__' ~ name, (node.get('defer_relation') or {}).get('alias')] %}
            {% do matches.insert(0 if relation.schema in schemas else matches | length, node) %}
        {% endif %}
    {% endfor %}
    {% do return(matches[0] if matches else none) %}
{% endmacro %}


{% macro get_node(id) %}{% do return(graph.nodes[id]) %}{% endmacro %}


{% macro list_nodes(types) %}
    {% do return((graph.nodes.values() | list + graph.sources.values() | list) | selectattr('resource_type', 'in', types) | list) %}
{% endmacro %}


{% macro get_model_node(name) %}
    {% for node in hubsat.list_nodes(['model']) if node.name == name %}
        {% do return(node) %}
    {% endfor %}
    {% set message %}
        No model is named '{{ name }}'. {{ hubsat.get_name_suggestion(name, hubsat.list_declaring_nodes() | map(attribute='name') | list) }}
    {% endset %}
    {% do hubsat.raise_error('unknown_model', message) %}
{% endmacro %}


{# Returns the table or view that `node` has built, in this target or the deferred one, or none. dbt searches the whole schema for it. #}
{% macro find_built_relation(node) %}
    {% set cache = hubsat.get_cache('relations') %}
    {% for location in [node, node.get('defer_relation')]
        if location and node.unique_id not in cache and node.config.get('materialized') != 'ephemeral' %}
        {% set relation = adapter.get_relation(location.database, location.schema, location.get('alias') or location.identifier) %}
        {% do cache.update({node.unique_id: relation}) if relation %}
    {% endfor %}
    {% do return(cache.get(node.unique_id)) %}
{% endmacro %}


{# Returns the arguments of the stage or loader that `node` calls, with its `kind`. Empty for any other node. #}
{% macro get_declaration(node) %}
    {% do return((node.config.get('meta') or {}).get('hubsat', {}) if node else {}) %}
{% endmacro %}


{# Returns whether `node` is a view whose SQL is a single hubsat macro call. #}
{% macro is_plain_view(node) %}{% do return(node.config.materialized == 'view' and hubsat.has_only_macro_call(node)) %}{% endmacro %}


{% macro has_only_macro_call(node) %}
    {% set code = modules.re.sub('(?s)[{]#.*?#[}]|[{]%.*?%[}]|[{]{2}-?\\s*config\\(.*?\\)\\s*-?[}]{2}|(?m:^\\s*--[^\\n]*)', '',
        node.raw_code) %}
    {% do return(not modules.re.search('\\)\\s*[|~]|\\S\\s*[{]{2}', code)
        and modules.re.match('(?s)\\s*[{]{2}-?\\s*hubsat[.]\\w+\\(.*\\)\\s*-?[}]{2}\\s*$', code) is not none) %}
{% endmacro %}


{% macro is_loader(node) %}
    {% do return(hubsat.get_declaration(node).get('kind') not in [none, 'stage', 'psa_join', 'key_lookup', 'pit', 'bridge']) %}
{% endmacro %}


{% macro is_hub_or_link(kind) %}{% do return(kind in ['hub', 'link', 'transactional_link']) %}{% endmacro %}


{# Returns whether a table of this `kind` stores each key once. The other kinds store its changes. #}
{% macro is_insert_once(kind) %}
    {% do return(kind in ['hub', 'link', 'transactional_link', 'record_tracking_satellite']) %}
{% endmacro %}


{# Returns the nearest stages and loaders upstream of `node`, traversing plain models. #}
{% macro find_upstream_declarations(node, visited_ids=none) %}
    {% set visited_ids = {} if visited_ids is none else visited_ids %}
    {% set declaring_nodes = [] %}
    {% for parent in hubsat.get_parent_nodes(node) if parent.resource_type == 'model' and parent.unique_id not in visited_ids %}
        {% do visited_ids.update({parent.unique_id: true}) %}
        {% do declaring_nodes.extend([parent] if hubsat.get_declaration(parent)
            else hubsat.find_upstream_declarations(parent, visited_ids)) %}
    {% endfor %}
    {% do return(declaring_nodes) %}
{% endmacro %}


{# Returns the built relation of `node` or, during `dbt compile`, the relation that it will build. #}
{% macro get_node_relation(node) %}
    {% do return(hubsat.find_built_relation(node)
        or api.Relation.create(node.database, node.schema, node.get('alias') or node.identifier)) %}
{% endmacro %}


{# Returns a query for a hook. Prepends the CTEs of ephemeral inputs, which dbt injects into the model's SQL but not into a hook's. #}
{% macro render_hook_query(ctes, select, depends_on) %}
    {% set query = hubsat.render_query(ctes, select, depends_on) | trim %}
    {% set ephemeral_ctes = model.get('extra_ctes', []) | map(attribute='sql') | select | join(',') %}
    {% if not ephemeral_ctes %}
        {% do return(query) %}
    {% endif %}
    {% do return('with ' ~ ephemeral_ctes ~ (',' ~ query[4:] if query.startswith('with') else '\n' ~ query)) %}
{% endmacro %}


{# Returns whether the var hubsat_<name> lists this model. Its value is a model name, a list of them, true (all) or false (none). #}
{% macro is_model_listed(name) %}
    {% set value = hubsat.get_setting(name) %}
    {% if value is boolean or value in [none, []] %}
        {% do return(value == true) %}
    {% endif %}
    {% do hubsat.validate_model_names('hubsat_' ~ name, hubsat.convert_to_list(value)) %}
    {% do return(model.name in hubsat.convert_to_list(value)) %}
{% endmacro %}


{# The graph is empty at parse time and in a unit test, where nothing is written. #}
{% macro validate_model_names(var_name, listed_names) %}
    {% set model_names = graph.get('nodes', {}).values() | selectattr('resource_type', 'eq', 'model') | map(attribute='name') | list %}
    {% for name in listed_names if model_names and name not in model_names %}
        {% set message %}
            The var {{ var_name }} lists '{{ name }}', which is not a model. {{ hubsat.get_name_suggestion(name | string, model_names) }}
            Set it to a list of model names, to true for all models, or to [] for none.
        {% endset %}
        {% do hubsat.raise_error('unknown_model', message) %}
    {% endfor %}
{% endmacro %}
