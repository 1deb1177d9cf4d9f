{# dbt run-operation hubsat.end_date --args '{model: name}': updates a satellite's stored end dates. #}
{% macro end_date(model=none) %}
    {% do hubsat.validate_platform() %}
    {% do hubsat.validate_arguments('--args', {'model': model}, {'model': 'name!'}, kwargs) %}
    {% set node = hubsat.get_model_node(model) %}
    {% set declared, relation = hubsat.get_declaration(node), adapter.get_relation(node.database, node.schema, node.alias) %}
    {% set columns = hubsat.fetch_columns(relation.render(), in_transaction=false) if relation else [] %}
    {% if not declared.get('end_dates') %}
        {% do hubsat.raise_error('end_dates_disabled', model ~ ' does not store end dates. Give its satellite end_dates=true.') %}
    {% elif not hubsat.find_system_column(columns, 'valid_to') %}
        {% do hubsat.raise_error('end_dates_not_loaded', model ~ ' has not been loaded with end dates yet. Run the model first.') %}
    {% endif %}

    {% set table = hubsat.resolve_satellite_with_link(relation, node, columns) %}
    {% do hubsat.execute_statements(hubsat.get_primitive('get_begin_load_statements')(relation.render())) %}
    {% do hubsat.update_end_dates(table) %}
    {% set updated_count = hubsat.fetch_row_count(relation, table.dv.updated_by ~ ' = ' ~ hubsat.get_load_id()) %}
    {% do adapter.commit() %}
    {% do log('hubsat: set the end dates of ' ~ updated_count ~ ' rows in ' ~ model ~ '.', info=true) %}
{% endmacro %}
