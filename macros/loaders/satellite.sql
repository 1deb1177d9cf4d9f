{# Returns the query of any satellite. For the keys in a load it merges stored rows, repeats and staged records in time order, and
   selects each record that differs from the previous row. #}
{% macro build_satellite_query(table, staged_ctes, strategy) %}
    {% set ctes = staged_ctes[:] %}
    {% set record_table, records_cte = hubsat.add_record_ctes(ctes, table, strategy) %}
    {% if strategy.unique_key_sources and not table.stored %}
        {% call hubsat.add_cte(ctes, 'changes', ['records']) %}
            {{ hubsat.get_first_versions_sql(record_table, 'records', 'not ' ~ table.dv.deleted) }}
        {% endcall %}
    {% else %}
        {% do hubsat.add_candidate_ctes(ctes, record_table, strategy) %}
        {% do hubsat.add_merged_ctes(ctes, record_table) %}
        {% do hubsat.add_change_ctes(ctes, record_table, strategy) %}
    {% endif %}
    {% set rows = hubsat.add_new_row_ctes(ctes, table, strategy) %}
    {% do return({
        'ctes': ctes, 'select': hubsat.get_satellite_select_sql(table, rows), 'depends_on': [rows],
        'record_table': record_table, 'records_cte': records_cte,
    }) %}
{% endmacro %}


{# Appends the CTE `merged`. `dv.origin` orders the rows of one timestamp: 0 stored, 1 reinstated, 2 staged, 3 inferred from an end
   date. #}
{% macro add_merged_ctes(ctes, table) %}
    {% set dv, set_repeats = table.dv, ['set_repeats'] if table.sets and table.has_sets else [] %}
    {% do hubsat.add_set_repeat_ctes(ctes, table) if set_repeats %}
    {% do hubsat.add_end_date_ctes(ctes, table, set_repeats) if table.infers_ends %}
    {% set has_reinstated_records = table.stored and ((table.stored_repeats and not table.recomputes_history) or set_repeats
        or table.infers_ends) %}
    {% do hubsat.add_reinstated_record_ctes(ctes, table, set_repeats) if has_reinstated_records %}
    {% set branches = [
        ('candidate_records', 2, 'false', 'not ' ~ hubsat.get_tombstone_condition(dv) if table.infers_ends),
        ('stored', 0, dv.inferred, hubsat.get_exists_condition('candidate_records', table.partition_key, 'stored')) if table.stored,
        ('reinstated_records', 1, dv.inferred, none) if has_reinstated_records,
        ('implied', 3, 'true', dv.match_ts ~ ' is null') if table.infers_ends,
    ] | select | list %}
    {% set select_list = hubsat.get_select_list(table.partition_key + table.value_columns + table.extra + table.audit_columns
        + [dv.deleted]) %}
    {% call hubsat.add_cte(ctes, 'merged', branches | map('first') | list, 'Stored rows and new records, in one history.') %}
        {% for rows, origin, inferred, condition in branches %}
        {{ 'union all' if not loop.first }}
        select
            {{ select_list }}
            {{ hubsat.add_alias(inferred, dv.inferred) ~ ',' if table.infers_ends }}
            {{ dv.revision if origin == 0 else '-1 as ' ~ dv.revision }},
            {{ origin }} as {{ dv.origin }}
        from {{ rows }}
        {{ 'where ' ~ condition if condition }}
        {% endfor %}
    {% endcall %}
{% endmacro %}


{# Appends the CTE `changes`: the merged rows to insert, each with its revision. #}
{% macro add_change_ctes(ctes, table, strategy) %}
    {% set dv, key = table.dv, table.partition_key %}
    {% set order = [dv.valid_from] + ([dv.origin, dv.revision] if table.stored else [])
        + ([hubsat.get_precedence_order(table)] if table.ranked else [])
        + hubsat.get_tie_breakers(table.passthrough_columns + table.extra) %}
    {% set window = hubsat.get_window('timeline', 'partition by ' ~ hubsat.get_column_csv(key) ~ ' order by ' ~ order | join(', ')) %}
    {% set timeline = window.reference %}
    {% set has_deletes = table.sets or table.infers_ends or table.by_periods or table.source_type.deletes %}
    {% set is_numbered = table.ranked or table.kind == 'effectivity_satellite' %}
    {% call hubsat.add_cte(ctes, 'compared', ['merged'],
        'A delete has the payload of the version that it ends.' if has_deletes and table.value_columns) %}
        select
            {{ hubsat.get_select_list(key) }}
            {% for column in table.value_columns %}
            {{ 'case when ' ~ dv.deleted ~ ' then lag(' ~ column.sql ~ ') over ' ~ timeline ~ ' else ' ~ column.sql ~ ' end as '
                if has_deletes }}{{ column.sql }},
            {% endfor %}
            {{ hubsat.get_select_list(table.extra + table.audit_columns + [dv.deleted, dv.origin]
                + ([dv.inferred] if table.infers_ends else [])) }}
            {# Unless `table.ranked`, a timestamp gains at most one row, which follows its last stored revision. #}
            {% if table.ranked %}
            {{ dv.revision }},
            {% elif table.stored %}
            case
                when lag({{ dv.valid_from }}) over {{ timeline }} = {{ dv.valid_from }} then lag({{ dv.revision }}) over {{ timeline }} + 1
                else 0
            end as {{ dv.revision }},
            {% else %}
            0 as {{ dv.revision }},
            {% endif %}
            {% if table.kind == 'status_satellite' %}
            lag({{ dv.deleted }}, 1, true) over {{ timeline }} as {{ dv.was_deleted }},
            {% endif %}
            {{ 'row_number() over ' ~ timeline ~ ' as ' ~ dv.row_number ~ ',' if is_numbered }}
            {{ hubsat.get_period_start_condition(table, window) }} as {{ dv.changed }}
        from merged
        {{ window.clause }}
    {% endcall %}
    {% set rows = hubsat.add_optimization_barrier_cte(ctes, dv, 'compared', key)
        if not table.loading else {'name': 'compared', 'changed': dv.changed} %}
    {% set input_cte = hubsat.add_numbered_cte(ctes, table, rows) if is_numbered else rows.name %}
    {% call hubsat.add_cte(ctes, 'changes', [input_cte, 'first_batch', 'affected_keys' if strategy.key_pruning],
        'New records that differ from the previous row.') %}
        select
            {{ hubsat.get_column_list(hubsat.get_change_columns(table)) }}
        from {{ input_cte }}
        where {{ rows.changed }} and {{ dv.origin }} > 0
        {% if strategy.key_pruning == 'first_batch' %}
        union all
        {{ hubsat.get_first_versions_sql(table, 'first_batch', hubsat.get_unchanged_key_condition(table, 'first_batch')) }}
        {% endif %}
    {% endcall %}
{% endmacro %}


{% macro get_change_columns(table) %}
    {% set dv = table.dv %}
    {% do return(table.partition_key + table.value_columns + table.extra + table.audit_columns + [
        dv.deleted, dv.origin, dv.inferred if table.infers_ends, dv.was_deleted if table.kind == 'status_satellite', dv.revision,
        dv.start_ts if table.kind == 'effectivity_satellite',
    ] | select | list) %}
{% endmacro %}


{# Appends the CTE `numbered`, with the revision of each change and the start of each relationship, and returns its name. #}
{% macro add_numbered_cte(ctes, table, rows) %}
    {% set dv, key = table.dv, table.partition_key %}
    {% call hubsat.add_cte(ctes, 'numbered', [rows.name], 'A further change at the same timestamp is its next revision.') %}
        select
            {{ hubsat.get_select_list(hubsat.get_change_columns(table) | reject('in', [dv.revision, dv.start_ts]) | list
                + [rows.changed]) }}
            {% if table.kind == 'effectivity_satellite' %}
            max(case when {{ dv.changed }} and not {{ dv.deleted }} then {{ dv.valid_from }} end) over (
                partition by {{ hubsat.get_column_csv(key) }}
                order by {{ dv.row_number }} rows unbounded preceding
            ) as {{ dv.start_ts }},
            {% endif %}
            {{ hubsat.get_next_revision(dv, key) ~ ' as ' if table.ranked }}{{ dv.revision }}
        from {{ rows.name }}
        where {{ rows.changed }} or {{ dv.origin }} = 0
    {% endcall %}
    {% do return('numbered') %}
{% endmacro %}


{# Returns a query for `rows` with the columns of `changes`. Each row must be the only one of its key. #}
{% macro get_first_versions_sql(table, rows, condition) %}
    {% set constants = {table.dv.origin: '2', table.dv.revision: '0', table.dv.was_deleted: 'true'} %}
    select
        {% for name in hubsat.get_quoted_names(hubsat.get_change_columns(table)) %}
        {{ constants[name] ~ ' as ' if name in constants }}{{ name }}{{ ',' if not loop.last }}
        {% endfor %}
    from {{ rows }}
    where {{ condition }}
{% endmacro %}


{# Returns the expression for a new row's revision, over stored rows (origin 0) and new rows (revision -1). #}
{% macro get_next_revision(dv, key) -%}
    {%- set window_clause = 'over (partition by ' ~ hubsat.get_column_csv(key + [dv.valid_from]) ~ ' order by ' ~ dv.row_number
        ~ ' rows unbounded preceding)' -%}
    cast(
        max({{ dv.revision }}) {{ window_clause }}
        + count(nullif({{ dv.origin }}, 0)) {{ window_clause }}
        as integer
    )
{%- endmacro %}
