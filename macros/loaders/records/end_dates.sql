{# Recomputes, for the keys in `candidate_records`, the state at each timestamp where a version ends or previously ended. Appends the CTE
   `end_records`: a delete where no version follows, and otherwise the version again, which reverts an earlier delete. Those rows are
   marked as inferred, so they never supersede a row that the source sent. #}
{% macro add_end_date_ctes(ctes, table, set_repeats) %}
    {% set dv, key, high_date = table.dv, table.partition_key, hubsat.get_high_date() %}
    {% set link_key = table.key if table.relationship_deletes else [] %}
    {% set columns = key + link_key + table.audit_columns + [dv.deleted, dv.valid_to] %}
    {% set timestamp_key = key + [dv.valid_from] %}

    {% call hubsat.add_cte(ctes, 'version_records', ['candidate_records', 'stored_repeats', 'known'] + set_repeats,
        'Every record of each version.') %}
        select
            {{ hubsat.get_select_list(columns) }}
            {{ dv.valid_to }} is null or not {{ dv.deleted }} as {{ dv.is_selected }},
            2 as {{ dv.origin }},
            0 as {{ dv.load_number }}
        from candidate_records
        {{ 'where not ' ~ hubsat.get_relationship_delete_condition(dv) if table.relationship_deletes }}
        {% if table.stored_repeats %}
        union all
        select
            {{ hubsat.get_select_list(columns) }}
            {{ dv.valid_to }} is null or not {{ dv.deleted }} as {{ dv.is_selected }},
            1 as {{ dv.origin }},
            {{ dv.load_number }}
        from stored_repeats
        where {{ hubsat.get_exists_condition('candidate_records', key, 'stored_repeats') }}
            {{ 'and not ' ~ hubsat.get_relationship_delete_condition(dv) if table.relationship_deletes }}
        {% endif %}
        {% for rows in (['known'] if table.stored else []) + set_repeats %}
        union all
        select
            {{ hubsat.get_select_list(key + link_key + table.audit_columns) }}
            false as {{ dv.deleted }},
            null as {{ dv.valid_to }},
            true as {{ dv.is_selected }},
            0 as {{ dv.origin }},
            0 as {{ dv.load_number }}
        from {{ rows }}
        where {{ hubsat.get_exists_condition('candidate_records', key, rows) }}
        {% endfor %}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'versions', ['version_records'], 'The latest end date of each version.') %}
        {{ hubsat.get_deduplicate_sql(dv, 'version_records', columns + [dv.origin], timestamp_key,
            'sign(' ~ dv.origin ~ ') desc, ' ~ hubsat.get_precedence_order(table, descending=true) ~ ', ' ~ dv.origin ~ ' desc, '
            ~ dv.load_number ~ ' desc') }}
    {% endcall %}

    {% do hubsat.add_ended_version_ctes(ctes, table) if table.relationship_deletes %}
    {% set versions_cte = 'ended_versions' if table.relationship_deletes else 'versions' %}
    {% call hubsat.add_cte(ctes, 'boundaries', [versions_cte, 'version_records', 'stored', 'candidate_records'],
        'Each timestamp at which a version starts, ends or previously ended.') %}
        select
            {{ hubsat.get_select_list(timestamp_key) }}
            max({{ dv.origin }}) as {{ dv.origin }},
            max({{ dv.next_ts }}) as {{ dv.next_ts }}
        from (
            select
                {{ hubsat.get_select_list(timestamp_key) }}
                1 as {{ dv.origin }},
                coalesce({{ dv.valid_to }}, {{ high_date }}) as {{ dv.next_ts }}
            from {{ versions_cte }}
            {% for rows, timestamp, origin, condition in [
                ('version_records', dv.valid_from, 2, dv.is_selected),
                (versions_cte, dv.valid_to, 0, dv.valid_to ~ ' is not null'),
            ] + ([('stored', dv.valid_from, 0, dv.inferred ~ ' and ' ~ hubsat.get_exists_condition('candidate_records', key, 'stored'))]
            if table.stored else []) %}
            union all
            select
                {{ hubsat.get_select_list(key) }}
                {{ hubsat.add_alias(timestamp, dv.valid_from) }},
                {{ origin }} as {{ dv.origin }},
                null as {{ dv.next_ts }}
            from {{ rows }}
            where {{ condition }}
            {% endfor %}
        ) as all_timestamps
        group by {{ hubsat.get_column_csv(timestamp_key) }}
    {% endcall %}
    {% set window = hubsat.get_window('timeline',
        'partition by ' ~ hubsat.get_column_csv(key) ~ ' order by ' ~ dv.valid_from ~ ' rows unbounded preceding') %}
    {% call hubsat.add_cte(ctes, 'classified_boundaries', ['boundaries'],
        'Origin 0 is an end date, 1 a record that only sets an end date, and 2 a version.') %}
        select
            {{ hubsat.get_select_list(timestamp_key + [dv.origin]) }}
            max(case when {{ dv.origin }} > 0 then {{ dv.valid_from }} end) over {{ window.reference }} as {{ dv.version_from }},
            max(case when {{ dv.origin }} = 2 then {{ dv.valid_from }} end) over {{ window.reference }} as {{ dv.record_from }},
            max({{ dv.next_ts }}) over {{ window.reference }} as {{ dv.next_ts }}
        from boundaries
        {{ window.clause }}
    {% endcall %}

    {# Rows of a relationship may overlap, and it is active while any row is. In other tables a version ends when the next starts. #}
    {% set end_ts = 'classified_boundaries.' ~ dv.next_ts if table.by_periods
        else 'coalesce(versions.' ~ dv.valid_to ~ ', ' ~ high_date ~ ')' %}
    {% call hubsat.add_cte(ctes, 'end_records', ['classified_boundaries', versions_cte, 'relationship_deletes'],
        'If no version is active at an end date, the key is deleted.') %}
        select
            {{ hubsat.get_select_list(timestamp_key + [dv.record_from], 'classified_boundaries') }}
            {% for column in table.audit_columns[1:] %}
            {% set name = hubsat.get_column_csv([column]) %}
            {{ 'coalesce(relationship_deletes.' ~ name ~ ', versions.' ~ name ~ ') as ' ~ name
                if table.relationship_deletes else 'versions.' ~ name }},
            {% endfor %}
            (
                classified_boundaries.{{ dv.record_from }} is null
                or {{ end_ts }} <= classified_boundaries.{{ dv.valid_from }}
            ) as {{ dv.deleted }}
        from classified_boundaries
        inner join {{ versions_cte ~ ' as ' if table.relationship_deletes }}versions
            on {{ hubsat.get_equality_condition(key, 'classified_boundaries', 'versions') }}
            and classified_boundaries.{{ dv.version_from }} = versions.{{ dv.valid_from }}
        {% if table.relationship_deletes %}
        left join relationship_deletes
            on {{ hubsat.get_equality_condition(timestamp_key, 'classified_boundaries', 'relationship_deletes') }}
            and {{ hubsat.get_equality_condition(link_key, 'versions', 'relationship_deletes') }}
        {% endif %}
        where classified_boundaries.{{ dv.origin }} < 2
    {% endcall %}

    {% set value_columns = table.value_columns + table.extra %}
    {% call hubsat.add_cte(ctes, 'staged_versions', ['candidate_records'], 'The latest staged record of each version.') %}
        {{ hubsat.get_deduplicate_sql(dv, 'candidate_records', timestamp_key + value_columns + [dv.deleted], timestamp_key,
            hubsat.get_precedence_order(table, descending=true), 'not ' ~ hubsat.get_tombstone_condition(dv)) }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'implied', ['end_records', 'staged_versions'],
        'The payload of an unstaged version is in the target, as of ' ~ dv.match_ts ~ '.') %}
        select
            {{ hubsat.get_select_list(key + table.audit_columns, 'end_records') }}
            {{ hubsat.get_select_list(table.value_columns, 'staged_versions') }}
            {% for column in table.extra %}
            case when not end_records.{{ dv.deleted }} then staged_versions.{{ column.sql }} end as {{ column.sql }},
            {% endfor %}
            end_records.{{ dv.deleted }} or coalesce(staged_versions.{{ dv.deleted }}, false) as {{ dv.deleted }},
            case
                when not end_records.{{ dv.deleted }} and staged_versions.{{ dv.valid_from }} is null then end_records.{{ dv.record_from }}
            end as {{ dv.match_ts }}
        from end_records
        left join staged_versions
            on {{ hubsat.get_equality_condition(key, 'end_records', 'staged_versions') }}
            and end_records.{{ dv.record_from }} = staged_versions.{{ dv.valid_from }}
    {% endcall %}
{% endmacro %}
