{# Returns the select of an adopted table's rows, with the system columns derived from its existing columns. #}
{% macro get_adopted_rows_sql(table, column_mapping, deleted) %}
    {% set table_spec, dv, ctes = table.spec, hubsat.get_system_columns(table.columns), [] %}
    {% do hubsat.validate_transaction_support('Load a model of another name from this table, through a stage.') %}
    {% if table_spec.kind == 'psa' or table_spec.declared.parts or table.part %}
        {% set message %}
            Cannot adopt {{ table.name }}: no other package creates this type of table. Load a model of another name from it.
        {% endset %}
        {% do hubsat.raise_error('unadoptable_table', message) %}
    {% endif %}
    {% set origins = hubsat.resolve_audit_column_origins(table, column_mapping) %}
    {% set key = hubsat.get_stored_key_columns(table_spec, table.columns) %}
    {% set ghost_condition = hubsat.get_ghost_hex_condition(hubsat.get_hash_hex(key[0].sql, key[0].type)) ~ ' and '
        if hubsat.has_hash_key(table.node) else '' %}
    {% set timestamps = {} %}
    {% for role in ['load_ts', 'valid_from'] %}
        {% do timestamps.update({role: hubsat.cast_to_timestamp(origins[role], table_spec.source_type.timezone
            if table_spec.source_type.own_load_ts or origins[role] != origins.load_ts
            else 'UTC', table.name ~ '.' ~ origins[role].name)}) %}
        {% if hubsat.fetch_row_count(table.target, '(' ~ timestamps[role] ~ ') is null') %}
            {% set message %}
                {{ table.name }} has rows in which {{ origins[role].name }} is NULL.
                Give those rows a timestamp, or name another column in the columns argument.
            {% endset %}
            {% do hubsat.raise_error('null_timestamp', message) %}
        {% endif %}
    {% endfor %}
    {% set ghost_condition = 'coalesce(' ~ ghost_condition ~ 'not ' ~ timestamps.load_ts ~ ' between '
        ~ hubsat.get_timestamp_literal('1901-01-01 00:00:00') ~ ' and ' ~ hubsat.get_timestamp_literal('8888-01-01 00:00:00')
        ~ ', false)' %}
    {% set deleted = hubsat.parenthesize_user_sql(deleted) if deleted and table_spec.partition_key
        else hubsat.get_default_delete_condition(table) %}
    {% set values = {
        dv.valid_from: 'case when ' ~ ghost_condition ~ ' then ' ~ hubsat.get_low_date() ~ ' else ' ~ timestamps.valid_from ~ ' end',
        dv.load_ts: timestamps.load_ts,
        dv.record_source: hubsat.cast_to_text(origins.record_source.sql if origins.record_source else "'adopted'"),
        dv.load_id: hubsat.cast_to_text("'adopted'"),
    } %}
    {% do values.update({dv.deleted: 'coalesce(' ~ (deleted or 'false') ~ ', false)'}) if table_spec.partition_key %}
    {% set link_key_columns = table_spec.link.hubs if table_spec.kind == 'effectivity_satellite' else [] %}
    {% for name in (table_spec.key + table_spec.hubs + link_key_columns) | selectattr('surrogate', 'eq', 'hash') | map(attribute='name')
        if hubsat.find_column(table.columns, name) %}
        {% set column = hubsat.find_column(table.columns, name) %}
        {% do values.update({column.sql: 'cast(' ~ column.sql ~ ' as ' ~ hubsat.get_hash_type() ~ ')'}) %}
    {% endfor %}
    {% set retained_columns = hubsat.exclude_system_columns(table.columns) | rejectattr('sql', 'in', values) | list %}
    {% call hubsat.add_cte(ctes, 'audited_rows', []) %}
        select
            {{ hubsat.get_select_list(retained_columns) }}
            {% for name, value in values.items() %}
            {{ value }} as {{ name }},
            {% endfor %}
            {{ ghost_condition }} as {{ dv.origin }}
        from {{ table.target }}
    {% endcall %}
    {% set unloaded_columns = hubsat.exclude_columns(retained_columns,
        table_spec.columns + ([table_spec.sequence] if table_spec.sequence else []) + link_key_columns) %}
    {% do hubsat.log_info('fills ' ~ dv.load_ts ~ ' from ' ~ origins.load_ts.name
        ~ ', ' ~ dv.valid_from ~ ' from ' ~ origins.valid_from.name
        ~ (', ' ~ dv.record_source ~ ' from ' ~ origins.record_source.name if origins.record_source else '')
        ~ (', ' ~ dv.deleted ~ ' from ' ~ deleted if deleted else '') ~ ' and adds its other columns.'
        ~ (' New rows will have NULL in ' ~ unloaded_columns | map(attribute='name') | join(', ') ~ '.' if unloaded_columns else '')) %}
    {% set columns = retained_columns + values | list %}
    {% do return(hubsat.render_query(ctes, hubsat.get_adopted_versions_sql(ctes, table, dv, key, columns) if table_spec.partition_key
        else 'select ' ~ hubsat.get_column_csv(columns) ~ ' from audited_rows', ['audited_rows', 'hashed_rows'])) %}
{% endmacro %}


{# Returns the existing columns that provide load_ts, valid_from and record_source: those in `column_mapping`, or else the first with a
   conventional name. #}
{% macro resolve_audit_column_origins(table, column_mapping) %}
    {% set table_spec, system_names, origins = table.spec, hubsat.get_system_column_names(), {} %}
    {% set stage = hubsat.get_declaration(table_spec.sources[0].node) %}
    {% for role, default_names in {
        'load_ts': ['ldts', 'load_datetime', 'load_date', 'load_dts', 'load_ts', 'loaded_at', stage.load_ts, stage.snapshot],
        'record_source': ['rsrc', 'record_source', 'rec_src', 'source'],
        'valid_from': [stage.valid_from, stage.snapshot, 'effective_from'] if table_spec.source_type.own_time else [],
    }.items() %}
        {% for name in ([system_names[role]] + default_names) | select('string') if hubsat.find_column(table.columns, name) %}
            {% do origins.setdefault(role, hubsat.find_column(table.columns, name)) %}
        {% endfor %}
        {% set name = column_mapping.get('dv_' ~ role) %}
        {% do origins.update({role: hubsat.resolve_column(table.columns, name, 'columns', table.name)}) if name
            and (role != 'valid_from' or table_spec.partition_key or hubsat.find_column(table.columns, name)) %}
    {% endfor %}
    {# With any timestamp other than its own valid_from, each staged version would be loaded as a new one. #}
    {% for role in ['load_ts'] + (['valid_from'] if table_spec.partition_key and table_spec.source_type.kind == 'versions' else [])
        if role not in origins %}
        {% set message %}
            Cannot determine which column of {{ table.name }} holds its dv_{{ role }}. Add columns: {dv_{{ role }}: <column>} to --args.
            {{ hubsat.get_name_suggestion('', table.columns | map(attribute='name') | list) }}
        {% endset %}
        {% do hubsat.raise_error('adopted_column_not_found', message) %}
    {% endfor %}
    {% do return(dict({'valid_from': origins.load_ts}, **origins)) %}
{% endmacro %}


{# Returns the condition by which hubsat, datavault4dbt or AutomateDV marks a delete or a closed relationship. None if the table has no
   such column and needs none. #}
{% macro get_default_delete_condition(table) %}
    {% set kind, system_names = table.spec.kind, hubsat.get_system_column_names() %}
    {% for name in [system_names.deleted] + (['is_active', system_names.end_ts, 'end_date']
        if kind in ['effectivity_satellite', 'status_satellite'] else [])
        if table.spec.partition_key and hubsat.find_column(table.columns, name) %}
        {% set column = hubsat.find_column(table.columns, name) %}
        {% if name == system_names.deleted %}
            {% do return(column.sql) %}
        {% elif name == 'is_active' %}
            {% do return('not cast(' ~ column.sql ~ ' as boolean)') %}
        {% endif %}
        {% do return(column.sql ~ " < '9998-12-31'") %}
    {% endfor %}
    {% if kind in ['effectivity_satellite', 'status_satellite'] %}
        {% set message %}
            Cannot determine which rows of {{ table.name }} are deletes. Add deleted: <SQL condition> to --args.
        {% endset %}
        {% do hubsat.raise_error('missing_argument', message) %}
    {% endif %}
    {% do return(none) %}
{% endmacro %}


{# Returns the select that adds a satellite's system columns to the CTE `audited_rows`, where dv_origin marks a ghost record. Appends the
   CTEs that it reads. #}
{% macro get_adopted_versions_sql(ctes, table, dv, key, columns) %}
    {% set table_spec = table.spec %}
    {% set payload, is_multi_active = hubsat.get_stored_payload_columns(table_spec, table.columns),
        table_spec.kind == 'multi_active_satellite' %}
    {# Rows with the same valid_from are ordered by load_ts, then deletes first. #}
    {% call hubsat.add_cte(ctes, 'numbered_rows', ['audited_rows']) %}
        select
            {{ hubsat.get_select_list(columns) }}
            case when {{ dv.origin }} then -1 else cast({{ 'dense_rank' if is_multi_active else 'row_number' }}() over (
                partition by {{ hubsat.get_column_csv(key + [dv.valid_from, dv.origin]) }}
                order by {{ ([dv.load_ts] + ([] if is_multi_active else [dv.deleted ~ ' desc'] + hubsat.get_tie_breakers(payload)))
                    | join(', ') }}
            ) - 1 as integer) end as {{ dv.revision }}
        from audited_rows
    {% endcall %}
    {% do hubsat.add_hashdiff_cte(ctes, dv, 'numbered_rows', key, payload, is_multi_active) %}
    {% set key_window = 'over (partition by ' ~ hubsat.get_column_csv(key) ~ ' order by ' ~ dv.valid_from ~ ', ' ~ dv.revision ~ ')' %}
    select
        {{ hubsat.get_select_list(columns + [dv.revision]) }}
        {% if table_spec.kind == 'effectivity_satellite' %}
        coalesce(max(case when not {{ dv.deleted }} then {{ dv.valid_from }} end) {{ key_window }}, {{ dv.valid_from }})
            as {{ dv.start_ts }},
        {{ hubsat.get_stored_end_ts(dv) }} as {{ dv.end_ts }},
        {% elif table_spec.kind == 'status_satellite' %}
        {{ hubsat.get_status_code(dict(dv, was_deleted='lag(' ~ dv.deleted ~ ') ' ~ key_window)) }} as {{ dv.status }},
        {% endif %}
        {{ dv.set_digest }} as {{ dv.hashdiff }}
    from hashed_rows
{% endmacro %}
