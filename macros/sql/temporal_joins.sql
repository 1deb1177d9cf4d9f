{# Temporal joins whose cost is never quadratic in the number of versions. #}

{# Appends the CTE `covered`: each row of `periods_cte` (from dv_valid_from until `end_column`), once for each timestamp in
   `timestamps_cte` that it covers and that has the same `partition_key`. That timestamp is dv_match_ts, and comes with its
   `passthrough_columns`. `suffix` is appended to each CTE name. Pass is_barrier=false if the result is not joined again. The timestamps
   are numbered and the periods expanded over those numbers, because a range join costs versions times timestamps. #}
{% macro add_interval_join_ctes(ctes, dv, partition_key, periods_cte, columns, end_column, timestamps_cte, passthrough_columns=[],
    suffix='', is_barrier=true) %}
    {% set time_key, partition_clause = partition_key + [dv.valid_from], 'partition by ' ~ hubsat.get_column_csv(partition_key) %}
    {% set times_cte, started_cte = 'numbered_times' ~ suffix, 'started' ~ suffix %}
    {% set spans_cte, numbered_cte = 'spans' ~ suffix, 'numbered_timestamps' ~ suffix %}
    {% call hubsat.add_cte(ctes, times_cte, [timestamps_cte, periods_cte],
        'The number of timestamps that precede each timestamp or period boundary.') %}
        select
            {{ hubsat.get_select_list(time_key) }}
            cast(sum(max({{ dv.is_selected }})) over (
                {{ partition_clause if partition_key }}
                order by {{ dv.valid_from }} rows unbounded preceding
            ) - max({{ dv.is_selected }}) as bigint) as {{ dv.row_number }}
        from (
            {% for input_cte, column, is_selected in [
                (timestamps_cte, dv.valid_from, 1), (periods_cte, dv.valid_from, 0), (periods_cte, end_column, 0)
            ] %}
            {{ 'union all' if not loop.first }}
            select
                {{ hubsat.get_select_list(partition_key) }}
                {{ hubsat.add_alias(column, dv.valid_from) }},
                {{ is_selected }} as {{ dv.is_selected }}
            from {{ input_cte }}
            {% endfor %}
        ) as times
        group by {{ hubsat.get_column_csv(time_key) }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, started_cte, [periods_cte, times_cte],
        'Each period, with the number of its first timestamp.', is_barrier=true) %}
        select
            {{ hubsat.get_select_list(columns + [end_column], periods_cte) }}
            {{ times_cte }}.{{ dv.row_number }}
        from {{ periods_cte }}
        inner join {{ times_cte }}
            on {{ hubsat.get_equality_condition(time_key, periods_cte, times_cte) }}
    {% endcall %}
    {% set number, series_join = hubsat.get_primitive('get_integer_series')(started_cte ~ '.' ~ dv.row_number,
        times_cte ~ '.' ~ dv.row_number ~ ' - 1') %}
    {% set partition_condition = hubsat.get_equality_condition(partition_key, started_cte, times_cte) ~ '\nand ' if partition_key %}
    {% call hubsat.add_cte(ctes, spans_cte, [started_cte, times_cte],
        'Each period, with the numbers of the timestamps that it covers.', is_barrier=is_barrier) %}
        select
            {{ hubsat.get_select_list(columns, started_cte) }}
            {{ number }} as {{ dv.row_number }}
        from {{ started_cte }}
        inner join {{ times_cte }}
            on {{ partition_condition }}{{ started_cte }}.{{ end_column }} = {{ times_cte }}.{{ dv.valid_from }}
        {{ series_join }}
        where {{ started_cte }}.{{ dv.row_number }} < {{ times_cte }}.{{ dv.row_number }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, numbered_cte, [timestamps_cte], is_barrier=true) %}
        select
            {{ hubsat.get_select_list(time_key + passthrough_columns) }}
            row_number() over ({{ partition_clause ~ ' ' if partition_key }}order by {{ dv.valid_from }}) - 1 as {{ dv.row_number }}
        from {{ timestamps_cte }}
        group by {{ hubsat.get_column_csv(time_key + passthrough_columns) }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'covered' ~ suffix, [spans_cte, numbered_cte],
        'Each period, once for each timestamp that it covers.', is_barrier=is_barrier) %}
        select
            {{ hubsat.get_select_list(columns, spans_cte) }}
            {{ hubsat.get_select_list(passthrough_columns, numbered_cte) }}
            {{ numbered_cte }}.{{ dv.valid_from }} as {{ dv.match_ts }}
        from {{ spans_cte }}
        inner join {{ numbered_cte }}
            on {{ hubsat.get_equality_condition(partition_key + [dv.row_number], spans_cte, numbered_cte) }}
    {% endcall %}
{% endmacro %}


