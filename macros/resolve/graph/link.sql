{# Resolves the parent link and the driving key of a satellite. #}

{# Returns the `key`, `hubs` and `child_key` names that the link `node` declares. `name` identifies it in the error message. #}
{% macro get_link_key_names(node, name) %}
    {% set declared = hubsat.get_declaration(node) %}
    {% if declared.get('kind') not in ['link', 'transactional_link'] %}
        {% set message %}
            link={{ name }} does not call hubsat.link. Pass the ref() of the satellite's parent link.
        {% endset %}
        {% do hubsat.raise_error('wrong_model_type', message) %}
    {% endif %}
    {% do return({'key': hubsat.convert_to_list(declared.key or declared.sequence), 'hubs': hubsat.get_names(declared.hubs),
        'child_key': hubsat.convert_to_list(declared.child_key)}) %}
{% endmacro %}


{# Returns the spec of a link: its `relation`, and its `key`, `hubs` and `child_key` as columns. #}
{% macro resolve_link(relation, node) %}
    {% set link = {'relation': relation, 'name': node.name if node else relation.identifier,
        'normalization': hubsat.get_declaration(node).get('normalization'), 'virtual': hubsat.get_declaration(node).get('virtual')} %}
    {% set columns = hubsat.fetch_input_columns(relation, node) %}
    {% for role, names in hubsat.get_link_key_names(node, link.name).items() %}
        {% do link.update({role: hubsat.resolve_key_columns(node, columns, names, role)}) %}
    {% endfor %}
    {% do return(link) %}
{% endmacro %}


{# Returns the link node that the satellite `node` loads with, or none. #}
{% macro find_link_node(node) %}
    {% for parent in hubsat.get_parent_nodes(node)
        if hubsat.get_declaration(node).driver and hubsat.get_declaration(parent).get('kind') in ['link', 'transactional_link'] %}
        {% do return(parent) %}
    {% endfor %}
    {% do return(none) %}
{% endmacro %}


{# Returns the driving key as partition key columns. A natural column is hashed with the normalization of the link key, because the link
   stores the first value that it received, and 'a' and ' A' may be the same driving key. #}
{% macro resolve_driving_key(link, names, dv) %}
    {% set driving_key, key_columns = [], link.hubs + link.child_key %}
    {% for name in hubsat.convert_to_list(names) %}
        {% set column = hubsat.find_column(key_columns, name) %}
        {% if not column %}
            {% set message %}
                driver='{{ name }}' is not a hub key or child key of {{ link.name }}.
                {{ hubsat.get_name_suggestion(name, key_columns | map(attribute='name') | list) }}
            {% endset %}
            {% do hubsat.raise_error('unknown_column', message) %}
        {% endif %}
        {% if column.surrogate %}
            {% do driving_key.append(dict(column, link_column=column)) %}
        {% else %}
            {% set matching_parts = (link.key[0].recipe or []) | selectattr('column', 'in', [name, column.name]) | list %}
            {% set column_name = dv.part ~ '_' ~ loop.index %}
            {% do driving_key.append({
                'name': column_name, 'sql': column_name, 'surrogate': 'hash', 'link_column': column,
                'normalization': hubsat.get_normalization(matching_parts[0]) if matching_parts else link.normalization,
            }) %}
        {% endif %}
    {% endfor %}
    {% do return(driving_key) %}
{% endmacro %}


{% macro validate_link_key(key, link) %}
    {% set satellite_key, link_key = key | map(attribute='name') | join(', '), link.key | map(attribute='name') | join(', ') %}
    {% if satellite_key | lower != link_key | lower %}
        {% set message %}
            The satellite's key is '{{ satellite_key }}', but the key of {{ link.name }} is '{{ link_key }}'.
            Pass the satellite's parent link as link, and that link's key as key.
        {% endset %}
        {% do hubsat.raise_error('parent_key_mismatch', message) %}
    {% endif %}
{% endmacro %}
