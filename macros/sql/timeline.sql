{# Appends the CTE `name`: a link's key with its driving key and `extra_columns`. #}
{% macro add_driving_key_cte(ctes, link, driver, extra_columns=[], name='link_keys') %}
    {% set columns = link.key + extra_columns %}
    {% for column in driver if column.get('normalization') or column.link_column not in extra_columns %}
        {% do columns.append(hubsat.get_hash_key([dict(column.normalization, column=column.link_column)]) ~ ' as ' ~ column.sql
            if column.get('normalization') else column) %}
    {% endfor %}
    {% call hubsat.add_cte(ctes, name, [link.relation], is_inlined=true) %}
        select
            {{ hubsat.get_column_list(columns) }}
        from {{ link.relation }}
    {% endcall %}
{% endmacro %}


{# Appends the CTE `name`: for each key and valid_from, the rows of `input_cte` with the highest revision. #}
{% macro add_latest_revision_cte(ctes, dv, key, input_cte, columns, name='latest_revisions') %}
    {% call hubsat.add_cte(ctes, name, [input_cte], 'The latest revision of each key and valid_from.') %}
        select
            {{ hubsat.get_column_list(columns) }}
        from (
            select
                {{ hubsat.get_select_list(columns | reject('eq', dv.revision) | list + [dv.revision]) }}
                max({{ dv.revision }}) over (partition by {{ hubsat.get_column_csv(key + [dv.valid_from]) }}) as {{ dv.row_number }}
            from {{ input_cte }}
        ) as revisions
        where {{ dv.revision }} >= {{ dv.row_number }}
    {% endcall %}
{% endmacro %}


{# Appends the CTE `periods`: one row for each interval in which a key's payload was unchanged or the key stayed deleted. `input_cte` has
   one row per key and valid_from. #}
{% macro add_period_ctes(ctes, table, input_cte, columns) %}
    {% set dv = table.dv %}
    {% set window = hubsat.get_window('timeline',
        'partition by ' ~ hubsat.get_column_csv(table.partition_key) ~ ' order by ' ~ dv.valid_from) %}
    {% call hubsat.add_cte(ctes, 'compared', [input_cte], 'Whether each row differs from the previous row.') %}
        select
            {{ hubsat.get_select_list(columns) }}
            {{ hubsat.get_period_start_condition(table, window) }} as {{ dv.changed }}
        from {{ input_cte }}
        {{ window.clause }}
    {% endcall %}
    {% set barrier_cte = hubsat.add_optimization_barrier_cte(ctes, dv, 'compared', table.partition_key) %}
    {% call hubsat.add_cte(ctes, 'periods', [barrier_cte.name], 'Consecutive equal rows merge into the first of them.') %}
        select
            {{ hubsat.get_select_list(columns) }}
            lead({{ dv.valid_from }}, 1, {{ hubsat.get_high_date() }}) over {{ window.reference }} as {{ dv.valid_to }},
            lag({{ dv.deleted }}) over {{ window.reference }} as {{ dv.was_deleted }}
        from {{ barrier_cte.name }}
        where {{ barrier_cte.changed }}
        {{ window.clause }}
    {% endcall %}
{% endmacro %}


{# Returns the `name` of a CTE with the rows of `input_cte`, and as `changed` a column for dv_changed that is safe to filter on. An engine
   that `infers_from_filters` must not see the underlying comparison, so there it passes through a window that needs no additional
   sort. #}
{% macro add_optimization_barrier_cte(ctes, dv, input_cte, key) %}
    {% if not hubsat.get_capabilities()['infers_from_filters'] %}
        {% do return({'name': input_cte, 'changed': dv.changed}) %}
    {% endif %}
    {% call hubsat.add_cte(ctes, input_cte ~ '_barrier', [input_cte]) %}
        select
            *,
            max({{ dv.changed }}) over (
                partition by {{ hubsat.get_column_csv(key) }}
                order by {{ dv.valid_from }} rows between current row and current row
            ) as {{ dv.changed }}_barrier
        from {{ input_cte }}
    {% endcall %}
    {% do return({'name': input_cte ~ '_barrier', 'changed': dv.changed ~ '_barrier'}) %}
{% endmacro %}


{# Returns the valid_from of a key's next row, or `end_ts` for its last row. #}
{% macro get_next_valid_from(dv, key, end_ts, by_revision=false) -%}
    lead({{ dv.valid_from }}, 1, {{ end_ts }}) over (
        partition by {{ hubsat.get_column_csv(key) }}
        order by {{ dv.valid_from }}{{ ', ' ~ dv.revision if by_revision }}
    )
{%- endmacro %}


{# Returns the `order by` list that selects an scd1 column's value: the latest non-deleted version that has started sorts first. #}
{% macro get_current_first_order(dv) %}
    {% do return(dv.deleted ~ ', case when ' ~ dv.valid_from ~ ' <= ' ~ hubsat.get_current_timestamp() ~ ' then ' ~ dv.valid_from
        ~ ' end desc nulls last, '
        ~ dv.valid_from) %}
{% endmacro %}


{% macro get_status_code(dv) %}
    {% do return(hubsat.cast_to_text("case when " ~ dv.deleted ~ " then 'D' when " ~ dv.was_deleted
        ~ " is distinct from false then 'I' else 'U' end")) %}
{% endmacro %}


{# Returns the dv_end_ts of a row of an effectivity satellite. #}
{% macro get_stored_end_ts(dv) %}
    {% do return('case when ' ~ dv.deleted ~ ' then ' ~ dv.valid_from ~ ' else ' ~ hubsat.get_high_date() ~ ' end') %}
{% endmacro %}


{# Returns a query of a historized table's versions, each with `starts_at`, `ends_at` and the `next_start` of its key. #}
{% macro get_next_start_sql(relation, key, starts_at, ends_at) -%}
    select
        {{ hubsat.get_select_list(key) }}
        starts_at,
        ends_at,
        lead(starts_at) over (partition by {{ hubsat.get_column_csv(key) }} order by starts_at, ends_at) as next_start
    from (
        select distinct
            {{ hubsat.get_select_list(key) }}
            {{ starts_at }} as starts_at,
            {{ ends_at }} as ends_at
        from {{ relation }}
    ) as distinct_versions
{%- endmacro %}
