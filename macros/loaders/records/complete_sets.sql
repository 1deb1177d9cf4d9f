{# Snapshots and driving keys both provide complete sets: a key that is in the previous set but not in this one is deleted. The CTEs
   `staged_sets` and `known_sets` list the sets, with `table.set_key` (empty for a snapshot) and `table.set_audit_columns`. #}

{# Appends the CTEs `staged_sets` and, if any is loaded, `known_sets` for a snapshot source, in which each batch is a set. #}
{% macro add_snapshot_set_ctes(ctes, table) %}
    {% for name, rows in [('staged_sets', 'new_batches')] + ([('known_sets', 'loaded_batches')] if table.has_sets else []) %}
        {% call hubsat.add_cte(ctes, name, [rows]) %}
            select
                delivery as {{ table.dv.valid_from }},
                load_ts as {{ table.dv.load_ts }},
                record_source as {{ table.dv.record_source }}
            from {{ rows }}
        {% endcall %}
    {% endfor %}
{% endmacro %}


{# Appends the CTE `inferred_deletes`, for the keys that a staged set lacks. `members_cte` has the staged rows. #}
{% macro add_inferred_delete_ctes(ctes, table, members_cte) %}
    {% set dv, set_key, key = table.dv, table.set_key, table.partition_key %}
    {% set is_ranked = table.source_type.kind != 'snapshot' and not table.by_periods %}
    {% set position_columns = [dv.valid_from] + ([dv.load_ts] if is_ranked else []) %}
    {% set branches = [('staged_sets', 2)] + ([('known_sets', 0)] if table.has_sets else [])
        + ([('soft_deleted_sets', 1)] if table.has_sets and table.has_soft_delete_updates else []) %}
    {% set window = hubsat.get_window('timeline', ('partition by ' ~ hubsat.get_column_csv(set_key) ~ ' ' if set_key else '')
        ~ 'order by ' ~ dv.valid_from ~ ', ' ~ dv.origin ~ (', ' ~ hubsat.get_precedence_order(table) if is_ranked else '')) %}

    {% call hubsat.add_cte(ctes, 'set_sequence', branches | map('first') | list, 'Each set, with the previous one.') %}
        select
            {{ hubsat.get_select_list(set_key + table.set_audit_columns + [dv.origin]) }}
            lag({{ dv.valid_from }}) over {{ window.reference }} as {{ dv.previous_from }},
            lag({{ dv.origin }}, 1, 0) over {{ window.reference }} as {{ dv.previous_origin }}
        from (
            {% for rows, origin in branches %}
            {{ 'union all' if not loop.first }}
            select
                {{ hubsat.get_select_list(set_key + table.set_audit_columns) }}
                {{ origin }} as {{ dv.origin }}
            from {{ rows }}
            {% endfor %}
        ) as all_sets
        {{ window.clause }}
    {% endcall %}

    {% if table.stored %}
        {% call hubsat.add_cte(ctes, 'stored_periods', ['stored'], 'Each stored row lasts until the next.') %}
            select
                {{ hubsat.get_select_list(key + [dv.valid_from, dv.deleted]) }}
                {{ hubsat.get_next_valid_from(dv, key, hubsat.get_high_date(), by_revision=true) }} as {{ dv.next_ts }}
            from stored
        {% endcall %}
        {% call hubsat.add_cte(ctes, 'live_periods', ['stored_periods']) %}
            select *
            from stored_periods
            where not {{ dv.deleted }}
        {% endcall %}
        {# Periods and soft-delete updates may have stored members that are not in the previous staged set. #}
        {% set checks_all_sets = table.by_periods or table.has_soft_delete_updates %}
        {% call hubsat.add_cte(ctes, 'first_sets', ['set_sequence'],
            'Staged sets that do not follow another staged one.' if not checks_all_sets) %}
            select *
            from set_sequence
            where {{ dv.origin }} = 2{{ ' and ' ~ dv.previous_origin ~ ' < 2' if not checks_all_sets }}
        {% endcall %}
        {% do hubsat.add_interval_join_ctes(ctes, dv, set_key, 'live_periods', key, dv.next_ts, 'first_sets') %}
    {% endif %}

    {% call hubsat.add_cte(ctes, 'live_before', [members_cte, 'set_sequence', 'first_sets', 'covered' if table.stored],
        'The keys active just before each staged set: the members at the previous timestamp, or the stored rows.') %}
        select
            {{ hubsat.get_select_list(key, members_cte) }}
            {{ hubsat.get_column_list(table.set_audit_columns, 'set_sequence') }}
        from {{ members_cte }}
        inner join set_sequence
            on {{ hubsat.get_equality_condition(set_key, members_cte, 'set_sequence') }}
            {% if table.by_periods %}
            and {{ members_cte }}.{{ dv.valid_from }} < set_sequence.{{ dv.valid_from }}
            {% else %}
            and {{ members_cte }}.{{ dv.valid_from }} = set_sequence.{{ dv.previous_from }}
            and set_sequence.{{ dv.previous_origin }} > 0
            {% endif %}
        where set_sequence.{{ dv.origin }} = 2 and not {{ members_cte }}.{{ dv.deleted }}
        {% if table.stored %}
        union all
        select
            {{ hubsat.get_select_list(key, 'covered') }}
            {{ hubsat.get_column_list(table.set_audit_columns, 'first_sets') }}
        from covered
        inner join first_sets
            on {{ hubsat.get_equality_condition(set_key, 'covered', 'first_sets') ~ '\nand ' if set_key }}
            {{- 'covered.' ~ dv.match_ts }} = first_sets.{{ dv.valid_from }}
        {% endif %}
    {% endcall %}

    {% call hubsat.add_cte(ctes, 'inferred_deletes', ['live_before', members_cte],
        "A key that a set no longer contains is deleted at that set's timestamp.", materialize=[key[0].sql] if not set_key) %}
        select distinct
            {{ hubsat.get_column_list(key + table.set_audit_columns) }}
        from live_before
        where not {{ hubsat.get_exists_condition(members_cte, key + position_columns, 'live_before',
            hubsat.get_same_order_condition(table, 'other', 'live_before') if is_ranked and table.order) }}
    {% endcall %}
{% endmacro %}


{# Appends the CTE `set_repeats`. A known set applies to every key, so the first one after a new record is a repeat. #}
{% macro add_set_repeat_ctes(ctes, table) %}
    {% set dv, set_key, key = table.dv, table.set_key, table.partition_key %}
    {% set timestamp_key = set_key + [dv.valid_from] %}
    {% call hubsat.add_cte(ctes, 'candidate_timestamps', ['candidate_records', 'stored_repeats' if table.infers_ends],
        'The timestamps at which a key has a new record.') %}
        {{ hubsat.get_union_sql([
            'candidate_records',
            'stored_repeats\nwhere ' ~ hubsat.get_exists_condition('candidate_records', key, 'stored_repeats')
                if table.infers_ends and table.stored_repeats,
        ], key + [dv.valid_from]) }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'next_sets', ['candidate_timestamps', 'known_sets'], 'The first known set after each timestamp.') %}
        select
            {{ hubsat.get_select_list(timestamp_key + [dv.origin]) }}
            min(case when {{ dv.origin }} = 0 then {{ dv.valid_from }} end) over (
                {{ 'partition by ' ~ hubsat.get_column_csv(set_key) if set_key }}
                order by {{ dv.valid_from }} desc, {{ dv.origin }} desc
                rows unbounded preceding
            ) as {{ dv.next_ts }}
        from (
            select distinct
                {{ hubsat.get_select_list(timestamp_key) }}
                2 as {{ dv.origin }}
            from candidate_timestamps
            union all
            select
                {{ hubsat.get_select_list(timestamp_key) }}
                0 as {{ dv.origin }}
            from known_sets
        ) as all_timestamps
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'next_timestamps', ['candidate_timestamps', 'next_sets'],
        'Each of those keys, at the known set that follows.', is_barrier=true) %}
        select distinct
            {{ hubsat.get_select_list(key, 'candidate_timestamps') }}
            next_sets.{{ dv.next_ts }} as {{ dv.valid_from }}
        from candidate_timestamps
        inner join next_sets
            on {{ hubsat.get_equality_condition(timestamp_key, 'candidate_timestamps', 'next_sets') }}
        where next_sets.{{ dv.origin }} = 2 and next_sets.{{ dv.next_ts }} is not null
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'set_repeats', ['next_timestamps', 'known_sets'],
        "The first known set after a new record also applies to that record's key.") %}
        select
            {{ hubsat.get_select_list(key, 'next_timestamps') }}
            {{ hubsat.get_column_list(table.set_audit_columns, 'known_sets') }}
        from next_timestamps
        inner join known_sets
            on {{ hubsat.get_equality_condition(timestamp_key, 'next_timestamps', 'known_sets') }}
    {% endcall %}
{% endmacro %}
