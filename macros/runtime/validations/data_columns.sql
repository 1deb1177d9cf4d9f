{# Returns those of `columns` that hold the source system's data: not system columns, not derived from other columns, and not read
   by a time, order or delete argument of a stage. `node` is the loader's source. #}
{% macro get_data_columns(node, columns) %}
    {% set declared, data_columns = hubsat.get_declaration(node), [] %}
    {% set argument_sql = hubsat.convert_to_list(declared.get('order_by'))[:] %}
    {% for argument in ['load_ts', 'valid_from', 'valid_to', 'snapshot', 'deleted', 'deleted_at'] if declared.get(argument) is string %}
        {% do argument_sql.append(declared[argument]) %}
    {% endfor %}
    {% set derived = hubsat.index_by_lowercase_name(declared.get('columns')) %}
    {% for name, expression in derived.items() %}
        {% do argument_sql.append(expression) if hubsat.has_identifier(argument_sql | join(' '), name) %}
    {% endfor %}
    {% for column in hubsat.exclude_system_columns(columns) if not hubsat.has_identifier(argument_sql | join(' '), column.name)
        and hubsat.has_identifier(derived.get(column.name | lower, column.name), column.name) %}
        {% do data_columns.append(column) %}
    {% endfor %}
    {% set result = namespace(columns=data_columns) %}
    {% for ancestor in (hubsat.find_upstream_declarations(node) if node else []) if hubsat.get_declaration(ancestor).kind == 'stage' %}
        {% set result.columns = hubsat.get_data_columns(ancestor, result.columns) %}
    {% endfor %}
    {% do return(result.columns) %}
{% endmacro %}


{# Returns the columns of a loader's source, even an ephemeral stage. If dbt cannot list them, returns those that the table reads. #}
{% macro get_source_columns(source) %}
    {% do return(source.columns or hubsat.fetch_node_columns(source.node) or hubsat.deduplicate_columns(source.reads.values())) %}
{% endmacro %}
