{# Appends the CTEs `member_versions` and `set_rows`. With valid_to, each row of a multi-active satellite has its own period, and the set
   at a timestamp is all rows whose period contains it. A run may stage only some of them, so the repeats table stores every row. #}
{% macro add_member_period_ctes(ctes, table, rows) %}
    {% set dv, key, high_date = table.dv, table.partition_key, hubsat.get_high_date() %}
    {% set value_columns = table.child_key + table.payload + table.extra %}
    {% set member_key = key + hubsat.get_comparable_values(table.child_key or table.payload) %}
    {% set columns = key + value_columns + table.audit_columns + [dv.deleted, dv.valid_to] %}

    {% call hubsat.add_cte(ctes, 'member_records', [rows, 'stored_repeats']) %}
        select
            {{ hubsat.get_select_list(key + value_columns + table.audit_columns + [dv.deleted]) }}
            {{ hubsat.get_row_end(dv, table.source_type) }} as {{ dv.valid_to }},
            2 as {{ dv.origin }},
            0 as {{ dv.load_number }}
        from {{ rows }}
        {% if table.stored_repeats %}
        union all
        select
            {{ hubsat.get_select_list(columns) }}
            1 as {{ dv.origin }},
            {{ dv.load_number }}
        from stored_repeats
        {% endif %}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'member_versions', ['member_records']) %}
        {{ hubsat.get_deduplicate_sql(dv, 'member_records', columns + [dv.origin], member_key + [dv.valid_from],
            hubsat.get_precedence_order(table, descending=true) ~ ', '
            ~ [dv.origin, dv.load_number, dv.valid_to] | join(' desc, ') ~ ' desc') }}
    {% endcall %}
    {% set window = hubsat.get_window('timeline', 'partition by ' ~ hubsat.get_column_csv(member_key) ~ ' order by ' ~ dv.valid_from) %}
    {% call hubsat.add_cte(ctes, 'member_periods', ['member_versions']) %}
        select
            {{ hubsat.get_select_list(key + value_columns + table.audit_columns) }}
            {# A child key's version ends when its next starts. With no child key, equal rows are active while any of them is. #}
            least(
                {{ dv.valid_to if table.child_key else 'max(' ~ dv.valid_to ~ ') over ' ~ window.reference }},
                lead({{ dv.valid_from }}, 1, {{ high_date }}) over {{ window.reference }}
            ) as {{ dv.valid_to }}
        from member_versions
        {{ window.clause }}
    {% endcall %}
    {% set window = hubsat.get_window('timeline',
        'partition by ' ~ hubsat.get_column_csv(key) ~ ' order by ' ~ dv.valid_from ~ ' rows unbounded preceding') %}
    {% call hubsat.add_cte(ctes, 'set_timestamps', ['member_versions', 'member_periods', 'stored_members'],
        'A set may change where a row starts or ends, or previously did.') %}
        select
            {{ hubsat.get_select_list(key + [dv.valid_from]) }}
            max(max({{ dv.load_ts }})) over {{ window.reference }} as {{ dv.load_ts }},
            min(min({{ dv.record_source }})) over {{ window.reference }} as {{ dv.record_source }},
            max(max({{ dv.origin }})) over {{ window.reference }} as {{ dv.origin }}
        from (
            {% for cte, timestamp, origin in [('member_versions', dv.valid_from, dv.origin), ('member_periods', dv.valid_to, 0)]
                + ([('stored_members', dv.valid_from, 0)] if table.stored else []) %}
            {{ 'union all' if not loop.first }}
            select
                {{ hubsat.get_select_list(key + [dv.load_ts, dv.record_source]) }}
                {{ hubsat.add_alias(timestamp, dv.valid_from) }},
                {{ hubsat.add_alias(origin, dv.origin) }}
            from {{ cte }}
            where {{ timestamp }} < {{ high_date }}
            {% endfor %}
        ) as all_timestamps
        group by {{ hubsat.get_column_csv(key + [dv.valid_from]) }}
        {{ window.clause }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'open_timestamps', ['set_timestamps'],
        'The timestamps at or after the first staged row.', is_inlined=true) %}
        select *
        from set_timestamps
        where {{ dv.origin }} = 2
    {% endcall %}
    {% do hubsat.add_interval_join_ctes(ctes, dv, key, 'member_periods', key + value_columns + table.order, dv.valid_to,
        'open_timestamps') %}
    {% call hubsat.add_cte(ctes, 'set_rows', ['open_timestamps', 'covered']) %}
        select
            {{ hubsat.get_select_list(key + [dv.valid_from, dv.load_ts, dv.record_source], 'open_timestamps') }}
            {{ hubsat.get_select_list(value_columns, 'covered') }}
            {{ 'case when false then covered.' ~ dv.order ~ ' end as ' ~ dv.order ~ ',' if table.order }}
            covered.{{ dv.match_ts }} is null as {{ dv.deleted }}
        from open_timestamps
        left join covered
            on {{ hubsat.get_equality_condition(key, 'open_timestamps', 'covered') }}
            and open_timestamps.{{ dv.valid_from }} = covered.{{ dv.match_ts }}
    {% endcall %}
{% endmacro %}
