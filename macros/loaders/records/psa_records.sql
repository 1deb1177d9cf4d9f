{# Appends the CTEs `live_rows` and `key_timestamps`: for each timestamp at which a row of a key starts or ends or the target has a row,
   whether a row starts and how many are active. A correction's load timestamp propagates to later timestamps. #}
{% macro add_key_timestamp_ctes(ctes, table, columns, stored_cte) %}
    {% set dv, key, period_end_columns = table.dv, table.partition_key, hubsat.get_period_end_columns(table.dv) %}
    {% call hubsat.add_cte(ctes, 'live_rows', ['staged']) %}
        select
            {{ hubsat.get_column_list(columns + table.audit_columns + [dv.valid_to, dv.min_ts] + period_end_columns) }}
        from staged
        where not {{ dv.deleted }}
            and {{ dv.valid_to }} > {{ dv.valid_from }}
            and not {{ hubsat.get_zero_key_condition(table.zero_columns) }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'lookup_keys', ['staged']) %}
        select
            {{ hubsat.get_select_list(table.lookup_key) }}
            min({{ dv.min_ts }}) as {{ dv.min_ts }},
            max({{ dv.load_ts }}) as {{ dv.load_ts }}
        from staged
        where not {{ hubsat.get_zero_key_condition(table.zero_columns) }}
        group by {{ hubsat.get_column_csv(table.lookup_key) }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'row_events', ['live_rows'] + ([stored_cte, 'lookup_keys'] if table.stored else [])) %}
        select
            {{ hubsat.get_select_list(key + table.audit_columns + [dv.min_ts]) }}
            1 as {{ dv.live }},
            false as {{ dv.deleted }}
        from live_rows
        union all
        select
            {{ hubsat.get_select_list(key) }}
            {{ dv.valid_to }} as {{ dv.valid_from }},
            {{ period_end_columns[1] }} as {{ dv.load_ts }},
            {{ period_end_columns[2] }} as {{ dv.record_source }},
            {{ dv.min_ts }},
            -1 as {{ dv.live }},
            {{ period_end_columns[0] }} as {{ dv.deleted }}
        from live_rows
        where {{ dv.valid_to }} < {{ hubsat.get_high_date() }}
        {% if table.stored %}
        union all
        select
            {{ hubsat.get_select_list(key + [dv.valid_from], stored_cte) }}
            lookup_keys.{{ dv.load_ts }},
            {{ stored_cte }}.{{ dv.record_source }},
            lookup_keys.{{ dv.min_ts }},
            0 as {{ dv.live }},
            false as {{ dv.deleted }}
        from {{ stored_cte }}
        inner join lookup_keys on {{ hubsat.get_equality_condition(table.lookup_key, stored_cte, 'lookup_keys') }}
        {% endif %}
    {% endcall %}
    {% set window = hubsat.get_window('timeline',
        'partition by ' ~ hubsat.get_column_csv(key) ~ ' order by ' ~ dv.valid_from ~ ' rows unbounded preceding') %}
    {% call hubsat.add_cte(ctes, 'key_timestamps', ['row_events']) %}
        select
            {{ hubsat.get_select_list(key + [dv.valid_from]) }}
            coalesce(
                max(max(case when {{ dv.live }} <> 0 then {{ dv.load_ts }} end)) over {{ window.reference }},
                max({{ dv.load_ts }})
            ) as {{ dv.load_ts }},
            min({{ dv.record_source }}) as {{ dv.record_source }},
            {{ dv.valid_from }} >= min({{ dv.min_ts }}) as {{ dv.is_selected }},
            max({{ dv.live }}) = 1 as {{ dv.changed }},
            {{ table.capabilities.bool_or }}({{ dv.deleted }}) as {{ dv.deleted }},
            sum(sum({{ dv.live }})) over {{ window.reference }} as {{ dv.live }}
        from row_events
        group by {{ hubsat.get_column_csv(key + [dv.valid_from]) }}
        {{ window.clause }}
    {% endcall %}
{% endmacro %}


