{# The driver of every load. begin_load runs in the pre-hook, dbt's incremental materialization inserts the rows, and finish_load runs in
   the post-hook. They pass the plan, a dict of values that do not change once they are returned:
   table     the table spec: resolve/table.sql
   state     the load state: metadata.sql
   profiles  the profile of each source's staged rows: staging.sql
   strategy  the work that the profiles allow the load to skip: loaders/query.sql
   query     the query of the rows to insert: sql/ctes.sql
   ctes      its CTEs, and the CTE `inserted` with its result. Those with a `temp_table` are materialized
   counts    the row counts of the log line and of __loads. They are none until they are known #}

{# Runs a load up to its insert, and returns its plan. The rows to insert are then in the temporary table `inserted`. #}
{% macro begin_load(table, min_row_count=0) %}
    {# Lock. #}
    {% set state = hubsat.fetch_load_state(table, min_row_count) %}
    {% set state = hubsat.load_source_satellites(table, state) if table.source_satellites else state %}

    {# Profile. #}
    {% set ctes, profiles, state = hubsat.profile_sources(table, state) %}
    {% set ctes, create_repeats = (ctes, []) if hubsat.is_schema_current(table, state)
        else hubsat.apply_schema_changes(table, state, ctes) %}

    {# Plan. #}
    {% set strategy = hubsat.choose_strategy(table, state, profiles, ctes) %}
    {% set query = hubsat.build_load_query(table, ctes, strategy) %}
    {% set ctes, statements = hubsat.plan_new_rows(table, query, strategy) %}
    {% set plan = {'table': table, 'state': state, 'profiles': profiles, 'strategy': strategy, 'query': query, 'ctes': ctes} %}
    {# The rows of a first load are counted in the target, unless the metadata must be written before them. #}
    {% set writes_metadata_first = hubsat.needs_metadata_first(table) %}
    {% set new_rows = ctes[-1].temp_table if table.stored or writes_metadata_first else none %}
    {% do hubsat.execute_statements(statements) if not new_rows %}
    {% set counts = hubsat.fetch_load_counts(plan, new_rows, statements) if new_rows else none %}

    {# Validate. #}
    {% set persisted_state = dict(state.persisted_state, **hubsat.validate_records(plan)) %}
    {% set plan = dict(plan, state=dict(state, persisted_state=persisted_state), counts=counts, new_rows=new_rows or table.target) %}

    {# Prepare the metadata for the insert. #}
    {% do hubsat.replace_metadata_tables(table, create_repeats) if not table.stored %}
    {% if writes_metadata_first %}
        {% set ctes, statements = hubsat.plan_metadata(plan, is_inserted=false) %}
        {% do hubsat.execute_statements(statements) %}
    {% endif %}
    {% do return(dict(plan, ctes=ctes, has_metadata=writes_metadata_first)) %}
{% endmacro %}


{# Records the load, updates end dates and drops the temporary tables. Returns the load's row counts. #}
{% macro finish_load(plan) %}
    {% set table, counts = plan.table, plan.counts or hubsat.fetch_load_counts(plan, plan.new_rows) %}
    {% set ctes, statements = (plan.ctes, []) if plan.has_metadata else hubsat.plan_metadata(dict(plan, counts=counts), is_inserted=true) %}
    {% if table.end_dates %}
        {% do hubsat.execute_statements(statements) %}
        {% set counts, statements = hubsat.update_loaded_end_dates(plan, counts), [] %}
    {% endif %}
    {% do hubsat.execute_statements(statements + hubsat.get_primitive('get_hash_joins_only_statements')(false)
        + hubsat.get_drop_temp_tables_statements(ctes) + (hubsat.get_create_indexes_statements(table) if not plan.state.row_count
        else [])) %}
    {% do hubsat.cache_metadata_relations(table) %}
    {% do log('hubsat: ' ~ model.name ~ ' strategy=' ~ tojson(dict(plan.strategy,
        batches=plan.profiles | map(attribute='batches') | list))) %}
    {% do return(counts) %}
{% endmacro %}


{# Without transactions the insert comes last, so a killed load looks like one whose rows were lost, and its metadata is rolled back.
   That cannot be detected during a full refresh, while the old table still exists. #}
{% macro needs_metadata_first(table) %}
    {% do return(not table.capabilities.supports_transactions and (table.stored or table.declared.is_part or not should_full_refresh())) %}
{% endmacro %}


{# Returns the CTEs of `query` followed by its result, `inserted`, and the statements that materialize them. #}
{% macro plan_new_rows(table, query, strategy) %}
    {% set ctes = query.ctes[:] if table.capabilities.materializes_ctes else hubsat.mark_shared_ctes(query) %}
    {# Copying the new rows avoids searching the target for them later. After a first load, the target has no other rows.
       An index lookup for each key of a hub or link is faster than a hash join only for a small delta. #}
    {% call hubsat.add_cte(ctes, 'inserted', query.depends_on, is_lookup=strategy.is_small_delta and not table.partition_key,
        materialize='view' if table.capabilities.supports_temporary_tables and not table.stored else true) %}
        {{ query.select }}
    {% endcall %}
    {% do return(hubsat.plan_materialization(table, ctes, hash_joins=true, excluded_names=strategy.in_place_ctes)) %}
{% endmacro %}


{% macro get_create_indexes_statements(table) %}
    {% set statements = [] %}
    {% for columns in [table.key] + ([[table.sequence]] if table.sequence else []) %}
        {% set analyzed_names = [] if columns | selectattr('natural') | list else columns | map(attribute='sql') | list %}
        {% do statements.append(hubsat.get_primitive('get_add_index_sql')(table.target.render(), columns)) %}
        {% do statements.append(hubsat.get_primitive('get_analyze_sql')(table.target, analyzed_names)) %}
    {% endfor %}
    {% do return(statements) %}
{% endmacro %}


{# Returns the insert of a table that dbt does not insert into. #}
{% macro get_insert_sql(table) %}
    {% set names = hubsat.get_column_csv(table.output_columns) %}
    {% do return(('insert into ' ~ table.target ~ ' (' ~ names ~ ')' if table.stored else 'create table ' ~ table.target ~ ' as')
        ~ '\nselect ' ~ names ~ ' from ' ~ hubsat.get_temp_table_name(table, 'inserted')) %}
{% endmacro %}
