{# Returns the arguments `keep` and `include` of erase, validated against the project and its tables. #}
{% macro resolve_decisions(hub, keep, include) %}
    {% set decisions = {'keep': hubsat.convert_to_list(keep) | sort, 'include': include} %}
    {% for name in decisions.keep if name not in hubsat.list_nodes(['snapshot']) | map(attribute='name') %}
        {% do hubsat.get_model_node(name) %}
    {% endfor %}
    {% for name, item in include.items() %}
        {% do hubsat.validate_included_item(hubsat.get_loader_node(name), item if item is mapping else {'columns': item}, decisions.keep) %}
    {% endfor %}
    {% for name, item in include.items() %}
        {% set node = hubsat.get_loader_node(name) %}
        {% set scope = hubsat.resolve_psa_scope(hub, node, decisions, hubsat.fetch_psa_names(node))
            if hubsat.get_declaration(node).kind == 'psa' else hubsat.resolve_table_scope(hub, node) %}
        {% do hubsat.validate_included_matchers(hub, scope, item) %}
    {% endfor %}
    {% do return(decisions) %}
{% endmacro %}


{% macro validate_included_item(node, item, keep) %}
    {% set kind = hubsat.get_declaration(node).kind %}
    {% do hubsat.validate_argument_item('the include of ' ~ node.name, item,
        dict({'columns': 'names!', 'holds': 'text'}, **({'where': 'sql'} if kind == 'psa' else {}))) %}
    {% if kind in ['hub', 'link'] %}
        {% do hubsat.raise_error('wrong_model_type',
            'include cannot name ' ~ node.name ~ ': other tables reference the rows of a hub or link. Remove it from include.') %}
    {% elif node.name in keep %}
        {% do hubsat.raise_error('conflicting_arguments', node.name ~ ' is in both keep and include. Remove it from one of the two.') %}
    {% elif item.get('holds') not in [none, 'sequence', 'business_key'] %}
        {% do hubsat.raise_error('erasure_include_mismatch', "holds is '" ~ item.holds ~ "'. Give sequence or business_key.") %}
    {% endif %}
    {% set columns = (hubsat.fetch_node_columns(node) or [])[:] %}
    {% for parent in hubsat.get_parent_entities(node) if columns and hubsat.get_declaration(parent.node).kind != 'hub' %}
        {% do columns.extend(hubsat.fetch_node_columns(parent.node) or []) %}
    {% endfor %}
    {% for name in hubsat.convert_to_list(item.columns) if not hubsat.is_constant_sql(name) %}
        {% do hubsat.resolve_column(columns or none, name, 'include', node.name) %}
    {% endfor %}
{% endmacro %}