{# The second-level stage over a PSA. Appends the CTE `keyed`, in the form of an ordinary source: at each timestamp, a key's row, its
   complete set of rows, or a delete. #}
{% macro add_psa_record_ctes(ctes, table, stored_cte) %}
    {% set dv, key = table.dv, table.partition_key %}
    {% set columns = hubsat.deduplicate_columns(key + table.columns) %}
    {% set value_columns = columns | rejectattr('name', 'in', key | map(attribute='name') | list) | list %}
    {% set is_single_active = table.kind in ['satellite', 'status_satellite'] %}
    {% do hubsat.add_key_timestamp_ctes(ctes, table, columns, stored_cte) %}
    {% call hubsat.add_cte(ctes, 'open_timestamps', ['key_timestamps'], is_inlined=true) %}
        select *
        from key_timestamps
        where {{ dv.is_selected }}{{ ' and not ' ~ dv.changed if is_single_active }}
    {% endcall %}

    {% if table.kind == 'effectivity_satellite' %}
        {% call hubsat.add_cte(ctes, 'active_rows', ['live_rows']) %}
            {{ hubsat.get_deduplicate_sql(dv, 'live_rows', columns + [dv.valid_from], key + [dv.valid_from],
                ([dv.load_ts] + hubsat.get_tie_breakers(value_columns)) | join(', ')) }}
        {% endcall %}
    {% else %}
        {% do hubsat.add_extended_period_cte(ctes, table, columns) if is_single_active %}
        {% do hubsat.add_interval_join_ctes(ctes, dv, key,
            'extended_periods' if is_single_active else 'live_rows', columns + [dv.valid_from], dv.valid_to,
            'open_timestamps') %}
        {% call hubsat.add_cte(ctes, 'active_rows', ['covered'], 'Of several active rows, the latest applies.' if is_single_active) %}
            select
                {{ hubsat.get_select_list(columns) }}
                {{ dv.match_ts }} as {{ dv.valid_from }}
            {% if is_single_active %}
            from (
                {{ hubsat.get_deduplicate_sql(dv, 'covered', columns + [dv.match_ts], key + [dv.match_ts],
                    ([dv.valid_from ~ ' desc'] + hubsat.get_tie_breakers(value_columns)) | join(', ')) }}
            ) as latest_rows
            {% else %}
            from covered
            {% endif %}
        {% endcall %}
    {% endif %}

    {% set deleted_condition = 'open_timestamps.' ~ dv.live ~ ' = 0' if table.kind == 'effectivity_satellite'
        else 'active_rows.' ~ dv.valid_from ~ ' is null' %}
    {% set joins_active_rows = value_columns or table.kind != 'effectivity_satellite' %}
    {% call hubsat.add_cte(ctes, 'keyed', ['open_timestamps', 'active_rows' if joins_active_rows, 'live_rows'], materialize=key) %}
        select
            {{ hubsat.get_select_list(key + table.audit_columns, 'open_timestamps') }}
            {{ hubsat.get_select_list(value_columns, 'active_rows') }}
            {{ deleted_condition }} as {{ dv.deleted }}
        from open_timestamps
        {% if joins_active_rows %}
        left join active_rows
            on {{ hubsat.get_equality_condition(key + [dv.valid_from], 'open_timestamps', 'active_rows') }}
        {% endif %}
        {{ 'where not (' ~ deleted_condition ~ ')' if table.sampled }}
        {% if is_single_active %}
        union all
        select
            {{ hubsat.get_select_list(key + table.audit_columns + value_columns) }}
            false as {{ dv.deleted }}
        from live_rows
        where {{ dv.valid_from }} >= {{ dv.min_ts }}
        {% endif %}
    {% endcall %}
{% endmacro %}


{# Appends the CTE `extended_periods`. Only a delete ends a key: a last row that moves to another key or is filtered out is not a change,
   so its period extends to the key's next row. #}
{% macro add_extended_period_cte(ctes, table, columns) %}
    {% set dv, key = table.dv, table.partition_key %}
    {% call hubsat.add_cte(ctes, 'gaps', ['key_timestamps']) %}
        select
            {{ hubsat.get_select_list(key + [dv.valid_from]) }}
            {{ dv.live }} = 0 and not {{ dv.deleted }} as {{ dv.is_selected }},
            min(case when {{ dv.changed }} then {{ dv.valid_from }} end) over (
                partition by {{ hubsat.get_column_csv(key) }}
                order by {{ dv.valid_from }} desc
                rows unbounded preceding
            ) as {{ dv.next_ts }}
        from key_timestamps
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'extended_periods', ['live_rows', 'gaps', 'open_timestamps']) %}
        select
            {{ hubsat.get_select_list(columns + [dv.valid_from], 'live_rows') }}
            case
                when gaps.{{ dv.is_selected }} then coalesce(gaps.{{ dv.next_ts }}, {{ hubsat.get_high_date() }})
                else live_rows.{{ dv.valid_to }}
            end as {{ dv.valid_to }}
        from live_rows
        left join gaps
            on {{ hubsat.get_equality_condition(key, 'live_rows', 'gaps') }}
            and live_rows.{{ dv.valid_to }} = gaps.{{ dv.valid_from }}
        {{ 'where ' ~ hubsat.get_exists_condition('open_timestamps', key, 'live_rows') if table.has_deliveries }}
    {% endcall %}
{% endmacro %}
