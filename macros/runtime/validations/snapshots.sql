{# Detects snapshots that would delete keys that the source still has. #}

{# Raises an error for an extract with a timestamp per row or per chunk. It looks like many full extracts, each of which deletes the
   keys of the previous one. #}
{% macro validate_snapshot_completeness(table, source, staged_ctes) %}
    {% set dv, ctes = table.dv, staged_ctes[:] %}
    {% call hubsat.add_cte(ctes, 'batches_per_minute', ['new_batches']) %}
        select
            delivery,
            minute_text,
            count(*) over (partition by minute_text) as batch_count
        from (
            select delivery, substr({{ hubsat.format_timestamp('delivery') }}, 1, 16) as minute_text
            from new_batches
            where rows_staged > 0
        ) as minutes
    {% endcall %}
    {% set query %}
        select minute_text, max(batch_count) as extract_count
        from (
            select
                batches_per_minute.minute_text,
                max(batches_per_minute.batch_count) as batch_count,
                count(distinct batches_per_minute.delivery) as observation_count
            from staged
            inner join batches_per_minute on staged.{{ dv.valid_from }} = batches_per_minute.delivery
                and batches_per_minute.batch_count > 1
            group by batches_per_minute.minute_text, {{ hubsat.get_column_csv(source.grouping_columns, 'staged') }}
        ) as key_observations
        group by minute_text
        having max(observation_count) < max(batch_count)
    {% endset %}
    {% set example = hubsat.fetch_first_row(ctes, 'select 1 as found from batches_per_minute where batch_count > 1',
        ['batches_per_minute'])
        and hubsat.fetch_first_row(ctes, query, ['staged', 'batches_per_minute']) %}
    {% if example %}
        {% set message %}
            Found {{ example.extract_count }} full extracts in the minute {{ example.minute_text }} with no key in common, so each would
            delete the keys of the others. Do one of the following:
              - If the snapshot column is a timestamp per row, derive one per extract, such as its date, in the stage's columns argument.
              - If these are complete extracts, allow them with max_deleted=1.
        {% endset %}
        {% do hubsat.raise_error('disjoint_snapshots', message) %}
    {% endif %}
{% endmacro %}


{# Raises an error if a full extract deletes too many keys, as a truncated one does. Stored deletes were accepted by an earlier load,
   and do not count. An effectivity satellite counts driving keys, since a changed relationship does not indicate missing rows. #}
{% macro validate_delete_fraction(plan) %}
    {% set table, dv, ctes = plan.table, plan.table.dv, plan.ctes[:] %}
    {% set max_deleted = table.declared.get('max_deleted') %}
    {% set min_live_keys, min_deleted_keys = (100, 50) if max_deleted is none else (1, 1) %}
    {% if max_deleted == 1 or not hubsat.fetch_first_row(ctes, 'select 1 as found from inferred_deletes group by ' ~ dv.valid_from
        ~ ' having count(*) >= ' ~ min_deleted_keys, ['inferred_deletes']) %}
        {% do return(none) %}
    {% endif %}
    {% set by_driving_key = table.kind == 'effectivity_satellite' %}
    {% set counted_key = table.driver if by_driving_key else table.partition_key %}
    {% call hubsat.add_cte(ctes, 'new_deletes', ['inferred_deletes', 'stored']) %}
        select *
        from inferred_deletes
        {{ 'where not ' ~ hubsat.get_exists_condition('stored', table.partition_key + [dv.valid_from], 'inferred_deletes',
            'other.' ~ dv.deleted)
            if table.stored }}
    {% endcall %}
    {% for name, input_cte in [('deleted_keys', 'new_deletes'), ('live_keys', 'live_before')] %}
        {% call hubsat.add_cte(ctes, name, [input_cte, 'link_keys' if by_driving_key]) %}
            select distinct
                {{ hubsat.get_select_list(counted_key, 'link_keys' if by_driving_key else input_cte) }}
                {{ input_cte }}.{{ dv.valid_from }}
            from {{ input_cte }}
            {{ 'inner join link_keys on ' ~ hubsat.get_equality_condition(table.key, input_cte, 'link_keys') if by_driving_key }}
        {% endcall %}
    {% endfor %}
    {% set unchanged_key_count %}
        (select count(*) from (
            select {{ hubsat.get_column_csv(table.sources[0].grouping_columns) }}
            from staged
            where {{ hubsat.get_unchanged_key_condition(table, 'staged') }}
            group by {{ hubsat.get_column_csv(table.sources[0].grouping_columns) }}
        ) as unchanged)
    {% endset %}
    {% set query %}
        select
            {{ hubsat.format_timestamp('deleted.' ~ dv.valid_from) }} as extract_ts,
            deleted.key_count as deleted_count,
            live.key_count as live_count
        from (
            select {{ dv.valid_from }}, count(*) as key_count
            from deleted_keys
            {{ 'where not ' ~ hubsat.get_exists_condition('keyed', counted_key + [dv.valid_from], 'deleted_keys') if by_driving_key }}
            group by 1
        ) as deleted
        inner join (
            select {{ dv.valid_from }}, count(*) + {{ unchanged_key_count if plan.strategy.key_pruning else 0 }} as key_count
            from live_keys
            group by 1
        ) as live on deleted.{{ dv.valid_from }} = live.{{ dv.valid_from }}
        where live.key_count >= {{ min_live_keys }}
            and deleted.key_count {{ '>= 0.5' if max_deleted is none else '> ' ~ max_deleted }} * live.key_count
    {% endset %}
    {% set counts = hubsat.fetch_first_row(ctes, query, ['deleted_keys', 'live_keys', 'keyed' if by_driving_key]
        + (['staged', 'affected_keys'] if plan.strategy.key_pruning else [])) %}
    {% do hubsat.raise_too_many_deletes_error(counts, max_deleted, by_driving_key) if counts %}
{% endmacro %}


{% macro raise_too_many_deletes_error(counts, max_deleted, by_driving_key) %}
    {% set message %}
        The full extract of {{ counts.extract_ts }} would delete {{ counts.deleted_count }} of {{ counts.live_count }} live
        {{- ' driving' if by_driving_key }} keys, which is
        {{- ' half or more' if max_deleted is none else ' more than max_deleted=' ~ max_deleted }}.
        If the extract is incomplete, run again when it is complete. If the keys were deleted, allow it with max_deleted=1.
    {% endset %}
    {% do hubsat.raise_error('too_many_deletes', message) %}
{% endmacro %}
