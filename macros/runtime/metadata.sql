{# The load metadata of a table is in its metadata tables: __loads (one row for each run), __deliveries and __repeats.
   docs/storage.md lists their columns. #}

{# Acquires the lock and reconciles the load metadata with the table, which must have `min_row_count` rows. Returns the load state:
   load_number          the number of this load in __loads
   row_count            the number of rows in the target
   definition           the settings that the stored rows depend on: validations/definition_changes.sql
   persisted_state      what earlier loads have verified about the source, and their high-water marks
   requires_rescan      no batch may be skipped, because the definition has changed or rows were lost
   has_later_run        a run that started after this one has already loaded the table
   has_stable_snapshot  the sources cannot change during the load, so one that `is_cheap_to_read` needs no copy #}
{% macro fetch_load_state(table, min_row_count=0) %}
    {% set snapshot_statements = hubsat.get_source_snapshot_statements(table) %}
    {% set statements = (snapshot_statements or []) + hubsat.get_primitive('get_begin_load_statements')(table.target.render())
        + (hubsat.get_create_metadata_statements(table) if table.stored and not table.has_metadata_tables else []) %}
    {% set is_atomic = table.capabilities.supports_transactions and table.capabilities.supports_temporary_tables %}
    {% if not (table.stored and is_atomic) %}
        {% do hubsat.execute_statements(statements) %}
        {% do hubsat.clean_up_failed_load(table) if not is_atomic %}
        {% set statements = [] %}
    {% endif %}
    {% set last_load = hubsat.fetch_last_load(table.loads, target=table.target, statements=statements) if table.stored
        else {'number': 0, 'table_rows': 0, 'row_count': 0, 'declaration': none, 'is_later': false} %}
    {% set stored_definition, row_count, definition = last_load.declaration, last_load.row_count, hubsat.get_table_definition(table) %}
    {% do hubsat.raise_source_history_lost_error(table) if row_count < min_row_count %}
    {% do hubsat.raise_unmanaged_table_error(table, 'no load of it in ' ~ table.loads.identifier) if row_count and not stored_definition %}
    {% do hubsat.validate_definition_changes(stored_definition, definition)
        if row_count and dict(stored_definition, **definition) != stored_definition %}
    {% set key_types = hubsat.validate_key_types(table, stored_definition if row_count else none) %}
    {# The remedy for a type conflict in a business key is rehash, so validate_key_types raises its error first. #}
    {% do hubsat.raise_incompatible_types_error(*table.type_conflicts[0]) if table.type_conflicts %}
    {% set has_lost_rows = row_count < last_load.table_rows %}
    {% set requires_rescan = not stored_definition or has_lost_rows or stored_definition.digest != definition.digest %}
    {% do hubsat.invalidate_batch_checksums(table) if table.stored and requires_rescan and table.is_batched %}
    {% do hubsat.roll_back_metadata(table) if has_lost_rows %}
    {% do return({
        'load_number': last_load.number + 1,
        'row_count': row_count,
        'definition': dict(definition, key_types=key_types),
        'persisted_state': stored_definition.persisted_state if stored_definition else {},
        'requires_rescan': requires_rescan,
        'has_later_run': last_load.is_later,
        'has_stable_snapshot': snapshot_statements is not none,
    }) %}
{% endmacro %}


{# Returns the statements that begin snapshot isolation, or none if the engine lacks it or no source would gain from it. #}
{% macro get_source_snapshot_statements(table) %}
    {% set relations = table.sources | selectattr('is_cheap_to_read') | map(attribute='rows') | list %}
    {% do return(hubsat.get_primitive('get_begin_snapshot_statements')(table.target.render(), relations,
        pre_hooks | length == 1 and post_hooks | length == 1) if relations and not table.declared.is_part else none) %}
{% endmacro %}


{# Executes `statements`, and returns the latest row of the __loads table `loads` that meets `condition`. With `target`, it also has the
   current `row_count` of that table. #}
{% macro fetch_last_load(loads, condition='true', target=none, statements=[]) %}
    {% set query %}
        select
            coalesce(last_load.load_number, 0) as load_number,
            coalesce(last_load.table_rows, 0) as table_rows,
            last_load.declaration,
            last_load.operation,
            case when last_load.started_at > {{ hubsat.get_run_start() }} then 1 else 0 end as is_later,
            counts.row_count
        from (select {{ 'count(*) as row_count from ' ~ target if target else '0 as row_count' }}) as counts
        left join (select * from {{ loads }} where {{ condition }} order by load_number desc limit 1) as last_load on true
    {% endset %}
    {% set load_number, table_rows, declaration, operation, is_later, row_count = hubsat.fetch_rows(query, statements=statements)[0] %}
    {% do return({
        'number': load_number | int, 'table_rows': table_rows | int, 'operation': operation, 'is_later': is_later == 1,
        'declaration': hubsat.deserialize_declaration(declaration) if declaration else none, 'row_count': row_count | int,
    }) %}
{% endmacro %}


{# Returns the SQL that inserts a row into `loads`, for a load or an `operation`. #}
{% macro get_insert_load_sql(loads, number, load_id, counts, declaration, operation=none) %}
    insert into {{ loads }} values (
        {{ number }}, {{ load_id }}, {{ hubsat.get_run_start() }},
        {% for name in ['staged', 'inserted', 'deleted', 'corrected', 'late', 'table_rows'] %}{{ counts.get(name, 0) }}, {% endfor %}
        {{ hubsat.get_string_literal(hubsat.serialize_declaration(declaration)) }},
        {{ hubsat.get_string_literal(operation) if operation else 'null' }}
    )
{% endmacro %}


{% macro get_create_metadata_statements(table) %}
    {% set capabilities = table.capabilities %}
    {% set text_type, timestamp_type = capabilities.text, capabilities.time %}
    {% set create_loads %}
        create table if not exists {{ table.loads }} (
            {# The primary key fails a concurrent load that acquired the lock with an old snapshot. #}
            load_number bigint{{ ' primary key' if capabilities.supports_primary_keys }},
            load_id {{ text_type }}, started_at {{ timestamp_type }},
            rows_staged bigint, rows_inserted bigint, rows_deleted bigint, rows_corrected bigint, rows_late bigint, table_rows bigint,
            declaration {{ text_type }}, operation {{ text_type }}
        )
    {% endset %}
    {% set create_batches %}
        create table if not exists {{ table.deliveries }} (
            load_number bigint, source_number integer, delivery {{ timestamp_type }}, load_ts {{ timestamp_type }},
            record_source {{ text_type }}, rows_staged bigint, witness {{ text_type }}, checksum {{ text_type }}
        )
    {% endset %}
    {% do return([create_loads if not table.loads_built,
        create_batches if not table.deliveries_built and table.is_batched]) %}
{% endmacro %}


{# Adds the tables that this load created to the invocation cache, so that a later test in the same run finds them. #}
{% macro cache_metadata_relations(table) %}
    {% set schema_tables = hubsat.fetch_schema_tables(table.target) %}
    {% for relation in [table.target, table.loads, table.deliveries if table.is_batched, table.repeats if table.repeats_columns] | select %}
        {% do schema_tables.update({relation.identifier | lower: none}) %}
    {% endfor %}
{% endmacro %}


{# Replaces the metadata tables of a table that is about to be created. #}
{% macro replace_metadata_tables(table, create_repeats_statements) %}
    {% do hubsat.upgrade_erasure_list(model) if table.kind == 'hub' %}
    {% do hubsat.execute_statements(hubsat.get_drop_metadata_statements(table) + hubsat.get_create_metadata_statements(table)
        + create_repeats_statements) %}
{% endmacro %}


{% macro get_drop_metadata_statements(table) %}
    {% set statements = [] %}
    {% for relation in ([table.target] if table.declared.is_part else []) + [table.deliveries, table.repeats, table.loads]
        if hubsat.is_existing_relation(relation) %}
        {% do statements.append('drop table if exists ' ~ relation) %}
    {% endfor %}
    {% do return(statements) %}
{% endmacro %}


{# Returns the CTEs of `plan` with those that the metadata adds, and the statements that write it. `is_inserted` is whether the new rows
   are in the target by then. The process may be killed after any statement: the first lets the next load roll back the others, and no
   batch counts as loaded until the last. #}
{% macro plan_metadata(plan, is_inserted) %}
    {% set table, state = plan.table, plan.state %}
    {% set statements = [hubsat.get_insert_load_sql(table.loads, state.load_number, table.load_id, plan.counts,
        dict(state.definition, persisted_state=state.persisted_state))] %}
    {% do statements.append(hubsat.get_advance_sequence_sql(table, plan.new_rows)) if table.sequence and plan.counts.inserted %}
    {% set ctes, repeats_statements = hubsat.plan_repeats(plan, is_inserted)
        if table.repeats_columns and plan.strategy.has_repeats and not table.sampled else (plan.ctes, []) %}
    {% do statements.extend(repeats_statements) %}
    {# A sample is not a batch. A batch that changed while it was read gets no checksum, so the next run loads it again. #}
    {% for source, profile in zip(table.sources, plan.profiles)
        if source.batch_column and profile.has_new_batches and profile.batches != 'changed_keys' and not table.sampled %}
        {% set insert %}
            insert into {{ table.deliveries }}
            select {{ state.load_number }}, {{ source.number }}, {{ hubsat.get_batch_metadata_columns()[:-1] | join(', ') }},
                {{ 'checksum' if profile.is_stable else 'null' }}
            from {{ hubsat.get_temp_table_name(table, 'batch_status' ~ source.suffix) }}
            where not is_loaded
        {% endset %}
        {% do statements.append(insert) %}
    {% endfor %}
    {% do return((ctes, statements)) %}
{% endmacro %}


{# Returns the same as plan_metadata, for the repeats table. #}
{% macro plan_repeats(plan, is_inserted) %}
    {% set table = plan.table %}
    {% set ctes, statements = hubsat.plan_materialization(table,
        plan.ctes + hubsat.build_new_repeat_ctes(table, plan.query, plan.strategy, is_inserted), hash_joins=true) %}
    {% set insert %}
        insert into {{ table.repeats }} ({{ hubsat.get_column_csv(table.repeats_columns + [table.dv.load_number]) }})
        {{ hubsat.render_hook_query(ctes, 'select *, ' ~ plan.state.load_number ~ ' from new_repeats', ['new_repeats']) }}
    {% endset %}
    {% do return((ctes, statements + hubsat.get_primitive('get_hash_joins_only_statements')(true) + [insert])) %}
{% endmacro %}
