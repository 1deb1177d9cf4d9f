{# The entry point of every public loader macro: declares the model, validates its arguments and returns its SQL.
   In a load, the SQL reads rows that the pre-hook materializes. In any other mode, and in a view, it is self-contained. #}
{% macro load_table(kind, arguments, argument_types, unknown) %}
    {% do hubsat.validate_platform() %}
    {% set declared = hubsat.declare_model(kind, arguments) %}
    {% set is_virtual, mode = declared.virtual == true, hubsat.get_run_mode() %}
    {% do hubsat.configure_loader(is_virtual) %}
    {% if not execute %}
        {% do return('') %}
    {% endif %}
    {% do hubsat.validate_loader_arguments(kind, arguments, argument_types, unknown) %}
    {% do hubsat.validate_config(is_virtual) if mode != 'unit_test' %}
    {% set is_stored, is_loading = not is_virtual and hubsat.is_incremental_load(mode), mode == 'load' and not is_virtual %}
    {% set table = hubsat.resolve_model_table(declared, arguments, this, is_stored, is_loading) %}
    {% set inserts_itself = not is_virtual and table.capabilities.quote in table.columns | map(attribute='name') | join
        and hubsat.needs_own_insert(table) %}
    {% if inserts_itself %}
        {% set sql = "-- dbt's insert cannot name a column with a quote in it, so the pre-hook inserts the rows.\nselect "
            ~ table.dv.load_id ~ ' from ' ~ this ~ ' where false' %}
    {% else %}
        {% set sql = hubsat.get_inserted_rows_sql(table) if is_loading else hubsat.format_query(hubsat.build_standalone_query(table)) %}
    {% endif %}
    {% do hubsat.get_cache('loads').update({model.unique_id: {'table': table, 'sql': sql, 'inserts_itself': inserts_itself}})
        if mode == 'load' %}
    {% do return(sql) %}
{% endmacro %}


{# Returns the query of the temporary table `inserted`. A stored column that is no longer loaded is NULL. #}
{% macro get_inserted_rows_sql(table) %}
    {% set names = hubsat.get_quoted_names(table.output_columns) %}
    {% set null_columns = [] %}
    {% for column in (table.stored_columns if table.stored and table.capabilities.inserts_all_columns else []) if column.sql not in names %}
        {% do null_columns.append('cast(null as ' ~ column.type ~ ') as ' ~ column.sql) %}
    {% endfor %}
    {% do return('-- The pre-hook materializes these rows. `dbt compile` shows their query.\nselect\n    '
        ~ (names + null_columns) | join(',\n    ') ~ '\nfrom ' ~ hubsat.get_temp_table_name(table, 'inserted')) %}
{% endmacro %}


{# Returns whether the pre-hook must insert the rows of a table that has a column with a quote in its name. #}
{% macro needs_own_insert(table) %}
    {% for name in table.columns | map(attribute='name') if table.capabilities.quote in name and table.capabilities.inserts_all_columns %}
        {% set message %}
            dbt cannot insert into the column '{{ name }}' on {{ adapter.type() }}, because its name
            contains {{ table.capabilities.quote }}. Derive it under another name in the stage.
        {% endset %}
        {% do hubsat.raise_error('quote_in_column_name', message) %}
    {% endfor %}
    {% do return(table.stored and flags.WHICH in ['run', 'build']) %}
{% endmacro %}


{# Returns the SQL of the rows that a loader would insert into the model `name`, which is looked up without a dependency. #}
{% macro preview_load(kind, arguments, name) %}
    {% set node = hubsat.get_model_node(name) if name and hubsat.get_run_mode() != 'unit_test' else none %}
    {% if node and hubsat.get_declaration(node).get('kind') != kind %}
        {% set message %}
            satellite='{{ name }}' does not call hubsat.{{ kind }}. Pass the name of the model that does.
        {% endset %}
        {% do hubsat.raise_error('wrong_model_type', message) %}
    {% endif %}
    {% set relation = hubsat.find_built_relation(node) if node else none %}
    {% set table = hubsat.resolve_model_table(hubsat.build_declaration(kind, arguments), arguments, relation or this,
        relation is not none, false) %}
    {% do return(hubsat.format_query(hubsat.build_standalone_query(table))) %}
{% endmacro %}


{% macro validate_loader_arguments(kind, arguments, argument_types, unknown) %}
    {% set normalized_arguments = dict(arguments, hubs=arguments.hubs | list) if hubsat.is_valid_argument(arguments.get('hubs'), 'dict')
        else arguments %}
    {% set argument_types = dict({'source': 'sources!', 'key': 'key!', 'extra': 'names', 'where': 'sql'}, **argument_types) %}
    {% do argument_types.update({'virtual': 'boolean'} if 'virtual' in arguments else {}) %}
    {% do hubsat.validate_arguments(kind ~ '()', normalized_arguments, argument_types, unknown) %}
    {% for name, argument_type in argument_types.items() if argument_type.startswith('key') and normalized_arguments[name] is mapping %}
        {% do hubsat.validate_argument_item(name, normalized_arguments[name],
            {'columns': 'names!', 'case_sensitive': 'boolean', 'trim': 'boolean'}) %}
    {% endfor %}
{% endmacro %}