{# Appends the CTE `name`, an as-of join that uses two sorts and no SQL join: the `columns` of each row of `input_cte`, with the
   `passthrough_columns` of the latest row of `states_cte` at or before it, or NULLs. Both CTEs must have `partition_columns` and
   `time_column`. #}
{% macro add_asof_join_ctes(ctes, dv, name, input_cte, columns, states_cte, passthrough_columns, partition_columns, time_column) %}
    {% set input_columns = hubsat.get_quoted_names(columns) | reject('in', hubsat.get_quoted_names(partition_columns + [time_column]))
        | list %}
    {% call hubsat.add_cte(ctes, name ~ '_ordered', [input_cte, states_cte], 'Rows and states in time order. Each state starts a group.') %}
        select
            *,
            count(case when {{ dv.origin }} = 0 then 1 end) over (
                partition by {{ hubsat.get_column_csv(partition_columns) }}
                order by {{ time_column }}, {{ dv.origin }}
                rows unbounded preceding
            ) as {{ dv.row_number }}
        from (
            select
                {{ hubsat.get_select_list(partition_columns + [time_column]) }}
                {{ hubsat.get_select_list(input_columns) }}
                {{ hubsat.get_null_columns(passthrough_columns) }}
                1 as {{ dv.origin }}
            from {{ input_cte }}
            union all
            select
                {{ hubsat.get_select_list(partition_columns + [time_column]) }}
                {{ hubsat.get_null_columns(input_columns) }}
                {{ hubsat.get_select_list(passthrough_columns) }}
                0 as {{ dv.origin }}
            from {{ states_cte }}
        ) as rows_and_states
    {% endcall %}
    {% set window = hubsat.get_window('since_state',
        'partition by ' ~ hubsat.get_column_csv(partition_columns + [dv.row_number]) ~ ' order by ' ~ dv.origin) %}
    {% call hubsat.add_cte(ctes, name, [name ~ '_ordered'], 'Each row takes the columns of the state that starts its group.') %}
        select
            {{ hubsat.get_column_list(columns + passthrough_columns) }}
        from (
            select
                {{ hubsat.get_select_list(columns) }}
                {% for column in hubsat.get_quoted_names(passthrough_columns) %}
                first_value({{ column }}) over {{ window.reference }} as {{ column }},
                {% endfor %}
                {{ dv.origin }}
            from {{ name }}_ordered
            {{ window.clause }}
        ) as grouped_rows
        where {{ dv.origin }} > 0
    {% endcall %}
{% endmacro %}


{# Appends the CTE `name`: `input_cte`, with the `value_columns` of the latest row of `versions_cte` at or before each row.
   `active_column` is true if that version is not a delete. A delete sets `value_columns` to NULL, but not `audit_columns` ({alias: SQL}).
   `columns` lists the columns of `input_cte`, and is extended in place with the new ones. #}
{% macro add_inherited_value_ctes(ctes, dv, name, input_cte, columns, versions_cte, value_columns, active_column, key, audit_columns={}) %}
    {% call hubsat.add_cte(ctes, name ~ '_states', [versions_cte], is_inlined=true) %}
        select
            {{ hubsat.get_select_list(key + [dv.valid_from]) }}
            {% for column in value_columns %}
            case when not {{ dv.deleted }} then {{ column.sql }} end as {{ column.sql }},
            {% endfor %}
            {% for alias, expression in audit_columns.items() %}
            {{ expression }} as {{ alias }},
            {% endfor %}
            not {{ dv.deleted }} as {{ active_column }}
        from {{ versions_cte }}
    {% endcall %}
    {% set passthrough_columns = value_columns + audit_columns | list + [active_column] %}
    {% do hubsat.add_asof_join_ctes(ctes, dv, name, input_cte, columns, name ~ '_states', passthrough_columns, key, dv.valid_from) %}
    {% do columns.extend(passthrough_columns) %}
{% endmacro %}
