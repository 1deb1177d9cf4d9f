{# Adds `link` and the driving key (`driver`) to `table`. If the source has deletes, adds the link's other keys, which a deleted row may
   omit, as `secondary_keys`. #}
{% macro add_driving_key(table, relation, names) %}
    {% set node, source = hubsat.find_relation_node(relation), table.sources[0] %}
    {% if hubsat.get_run_mode() == 'unit_test' %}
        {% set link = {'relation': relation, 'name': relation.identifier, 'key': table.key, 'hubs': [], 'child_key': []} %}
        {% for name in hubsat.convert_to_list(names) %}
            {% do link.hubs.append(dict(hubsat.make_generated_column(name), surrogate='hash')) %}
        {% endfor %}
    {% else %}
        {% set link = hubsat.resolve_link(relation, node) %}
    {% endif %}
    {% do hubsat.validate_link_key(table.key, link) %}
    {% do table.update(link=link) %}
    {% for column in hubsat.resolve_driving_key(link, names, table.dv) %}
        {% set staged_column = hubsat.resolve_table_column([source], none, column.link_column.name, 'driver') %}
        {% do source.reads.update({column.name: source.reads[staged_column.name]}) %}
        {% do table.driver.append(dict(column, key_definitions=staged_column.key_definitions)) %}
    {% endfor %}
    {# An inferred delete has no staged row, so the hub keys that an effectivity satellite stores come from the link. #}
    {% set extra_and_stored_names = hubsat.convert_to_list(table.declared.extra)
        + (table.stored_columns or []) | map(attribute='name') | list %}
    {% for column in link.hubs if table.kind == 'effectivity_satellite' and column.name | lower in extra_and_stored_names | map('lower') %}
        {% do table.link_key_columns.append(column) %}
    {% endfor %}
    {% for column in link.hubs + link.child_key
        if table.source_type.deletes and column not in table.driver | map(attribute='link_column') %}
        {% do table.secondary_keys.append(hubsat.resolve_table_column([source], none, column.name, 'the keys of ' ~ link.name)) %}
    {% endfor %}
{% endmacro %}
