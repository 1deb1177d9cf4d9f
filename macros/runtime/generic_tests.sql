{# Support for the generic tests that execute statements before their query. #}

{# Returns the query of hubsat.reconciles: the model's loader, with no batch skipped. `stages` are the stages that the test refs. #}
{% macro get_unloaded_rows_sql(stages, unknown) %}
    {% do hubsat.validate_arguments('hubsat.reconciles', {'stages': stages}, {'stages': 'sources'}, unknown) %}
    {% set node, source_relations = hubsat.get_tested_loader('reconciles'), {} %}
    {% for relation in hubsat.convert_to_list(stages) %}
        {% do source_relations.update({hubsat.find_relation_node(relation).unique_id: relation}) %}
    {% endfor %}
    {% for stage in hubsat.get_source_items(node) | map(attribute='node') if stage.config.materialized == 'ephemeral'
        and stage.unique_id not in source_relations %}
        {% set message %}
            Cannot read the ephemeral model {{ stage.name }} unless the test references it.
            Add the argument stages: ref('{{ stage.name }}').
        {% endset %}
        {% do hubsat.raise_error('missing_argument', message) %}
    {% endfor %}
    {% set table = hubsat.resolve_node_table(node, hubsat.find_built_relation(node) is not none, source_relations) %}
    {% do hubsat.enable_hash_joins_only() %}
    {% set needs_temp_tables = not table.capabilities.materializes_ctes and not hubsat.is_compile_only()
        and not source_relations.values() | selectattr('is_cte') | list %}
    {% do return(hubsat.get_materialized_result_sql(table) if needs_temp_tables
        else hubsat.format_query(hubsat.build_standalone_query(table))) %}
{% endmacro %}


{# Materializes the rows that `table` would gain, and returns a query of them. An engine without `materializes_ctes` could not plan one
   query. A test has no post-hook, so a non-empty result stays in a temporary table until the test's next run. #}
{% macro get_materialized_result_sql(table) %}
    {% set source_ctes, source_results = [], {} %}
    {% for satellite in table.source_satellites %}
        {% do source_ctes.extend(hubsat.materialize_query(satellite, hubsat.build_standalone_query(satellite))) %}
        {% do source_results.update({'new_in_part_' ~ loop.index: {'sql': source_ctes[-1].sql, 'depends_on': []}}) %}
    {% endfor %}
    {% set query, ctes = hubsat.build_standalone_query(table), [] %}
    {% for cte in query.ctes %}
        {% do ctes.append(dict(cte, **source_results.get(cte.name, {}))) %}
    {% endfor %}
    {% set ctes = hubsat.materialize_query(table, dict(query, ctes=ctes)) %}
    {% set first_row = hubsat.fetch_first_row(ctes, 'select 1 as found from unloaded', ['unloaded']) %}
    {% do hubsat.execute_statements(hubsat.get_drop_temp_tables_statements(source_ctes + (ctes[:-1] if first_row else ctes))) %}
    {% do return(ctes[-1].sql if first_row else 'select * from (select 1 as unloaded) as no_rows where false') %}
{% endmacro %}


{# Materializes `query`. Returns its CTEs, followed by its result as the CTE `unloaded`. #}
{% macro materialize_query(table, query) %}
    {% set ctes = query.ctes[:] %}
    {% call hubsat.add_cte(ctes, 'unloaded', query.depends_on, materialize=true) %}{{ query.select }}{% endcall %}
    {% do return(hubsat.materialize_shared_ctes(table, {'ctes': ctes, 'select': '', 'depends_on': []})) %}
{% endmacro %}


{# Restricts a test to hash joins. A test has no hooks, but runs in the transaction in which it is compiled. #}
{% macro enable_hash_joins_only() %}
    {% do hubsat.execute_statements(hubsat.get_primitive('get_hash_joins_only_statements')(true)) if not hubsat.is_compile_only() %}
{% endmacro %}
