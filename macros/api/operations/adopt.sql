{# dbt run-operation hubsat.adopt --args '{model: name}': converts an unmanaged table into one that hubsat loads. #}
{% macro adopt(model=none, columns={}, deleted=none, apply=false) %}
    {% do hubsat.validate_platform() %}
    {% do hubsat.validate_arguments('--args', {'model': model, 'columns': columns, 'deleted': deleted, 'apply': apply},
        {'model': 'models', 'columns': 'dict', 'deleted': 'sql', 'apply': 'boolean'}, kwargs) %}
    {% do hubsat.validate_argument_item('columns', columns, dict.fromkeys(['dv_load_ts', 'dv_valid_from', 'dv_record_source'], 'name')) %}
    {% set tables = [] if model else hubsat.list_all_stored_tables() %}
    {% for name in hubsat.convert_to_list(model) | unique %}
        {% do tables.extend(hubsat.list_stored_tables(hubsat.get_loader_node(name))
            or hubsat.raise_error('relation_not_found', 'The table ' ~ hubsat.get_node_relation(hubsat.get_model_node(name))
                ~ ' does not exist. Give the model the schema and alias of the table to adopt.')) %}
    {% endfor %}
    {% do hubsat.end_operation(apply) if hubsat.adopt_tables(tables, columns, deleted, apply) %}
{% endmacro %}
