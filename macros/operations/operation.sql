{# Shared macros of the operations that modify data. Each operation logs its complete plan, and executes it only with `apply`. On DuckDB
   and Postgres it runs in one transaction. #}

{% macro get_loader_node(name) %}
    {% set node = hubsat.get_model_node(name) %}
    {% if not hubsat.is_loader(node) %}
        {% do hubsat.raise_error('wrong_model_type', name ~ ' does not call a loader macro. Name a hub, a link, a satellite or a PSA.') %}
    {% endif %}
    {% do return(node) %}
{% endmacro %}


{# Returns the tables that store a model's rows: its source satellites, then its main table. Each has `node`, `name`, `target`, `part`
   (the source name of a source satellite), and the metadata tables that exist. #}
{% macro list_stored_tables(node) %}
    {% set model_relation, tables, source_satellites = hubsat.get_node_relation(node), [], [] %}
    {% for item in (hubsat.get_source_items(node) if hubsat.get_declaration(node).parts else []) %}
        {% do source_satellites.append((item.node.name, hubsat.get_metadata_relation(model_relation, 'from_' ~ item.node.name))) %}
    {% endfor %}
    {% for source_name, target in source_satellites + [(none, model_relation)] if hubsat.is_existing_relation(target)
        and (source_name or model_relation.is_table) %}
        {% set table, suffixes = {'node': node, 'name': target.identifier if source_name else node.name, 'target': target,
            'part': source_name}, ['loads', 'deliveries', 'repeats', 'erased'] %}
        {% for suffix, metadata_relation in zip(suffixes, hubsat.get_metadata_relations(target, suffixes))
            if hubsat.is_existing_relation(metadata_relation) %}
            {% do table.update({suffix: metadata_relation}) %}
        {% endfor %}
        {% do tables.append(table) %}
    {% endfor %}
    {% do return(tables) %}
{% endmacro %}


{% macro list_all_stored_tables() %}
    {% set tables = [] %}
    {% for node in hubsat.list_loader_nodes() %}
        {% do tables.extend(hubsat.list_stored_tables(node)) %}
    {% endfor %}
    {% do return(tables) %}
{% endmacro %}


{# Returns the current table spec of each table of a model, by source name. That of the main table has the key none. #}
{% macro resolve_table_specs(node) %}
    {% do hubsat.get_cache('target node').update(node=node) %}
    {% set table = hubsat.resolve_node_table(node, false) %}
    {% do return(dict(zip(table.source_satellites | map(attribute='source_name') | list + [none], table.source_satellites + [table]))) %}
{% endmacro %}


{# With `apply`, locks `tables`, a model's main table first as a load does. Also completes an interrupted table overwrite on Spark from
   its swap relation. #}
{% macro begin_operation(tables, apply) %}
    {% for table in tables | reverse if apply %}
        {% do hubsat.execute_statements(hubsat.get_primitive('get_begin_load_statements')(table.target.render())) %}
        {% for relation in [table.target, table.loads, table.deliveries, table.repeats]
            if relation and hubsat.is_existing_relation(hubsat.get_swap_relation(relation)) %}
            {% do hubsat.execute_statements(hubsat.get_primitive('get_refill_statements')(relation, hubsat.get_swap_relation(relation))) %}
        {% endfor %}
    {% endfor %}
{% endmacro %}


{% macro end_operation(apply) %}
    {% do adapter.commit() if apply %}
    {% do hubsat.log_info('is done.' if apply else 'has changed nothing. To do this, add apply: true to --args.') %}
{% endmacro %}


{# Raises the error with `apply`. Otherwise logs it, so that the dry run continues. #}
{% macro report_blocking_error(code, message, apply) %}
    {% do hubsat.raise_error(code, message) if apply else log(hubsat.format_error(code, message), info=true) %}
{% endmacro %}


{% macro get_swap_relation(relation) %}
    {% do return(relation.replace_path(identifier='hubsat_next_' ~ local_md5(relation.identifier | lower)[:12])) %}
{% endmacro %}


{% macro delete_table_rows(relation, condition) %}
    {% do hubsat.execute_statements(hubsat.get_primitive('get_delete_statements')(relation, condition,
        hubsat.get_swap_relation(relation))) %}
{% endmacro %}


{# Inserts a row for `operation` into the table's __loads. Its declaration has no digest, so the next load rescans the whole stage. #}
{% macro log_operation(table, operation, counts, declaration, load_id=none) %}
    {% set load_number = hubsat.fetch_last_load(table.loads).number + 1 %}
    {% do hubsat.execute_statements([
        hubsat.get_insert_load_sql(table.loads, load_number, load_id or hubsat.get_load_id(), counts,
            dict(declaration, digest=none), operation)
    ]) %}
{% endmacro %}


{# Calls log_operation for an operation that deletes rows. Each of `tables` has `row_count` (before the delete) and `removed_count`. A
   multi-source satellite also records the remaining row count of each source satellite. #}
{% macro log_row_removal(table, tables, operation, declaration) %}
    {% set persisted_state = dict(declaration.persisted_state or {}) %}
    {% for source_satellite in tables if source_satellite.part in (persisted_state.parts or {})
        and source_satellite.node.unique_id == table.node.unique_id and not table.part %}
        {% set name, row_count = source_satellite.part, source_satellite.row_count - source_satellite.removed_count %}
        {% do persisted_state.update(parts=dict(persisted_state.parts, **{name: [row_count, persisted_state.parts[name]] | min})) %}
    {% endfor %}
    {# Rows that were deleted outside hubsat must still be detected as missing. #}
    {% set missing_count = [hubsat.fetch_last_load(table.loads).table_rows - table.row_count, 0] | max
        if hubsat.get_capabilities()['supports_transactions'] else 0 %}
    {% do hubsat.log_operation(table, operation,
        {'deleted': table.removed_count, 'table_rows': table.row_count - table.removed_count + missing_count},
        dict(declaration, persisted_state=persisted_state)) %}
{% endmacro %}


{% macro restore_end_dates(table) %}
    {% set columns = hubsat.fetch_columns(table.target.render()) if hubsat.get_declaration(table.node).end_dates and not table.part
        else [] %}
    {% if hubsat.find_system_column(columns, 'valid_to') %}
        {% do hubsat.update_end_dates(hubsat.resolve_satellite_with_link(table.target, table.node, columns)) %}
    {% endif %}
{% endmacro %}


{# Replaces the rows of `relation` with those of `select`, which may have more columns and other types. The table is not recreated, so it
   keeps its grants and indexes. #}
{% macro rewrite_table(relation, select) %}
    {% do hubsat.execute_statements(['create temporary table hubsat_rewritten as\n' ~ select, 'truncate table ' ~ relation]) %}
    {% set columns, stored_columns = hubsat.fetch_columns('hubsat_rewritten'),
        hubsat.index_by_name(hubsat.fetch_columns(relation.render())) %}
    {% for column in columns if column.type != stored_columns.get(column.name, {}).get('type') %}
        {% if column.name in stored_columns %}
            {% do hubsat.drop_dependent_views(relation, column) %}
            {% do hubsat.execute_statements([hubsat.get_primitive('get_alter_type_sql')(relation, column, column.type, 'null')]) %}
        {% else %}
            {% do hubsat.execute_statements(['alter table ' ~ relation ~ ' add column ' ~ column.sql ~ ' ' ~ column.type]) %}
        {% endif %}
    {% endfor %}
    {% do hubsat.execute_statements([
        'insert into ' ~ relation ~ ' (' ~ hubsat.get_column_csv(columns) ~ ') select * from hubsat_rewritten',
        'drop table hubsat_rewritten',
        hubsat.get_primitive('get_analyze_sql')(relation, []),
    ]) %}
{% endmacro %}


{% macro validate_transaction_support(remedy) %}
    {% if not hubsat.get_capabilities()['supports_transactions'] %}
        {% set message %}
            This operation rewrites whole tables, which is safe only in a transaction, and {{ adapter.type() }} has no transactions.
            {{ remedy }}
        {% endset %}
        {% do hubsat.raise_error('unsupported_on_engine', message) %}
    {% endif %}
{% endmacro %}
