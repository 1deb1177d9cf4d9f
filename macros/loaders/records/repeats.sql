{# Appends the CTE `reinstated_records`: records that were not stored because they equaled the previous row, with that row's payload.
   After a late-arriving record they may be changes. #}
{% macro add_reinstated_record_ctes(ctes, table, set_repeats) %}
    {% set dv, key = table.dv, table.partition_key %}
    {% set timestamp_key = key + [dv.valid_from] %}
    {% set has_stored_repeats = table.stored_repeats and not table.recomputes_history %}

    {% call hubsat.add_cte(ctes, 'earliest_changes', ['candidate_records'], 'The earliest new timestamp of each key.') %}
        select
            {{ hubsat.get_select_list(key) }}
            min({{ dv.valid_from }}) as {{ dv.valid_from }}
        from candidate_records
        group by {{ hubsat.get_column_csv(key) }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'later_repeats', ['stored_repeats', 'earliest_changes'], 'Stored repeats after that timestamp.') %}
        {{ hubsat.get_deduplicate_sql(dv, 'stored_repeats', key + table.audit_columns, timestamp_key,
            hubsat.get_precedence_order(table, descending=true),
            ('not ' ~ hubsat.get_tombstone_condition(dv) ~ ' and ' if table.infers_ends else '')
            ~ hubsat.get_exists_condition('earliest_changes', key, 'stored_repeats',
            'other.' ~ dv.valid_from ~ ' < stored_repeats.' ~ dv.valid_from)) }}
    {% endcall %}
    {% set missing_columns = [] if has_stored_repeats or table.infers_ends or table.sets == 'driving_keys' else table.order + table.times %}
    {% set audit_columns = table.audit_columns | reject('in', missing_columns) | list %}
    {% set branches = (['later_repeats'] if has_stored_repeats else []) + set_repeats + (['implied'] if table.infers_ends else []) %}
    {% call hubsat.add_cte(ctes, 'repeats', branches + ['candidate_records'], 'Unchanged records that a new record now precedes.') %}
        {% for rows in branches %}
        {{ 'union all' if not loop.first }}
        select
            {{ hubsat.get_select_list(key) }}
            {% for column in audit_columns %}
            {{ hubsat.get_null_columns([column]) if rows in set_repeats and column not in table.set_audit_columns
                else hubsat.get_select_list([column]) }}
            {% endfor %}
            {{ hubsat.add_alias(dv.match_ts if rows == 'implied' else dv.valid_from, dv.match_ts) }},
            {{ (rows == 'implied') | lower }} as {{ dv.inferred }}
        from {{ rows }}
        {% if rows == 'implied' %}
        where {{ dv.match_ts }} is not null
        {% elif not (rows in set_repeats and table.sets == 'driving_keys' and table.ranked) %}
        {# A new record replaces the repeat. A driving key's known set is still needed to close the relationships that the new sets of its
           timestamp lack. #}
        where not {{ hubsat.get_exists_condition('candidate_records', timestamp_key, rows,
            '(not other.' ~ dv.deleted ~ ' or other.' ~ dv.valid_to ~ ' is null)' if table.infers_ends) }}
        {% endif %}
        {% endfor %}
    {% endcall %}

    {% set value_columns = table.value_columns + table.extra %}
    {% call hubsat.add_cte(ctes, 'repeated_rows', ['stored', 'repeats'],
        'The last revision of each stored row that those records may repeat.') %}
        {{ hubsat.get_deduplicate_sql(dv, 'stored', timestamp_key + value_columns + missing_columns + [dv.deleted], timestamp_key,
            dv.revision ~ ' desc',
            hubsat.get_exists_condition('repeats', key, 'stored')) }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'matched_repeats', ['repeats', 'repeated_rows'],
        'The stored timestamp that each unchanged record repeats, found in one pass.') %}
        select
            {{ hubsat.get_select_list(key + audit_columns + [dv.inferred, dv.origin]) }}
            max(case when {{ dv.origin }} = 0 then {{ dv.match_ts }} end) over (
                partition by {{ hubsat.get_column_csv(key) }}
                order by {{ dv.match_ts }}, {{ dv.origin }}
                rows unbounded preceding
            ) as {{ dv.match_ts }}
        from (
            select
                {{ hubsat.get_select_list(key + audit_columns + [dv.inferred, dv.match_ts]) }}
                1 as {{ dv.origin }}
            from repeats
            union all
            select
                {{ hubsat.get_select_list(key) }}
                {{ hubsat.get_null_columns(audit_columns + [dv.inferred]) }}
                {{ dv.valid_from }} as {{ dv.match_ts }},
                0 as {{ dv.origin }}
            from repeated_rows
        ) as all_timestamps
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'reinstated_records', ['matched_repeats', 'repeated_rows'],
        'Each unchanged record, with the payload that it repeated.') %}
        select
            {{ hubsat.get_select_list(key + audit_columns + [dv.inferred], 'matched_repeats') }}
            {{ hubsat.get_select_list(value_columns, 'repeated_rows') }}
            {% for column in missing_columns %}
            case when false then repeated_rows.{{ column.sql }} end as {{ column.sql }},
            {% endfor %}
            coalesce(repeated_rows.{{ dv.deleted }}, true) as {{ dv.deleted }}
        from matched_repeats
        left join repeated_rows
            on {{ hubsat.get_equality_condition(key, 'matched_repeats', 'repeated_rows') }}
            and matched_repeats.{{ dv.match_ts }} = repeated_rows.{{ dv.valid_from }}
        where matched_repeats.{{ dv.origin }} = 1
    {% endcall %}
{% endmacro %}
