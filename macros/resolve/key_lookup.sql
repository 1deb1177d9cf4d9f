{# Resolves the arguments of key_lookup into the spec that hubsat.get_key_lookup_sql() renders. #}
{% macro resolve_key_lookup(source, tables) %}
    {% do hubsat.validate_not_unit_test('key_lookup()') %}
    {% set node = hubsat.find_relation_node(source) %}
    {% set source_type, source_columns = hubsat.get_source_type(node), hubsat.fetch_required_columns(node) %}
    {% set lookups, sequence_columns, source_key_columns = [], [], [] %}
    {% for item in hubsat.convert_to_list(tables) %}
        {% set item = hubsat.validate_argument_item('an item of tables', item, {'table': 'relation!', 'columns': 'name_pairs'}) %}
        {% set table, stored_columns = hubsat.find_relation_node(item.table), hubsat.fetch_input_columns(item.table) %}
        {% set declared = hubsat.get_declaration(table) %}
        {% if not declared.get('sequence') %}
            {% set message %}tables lists {{ table.name }}, which has no sequence key. Pass hubs and links with sequence=<name>.{% endset %}
            {% do hubsat.raise_error('wrong_model_type', message) %}
        {% endif %}
        {% set names = hubsat.convert_to_list(declared.business_key) if declared.kind == 'hub'
            else hubsat.get_link_key_names(table, table.name).hubs + hubsat.convert_to_list(declared.child_key) %}
        {% set renames, choices = {}, names + [declared.sequence] %}
        {% for stored_name, local_name in hubsat.get_name_pairs(item.get('columns')) %}
            {% if stored_name | lower not in choices | map('lower') %}
                {% set suggestion = hubsat.get_name_suggestion(stored_name, choices) %}
                {% set message %}
                    columns renames '{{ stored_name }}', which is not a key of {{ table.name }}. {{ suggestion }}
                {% endset %}
                {% do hubsat.raise_error('unknown_column', message) %}
            {% endif %}
            {% do renames.update({stored_name | lower: local_name}) %}
        {% endfor %}

        {% set lookup = {'name': table.name, 'relation': item.table, 'foreign_key': [], 'referenced_key': [],
            'is_link': declared.kind == 'link'} %}
        {% for name in names %}
            {% set stored_column = dict(hubsat.resolve_column(stored_columns, name, 'its key', table.name, table),
                surrogate=hubsat.get_column_surrogate_type(table, name)) %}
            {% set source_column = hubsat.resolve_column(source_columns + sequence_columns if source_columns else none,
                renames.get(name | lower, name), 'the key of ' ~ table.name, node.name ~ ', with the keys looked up before,', node) %}
            {% do lookup.referenced_key.append(stored_column) %}
            {% do lookup.foreign_key.append(source_column) %}
            {% do source_key_columns.append(source_column)
                if not hubsat.find_column(source_key_columns + sequence_columns, source_column.name) %}
        {% endfor %}
        {% set key = hubsat.make_generated_column(renames.get(declared.sequence | lower, declared.sequence), 'bigint') %}
        {% if hubsat.find_column((source_columns or []) + sequence_columns, key.name) %}
            {% set message %}
                The column name '{{ key.name }}' from {{ table.name }} is already in use.
                Rename it with {'table': ref(...), 'columns': {'{{ declared.sequence }}': '<new name>'}}.
            {% endset %}
            {% do hubsat.raise_error('duplicate_column', message) %}
        {% endif %}
        {% do sequence_columns.append(key) %}
        {% do lookups.append(dict(lookup, key=key, normalization=declared.normalization,
            sequence=hubsat.make_generated_column(declared.sequence))) %}
    {% endfor %}
    {% do return({'name': model.name, 'source': source, 'source_type': source_type, 'lookups': lookups,
        'columns': source_columns or hubsat.get_source_type_columns(source_type) + source_key_columns,
        'dv': hubsat.get_system_columns(source_columns or [])}) %}
{% endmacro %}
