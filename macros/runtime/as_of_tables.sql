{# Loads a query assistance table (PIT or bridge). It is derived from the vault, so unlike a vault table it may have rows deleted: the
   pre-hook deletes the dates that are stale or no longer in `as_of`, and dbt appends the missing dates. If a run fails between the
   two, the next run finds the deleted dates missing. #}

{% macro configure_as_of_table(kind) %}
    {% do config(
        meta={'hubsat': {'kind': kind}},
        materialized='incremental',
        incremental_strategy='append',
        on_schema_change='append_new_columns',
        pre_hook='{{ hubsat.run_as_of_pre_hook() }}',
        post_hook='{{ hubsat.run_as_of_post_hook() }}',
    ) %}
{% endmacro %}


{# Returns the model's SQL. `build_query` is the macro that returns the query of `table`, with its output `columns`. #}
{% macro load_as_of_table(table, as_of, build_query) %}
    {% set is_incremental, node = config.get('materialized') == 'incremental', hubsat.find_relation_node(as_of) %}
    {% if is_incremental and (config.get('incremental_strategy') != 'append' or config.get('unique_key')) %}
        {% set message %}
            Remove the config unique_key or incremental_strategy: a {{ table.kind }} replaces its own stale dates.
        {% endset %}
        {% do hubsat.raise_error('invalid_config', message) %}
    {% endif %}
    {% set name, is_loading = node.name if node else as_of.identifier, is_incremental and hubsat.get_run_mode() == 'load' %}
    {% set date_column = hubsat.resolve_column(hubsat.fetch_input_columns(as_of), hubsat.get_system_column_names().as_of, 'as_of', name,
        node) %}
    {% set stored_columns = hubsat.fetch_columns(this.render(), in_transaction=false)
        if is_loading and hubsat.is_incremental_load('load') else none %}
    {% set table = dict(table, dates={'relation': as_of, 'name': name, 'column': date_column}, target=this, declared={},
        capabilities=hubsat.get_capabilities(), loading=is_loading, sampled=hubsat.is_sample(), stored_columns=stored_columns,
        stored=stored_columns is not none) %}
    {% set query = build_query(table) %}
    {% if not is_loading %}
        {% do return(hubsat.format_query(query)) %}
    {% endif %}
    {% do hubsat.validate_as_of_table(table) if table.stored %}
    {% set sql = hubsat.format_sql('-- The pre-hook materializes these rows. `dbt compile` shows their query.\nselect\n'
        ~ hubsat.get_column_list(query.columns) ~ '\nfrom ' ~ hubsat.get_temp_table_name(table, 'inserted')) %}
    {% do hubsat.get_cache('as-of plans').update({model.unique_id: {'table': table, 'query': query, 'sql': sql}}) %}
    {% do return(sql) %}
{% endmacro %}


{% macro validate_as_of_table(table) %}
    {% for role in ['as_of', 'checksum'] if not hubsat.find_system_column(table.stored_columns, role) %}
        {% set column_name = hubsat.get_system_column_names()[role] %}
        {% set message %}
            {{ table.target }} has no column {{ column_name }}, so it is not a {{ table.kind }} that hubsat built.
            Rename the model, or replace the table with --full-refresh.
        {% endset %}
        {% do hubsat.raise_error('unmanaged_table', message) %}
    {% endfor %}
{% endmacro %}


{% macro run_as_of_pre_hook() %}
    {% set plan = hubsat.get_cache('as-of plans').get(model.unique_id) %}
    {% if not plan %}
        {% do return('') %}
    {% endif %}
    {% set table, dv, query_ctes = plan.table, plan.table.dv, plan.query.ctes[:] %}
    {% do hubsat.validate_model_sql(table.kind, plan.sql) %}
    {% do hubsat.execute_statements(hubsat.get_primitive('get_begin_load_statements')(table.target.render())
        + hubsat.get_drop_orphaned_tables_statements(table)) %}
    {% call hubsat.add_cte(query_ctes, 'inserted', plan.query.depends_on,
        materialize='view' if table.capabilities.supports_temporary_tables else true) %}
        {{ plan.query.select }}
    {% endcall %}
    {% set ctes, statements = hubsat.plan_materialization(table, query_ctes, hash_joins=true) %}
    {% set select %}
        select
            (select count(*) from missing_dates) as built,
            {{ '(select count(*) from kept_dates)' if table.stored else 0 }} as kept,
            {{ '(select count(*) from stale_dates)' if table.stored else 0 }} as removed
    {% endset %}
    {% set counts = hubsat.fetch_counts(ctes, select, ['missing_dates', 'kept_dates', 'stale_dates'], statements) %}
    {% do hubsat.get_cache('as-of plans').update({model.unique_id: dict(plan, ctes=ctes, counts=counts)}) %}
    {% set inserted = ctes[-1].temp_table %}
    {# The checksums depend on the column names and types, so a table whose schema has changed keeps no date. #}
    {% if table.stored and not counts.kept and hubsat.fetch_columns(inserted) != table.stored_columns %}
        {% do adapter.drop_relation(load_relation(this)) %}
        {% do hubsat.execute_statements([get_create_table_as_sql(false, this, 'select * from ' ~ inserted ~ ' where false')]) %}
    {% elif counts.removed %}
        {% do hubsat.execute_statements(hubsat.get_primitive('get_delete_statements')(table.target,
            dv.as_of ~ ' in (select ' ~ dv.valid_from ~ ' from ' ~ hubsat.get_cte(ctes, 'stale_dates').temp_table ~ ')',
            hubsat.get_temp_table_name(table, 'spare'))) %}
    {% endif %}
    {% do return('') %}
{% endmacro %}


{% macro run_as_of_post_hook() %}
    {% set plan = hubsat.get_cache('as-of plans').pop(model.unique_id, none) %}
    {% if plan %}
        {% do hubsat.execute_statements(hubsat.get_primitive('get_hash_joins_only_statements')(false)
            + hubsat.get_drop_temp_tables_statements(plan.ctes)) %}
        {% do hubsat.log_info('dates kept=' ~ plan.counts.kept ~ ' removed=' ~ plan.counts.removed ~ ' built=' ~ plan.counts.built) %}
    {% endif %}
    {% do return('') %}
{% endmacro %}
