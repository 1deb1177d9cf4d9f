{# Names, creates and drops the temporary tables of a load. #}

{% macro get_create_temp_table_sql(table, name, select, kind='table') %}
    {% set is_temporary = table.capabilities.supports_temporary_tables %}
    {% do hubsat.get_cache('temporary tables').setdefault(model.unique_id, []).append(name) if not is_temporary %}
    {% do return('create ' ~ ('temporary ' if is_temporary else '') ~ kind ~ ' ' ~ name ~ ' as\n' ~ select) %}
{% endmacro %}


{# Returns the name of a temporary table. Without `supports_temporary_tables`, it is an ordinary table in the target's schema. #}
{% macro get_temp_table_name(table, name) %}
    {% do return('hubsat_' ~ name if table.capabilities.supports_temporary_tables
        else table.target.incorporate(path={'identifier': hubsat.get_temp_table_prefix(table) ~ name}).render()) %}
{% endmacro %}


{% macro get_temp_table_prefix(table) %}
    {% do return(('hubsat_test_' if table.declared.is_recheck else 'hubsat_tmp_')
        ~ local_md5(table.target.identifier | lower)[:12] ~ '_') %}
{% endmacro %}


{% macro get_drop_temp_tables_statements(ctes) %}
    {% set statements = [] %}
    {% for cte in ctes | selectattr('temp_table') | reverse %}
        {% do statements.append('drop ' ~ cte.temp_kind ~ ' ' ~ cte.temp_table) %}
    {% endfor %}
    {% do return(statements) %}
{% endmacro %}


{# Returns the statements that drop the temporary tables of a failed load. #}
{% macro get_drop_orphaned_tables_statements(table) %}
    {% set prefix, statements = hubsat.get_temp_table_prefix(table), [] %}
    {% for name in (hubsat.fetch_schema_tables(table.target) if not table.capabilities.supports_temporary_tables else [])
        if name.startswith(prefix) %}
        {% do statements.append('drop table ' ~ hubsat.get_temp_table_name(table, name[prefix | length:])) %}
    {% endfor %}
    {% do return(statements) %}
{% endmacro %}
