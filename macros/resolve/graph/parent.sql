{# Returns the spec of the hub or link of a PIT, bridge or dimension, from its declaration: its `key`, and as `business_columns` its
   business key, or its hub keys and child keys. #}
{% macro resolve_parent(macro_name, relation) %}
    {% do hubsat.validate_not_unit_test(macro_name) %}
    {% set node = hubsat.find_relation_node(relation) %}
    {% set declared, columns = hubsat.get_declaration(node), hubsat.fetch_input_columns(relation) %}
    {% if not hubsat.is_hub_or_link(declared.get('kind')) %}
        {% set message %}
            {{ macro_name }} got hub={{ node.name if node else relation.identifier }}, which is not a hub or link.
            Pass the ref() of a hub or link.
        {% endset %}
        {% do hubsat.raise_error('wrong_model_type', message) %}
    {% endif %}
    {% set key, business_columns = hubsat.resolve_key_columns(node, columns, declared.key or declared.sequence, 'its key'), [] %}
    {% for role in ['business_key', 'hubs', 'child_key'] %}
        {% do business_columns.extend(hubsat.exclude_columns(hubsat.resolve_key_columns(node, columns, declared.get(role), role),
            key + business_columns)) %}
    {% endfor %}
    {% do return({'name': node.name, 'node': node, 'relation': relation, 'key': key, 'business_columns': business_columns,
        'normalization': declared.normalization}) %}
{% endmacro %}


{% macro resolve_key_columns(node, columns, names, argument) %}
    {% set key_columns = [] %}
    {% for name in hubsat.get_names(names) if not hubsat.is_system_column('hub', name, argument) %}
        {% do key_columns.append(dict(hubsat.resolve_column(columns, name, argument, node.name, node),
            surrogate=hubsat.get_column_surrogate_type(node, name), recipe=hubsat.get_hash_key_definition(node, name))) %}
    {% endfor %}
    {% do return(key_columns) %}
{% endmacro %}


{# Returns the spec of a satellite of `parent`. `parent_key` has its columns that reference `parent`: its key or its driving key.
   `names` are the names of those columns, if they differ from the parent's. #}
{% macro resolve_child_satellite(parent, relation, names=none) %}
    {% set node = hubsat.find_relation_node(relation) %}
    {% set declared, name = hubsat.get_declaration(node), node.name if node else relation.identifier %}
    {% if not declared.get('kind', '').endswith('satellite') %}
        {% set message %}
            {{ name }} is listed as a satellite of {{ parent.name }}, but calls no satellite macro. Pass the ref() of a satellite.
        {% endset %}
        {% do hubsat.raise_error('wrong_model_type', message) %}
    {% endif %}
    {% set resolver = hubsat.resolve_satellite_with_link if declared.kind == 'satellite' else hubsat.resolve_satellite %}
    {% set table = resolver(relation, node, hubsat.fetch_input_columns(relation)) %}
    {% set expected_names = hubsat.convert_to_list(names) or parent.key | map(attribute='name') | list %}
    {% for columns in [table.key, table.driver | map(attribute='link_column') | list] if columns | length == expected_names | length %}
        {% set lookup_key = hubsat.find_columns(columns, expected_names) %}
        {% if lookup_key %}
            {% do hubsat.validate_parent_key(parent, lookup_key, name, declared.normalization if loop.first, node) %}
            {% do return(dict(table, name=name, parent_key=lookup_key, is_partition_key=not (table.driver and loop.first))) %}
        {% endif %}
    {% endfor %}
    {% set message %}
        {{ name }} is listed as a satellite of {{ parent.name }},
        but its key is {{ table.key | map(attribute='name') | join(', ') }}, not {{ expected_names | join(', ') }}.
        {{ 'Traverse the link with a bridge(), or pass the link to its pit().' if declared.driver
            else "If that is the same key under another name, pass {'satellite': ref(...), 'key': <its name>}." }}
    {% endset %}
    {% do hubsat.raise_error('parent_key_mismatch', message) %}
{% endmacro %}


{# Raises an error if `columns` cannot join to `parent.key`. Keys of different surrogate types would silently match nothing, and natural
   keys with different normalization might match twice. A hash key with another name must have the same number of parts. #}
{% macro validate_parent_key(parent, columns, relation_name, normalization=none, node=none) %}
    {% set parent_surrogates, child_surrogates = parent.key | map(attribute='surrogate') | list,
        columns | map(attribute='surrogate') | list %}
    {% set parent_column, child_column = parent.key[0], columns[0] %}
    {% set child_definition = child_column.recipe or hubsat.get_hash_key_definition(node, child_column.name) %}
    {% if parent_surrogates | map('default', 'natural', true) | list != child_surrogates | map('default', 'natural', true) | list
        or (parent_column.name != child_column.name and parent_column.recipe and child_definition
        and parent_column.recipe | length != child_definition | length)
        or (normalization and parent_surrogates | reject | list and normalization != parent.normalization) %}
        {% set message %}
            Cannot join {{ columns | map(attribute='name') | join(', ') }} in {{ relation_name }}
            with {{ parent.key | map(attribute='name') | join(', ') }} in {{ parent.name }}.
            Both must be hash keys with the same number of parts, sequence keys, or natural keys with the same case_sensitive and trim.
        {% endset %}
        {% do hubsat.raise_error('incompatible_keys', message) %}
    {% endif %}
{% endmacro %}
