{# Returns whether the target and its repeats table are certain to need no schema change for this load. #}
{% macro is_schema_current(table, state) %}
    {% set columns = table.columns + table.link_key_columns + table.order %}
    {% if (columns + table.driver) | rejectattr('type') | list or table.sources | rejectattr('columns') | list
        or (table.repeats_columns and not table.repeats_built)
        or (table.sequence and not hubsat.is_existing_relation(table.sequence.table)) %}
        {% do return(false) %}
    {% elif not table.stored %}
        {% do return(true) %}
    {% endif %}
    {% for column in columns if table.stored_by_name.get(column['name'], {}).get('type') | lower != column['type'] | lower %}
        {% do return(false) %}
    {% endfor %}
    {% do return(not state.requires_rescan) %}
{% endmacro %}


{# Creates or alters the repeats table, and alters the target, to have the columns and types that this load's rows need.
   Returns `ctes`, with the staged rows in those types, and the statements that create the repeats table of a new target. #}
{% macro apply_schema_changes(table, state, ctes) %}
    {% set system_names, create_repeats = table.system_names, [] %}
    {% set staged_columns = {} %}
    {% for column in table.link_key_columns + table.columns + table.driver + table.order %}
        {% do staged_columns.update({column.name: dict(column)}) %}
    {% endfor %}
    {% set is_untyped = staged_columns.values() | rejectattr('type') | list or table.sources | selectattr('columns', 'none') | list %}
    {% set ctes, statements = hubsat.plan_staged_retyping(table, ctes, staged_columns.values() | list) if is_untyped else (ctes, []) %}
    {% do statements.append(hubsat.get_create_sequence_sql(table))
        if table.sequence and not hubsat.is_existing_relation(table.sequence.table) %}
    {% set system_columns, timestamp_type = {}, table.capabilities.time %}
    {% for role, type in {
        'valid_from': timestamp_type, 'load_ts': timestamp_type, 'source_load_ts': timestamp_type, 'valid_to': timestamp_type,
        'record_source': hubsat.get_text_type(), 'updated_by': hubsat.get_text_type(), 'deleted': 'boolean', 'inferred': 'boolean',
        'is_current': 'boolean',
    }.items() %}
        {% do system_columns.update({table.dv[role]: {'name': system_names[role], 'sql': table.dv[role], 'type': type, 'fixed': true}}) %}
    {% endfor %}
    {% do system_columns.update({table.dv.load_number: {'name': table.dv.load_number, 'sql': table.dv.load_number,
        'type': 'bigint', 'fixed': true}}) %}

    {% if table.stored %}
        {% set optional_columns = ([table.dv.inferred] if table.infers_ends else [])
            + ([table.dv.source_load_ts] if table.joined_load_ts else [])
            + ([table.dv.valid_to, table.dv.is_current, table.dv.updated_by] if table.end_dates else []) %}
        {% set required_columns = hubsat.get_typed_columns(table.columns | reject('eq', table.joined_load_ts) | list
            + hubsat.exclude_columns(table.link_key_columns, table.columns) + (table.order if table.partition_key else [])
            + optional_columns, staged_columns, system_columns) %}
        {% do statements.extend(hubsat.get_alter_columns_statements(table.target, table.stored_columns, required_columns)) %}
    {% endif %}
    {% if table.repeats_columns %}
        {% set required_columns = hubsat.get_typed_columns(table.repeats_columns + [table.dv.load_number], staged_columns,
            system_columns) %}
        {% if table.stored and hubsat.is_existing_relation(table.repeats) %}
            {% do statements.extend(hubsat.get_alter_columns_statements(table.repeats, hubsat.fetch_columns(table.repeats.render()),
                required_columns))
                if state.requires_rescan or table.sources[0].columns is none %}
        {% else %}
            {% set create %}
                create table if not exists {{ table.repeats }} (
                    {% for column in required_columns %}
                    {{ column.sql }} {{ hubsat.get_common_type([column.type]) }}{{ ',' if not loop.last }}
                    {% endfor %}
                )
            {% endset %}
            {% set create_repeats = [create, hubsat.get_primitive('get_add_index_sql')(table.repeats.render(), table.lookup_key)] %}
        {% endif %}
    {% endif %}
    {% do hubsat.execute_statements(statements + (create_repeats if table.stored else [])) %}
    {% do return((ctes, [] if table.stored else create_repeats)) %}
{% endmacro %}


{# Sets the type of each of `columns`. Returns `ctes` with the staged rows in those types, and the statements that copy them.
   The types of an ephemeral stage are known only once its rows are materialized. #}
{% macro plan_staged_retyping(table, ctes, columns) %}
    {% set staged_tables, typed_ctes = [], {} %}
    {% for source in table.sources %}
        {% set cte = hubsat.get_cte(ctes, 'staged' ~ source.suffix) %}
        {% set staged_columns, reads = hubsat.fetch_columns(cte.temp_table), {} %}
        {% for column in columns if hubsat.find_column(staged_columns, column.name) %}
            {% do reads.update({column.name: hubsat.find_column(staged_columns, column.name)}) %}
        {% endfor %}
        {% do staged_tables.append({'name': source.name, 'source_type': source.source_type, 'rows': cte.temp_table, 'cte': cte,
            'present': staged_columns, 'reads': reads}) %}
    {% endfor %}
    {% for column in columns %}
        {% set occurrences, stored_column = [], hubsat.find_column(table.stored_columns or [], column.name) %}
        {% for staged_table in staged_tables if column.name in staged_table.reads %}
            {% do occurrences.append((staged_table.rows, staged_table.reads[column.name])) %}
        {% endfor %}
        {% if occurrences %}
            {% set occurrences = ([(none, column)] + occurrences + [(table.target, stored_column)])
                | selectattr('1') | selectattr('1.type') | list %}
            {% do hubsat.set_column_type(column,
                hubsat.resolve_column_type(column.name, occurrences if column.key_definitions or column.kind == 'text'
                else hubsat.exclude_converted_text(occurrences, stored_column))) %}
        {% endif %}
    {% endfor %}
    {% do hubsat.convert_text_columns(table, columns, staged_tables) %}
    {% for staged_table in staged_tables %}
        {% set values, cte = {}, staged_table.cte %}
        {% for column in columns if column.name in staged_table.reads %}
            {% do values.update({staged_table.reads[column.name].name: hubsat.cast_to_stored_type(staged_table.reads[column.name],
                column.type)}) %}
        {% endfor %}
        {% set select_list = [] %}
        {% for column in staged_table.present %}
            {% do select_list.append(hubsat.add_alias(values.get(column.name, column.sql), column.sql)) %}
        {% endfor %}
        {% if select_list != staged_table.present | map(attribute='sql') | list %}
            {% do typed_ctes.update({cte.name: [
                dict(cte, name='untyped_' ~ cte.name),
                dict(cte, name='typed_' ~ cte.name, sql='select ' ~ select_list | join(', ') ~ ' from ' ~ cte.temp_table,
                    temp_table=none, materialize=cte.joined_columns),
                dict(cte, sql='select * from typed_' ~ cte.name, depends_on=['typed_' ~ cte.name], temp_table=none),
            ]}) %}
        {% endif %}
    {% endfor %}
    {% set all_ctes = [] %}
    {% for cte in ctes %}
        {% do all_ctes.extend(typed_ctes.get(cte.name, [cte])) %}
    {% endfor %}
    {% do return(hubsat.plan_materialization(table, all_ctes)) %}
{% endmacro %}


{% macro get_typed_columns(columns, staged_columns, system_columns) %}
    {% set typed_columns = [] %}
    {% for column in columns %}
        {% do typed_columns.append(system_columns[column] if column is string else staged_columns[column.name]) %}
    {% endfor %}
    {% do return(typed_columns) %}
{% endmacro %}


{# Returns the statements that add and widen columns of `relation`. No column is ever dropped or narrowed. #}
{% macro get_alter_columns_statements(relation, stored_columns, required_columns) %}
    {% set statements = [] %}
    {% for column in required_columns %}
        {% set stored_column = hubsat.find_column(stored_columns, column.name) %}
        {% if not stored_column %}
            {% do statements.append('alter table ' ~ relation ~ ' add column ' ~ column.sql ~ ' '
                ~ hubsat.get_common_type([column.type])) %}
        {% elif not column.get('fixed') and stored_column.type | lower != column.type | lower %}
            {% set type = hubsat.raise_incompatible_types_error(column.name, [stored_column.type, column.type]) if column.surrogate
                else hubsat.get_common_type([stored_column.type, column.type]) or column.type %}
            {% if type | lower != stored_column.type | lower %}
                {% do hubsat.drop_dependent_views(relation, stored_column) %}
                {% do statements.append(hubsat.get_primitive('get_alter_type_sql')(relation, stored_column, type,
                    hubsat.cast_to_stored_type(stored_column, type))
                    or hubsat.raise_unsupported_widening_error(column.name, stored_column.type, type)) %}
            {% endif %}
        {% endif %}
    {% endfor %}
    {% do return(statements) %}
{% endmacro %}


{% macro raise_unsupported_widening_error(column_name, stored_type, new_type) %}
    {% set message %}
        The column '{{ column_name }}' must be widened from {{ stored_type }} to {{ new_type }}, which {{ adapter.type() }} cannot do
        in place. Cast it in the columns argument of the stage, or load the new type under a new column name.
    {% endset %}
    {% do hubsat.raise_error('unsupported_on_engine', message) %}
{% endmacro %}


{# Drops the dbt views that read `column`, since Postgres cannot change the type of a column that a view reads. dbt also drops them
   when it rebuilds a table, and recreates them on their next run. Any other view is an error. #}
{% macro drop_dependent_views(relation, column) %}
    {% set query = hubsat.get_primitive('get_dependent_views_sql')(relation.render(), column.name) %}
    {% for schema, name in (hubsat.fetch_rows(query) if query else []) %}
        {% if (schema, name) not in hubsat.list_dbt_relations() %}
            {% set message %}
                Cannot change the type of the column '{{ column.name }}', because the view {{ schema }}.{{ name }} reads it.
                Drop that view, run again, and then recreate it.
            {% endset %}
            {% do hubsat.raise_error('dependent_view', message) %}
        {% endif %}
        {% do hubsat.log_info("changes the type of '" ~ column.name ~ "', and drops " ~ name
            ~ ' and the views over it until they next run.') %}
        {% do adapter.drop_relation(api.Relation.create(relation.database, schema, name, 'view')) %}
    {% endfor %}
{% endmacro %}
