{# Raises an error for late-arriving rows whose effect cannot be determined from the stored rows. #}
{% macro validate_late_rows(plan) %}
    {% set table = plan.table %}
    {% if not (hubsat.is_model_listed('accept_late') or table.sampled) %}
        {% do hubsat.validate_late_soft_deletes(plan)
            if table.has_soft_delete_updates and table.source_type.own_load_ts and plan.profiles[0].delete_count %}
        {% do hubsat.validate_late_batches(plan) %}
    {% endif %}
{% endmacro %}


{% macro get_accept_late_hint() %}{% do return("To skip this check, run once with --vars '{hubsat_accept_late: true}'.") %}{% endmacro %}


{# Raises an error if a late batch precedes one that had unchanged records and is no longer in the stage. __deliveries does not
   record which keys were unchanged, so it is unknown whether the late rows are still valid after that batch. #}
{% macro validate_late_batches(plan) %}
    {% set table, dv, source_type = plan.table, plan.table.dv, plan.table.source_type %}
    {% if not source_type.own_load_ts %}
        {% if plan.state.has_later_run and source_type.kind == 'arrivals' %}
            {% set message %}
                A run that started after this one has already loaded the table, so these rows would be out of order.
                Run again, or check the system clocks. {{ hubsat.get_accept_late_hint() }}
            {% endset %}
            {% do hubsat.raise_error('out_of_order_run', message) %}
        {% endif %}
        {% do return(none) %}
    {% endif %}

    {% set ctes, compares_checksums = plan.ctes[:], source_type.kind == 'arrivals' and not source_type.append_only %}
    {% call hubsat.add_cte(ctes, 'missing_batches', ['new_batches', 'source_input' if compares_checksums]) %}
        select past.delivery, past.load_number, past.rows_staged
        from {{ table.deliveries }} as past
        left join new_batches on past.delivery = new_batches.delivery
        where past.source_number = 1
            and past.delivery > (select min(delivery) from new_batches)
            and (
                coalesce(new_batches.rows_staged, 0) < past.rows_staged
                {# A versioned source may update rows in place, so there only a lower row count shows that rows were removed. #}
                {% if compares_checksums %}
                or (new_batches.checksum <> past.checksum
                    and ({{ 'new_batches.rows_staged = past.rows_staged or ' if not source_type.joined }}not exists (
                    select 1
                    from source_input
                    where {{ dv.load_ts }} = past.delivery
                        and {{ hubsat.cast_to_text(hubsat.get_key_checksum(table.sources[0])) }} = past.witness
                )))
                {% endif %}
            )
    {% endcall %}
    {% if not hubsat.fetch_first_row(ctes, 'select 1 as found from missing_batches', ['missing_batches']) %}
        {% do return(none) %}
    {% endif %}

    {% set counts_only_live = table.kind in ['effectivity_satellite', 'multi_active_satellite'] or source_type.deleted_at
        or source_type.valid_to %}
    {% call hubsat.add_cte(ctes, 'accounted_rows', [], 'The rows of each batch that are stored in the target or in its repeats table.') %}
        select {{ hubsat.get_stored_load_ts(table, 'loaded') }} as delivery, loads.load_number
        from {{ table.target }} as loaded
        inner join {{ table.loads }} as loads on loaded.{{ dv.load_id }} = loads.load_id
        where loaded.{{ dv.revision }} >= 0
            {{ 'and not loaded.' ~ dv.deleted if counts_only_live }}
            {{ 'and loaded.' ~ dv.inferred ~ ' is distinct from true' if table.infers_ends }}
            {{ 'and false' if table.recomputes_history }}
        {% if table.stored_repeats %}
        union all
        select {{ dv.load_ts }}, {{ dv.load_number }}
        from {{ table.repeats }}
        where {{ 'not ' ~ hubsat.get_all_null_condition(table.key) if table.sets == 'driving_keys' else 'true' }}
            {{ 'and (' ~ dv.valid_to ~ ' is null or ' ~ hubsat.get_relationship_delete_condition(dv) ~ ')' if table.infers_ends }}
        {% endif %}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'batches_with_repeats', ['missing_batches', 'accounted_rows']) %}
        select missing_batches.delivery
        from missing_batches
        left join (select delivery, load_number, count(*) as row_count from accounted_rows group by 1, 2) as counted
            on missing_batches.delivery = counted.delivery and missing_batches.load_number = counted.load_number
        where missing_batches.rows_staged > coalesce(counted.row_count, 0)
    {% endcall %}

    {% set missing_batch_ts = 'batches_with_repeats.delivery' %}
    {% if source_type.kind == 'arrivals' %}
        {# The change would stay current past the missing batch, in which the key could have had an unchanged record. #}
        {% set depends_on = ['merged', 'stored'] %}
        {% set ambiguous_condition = 'not ' ~ hubsat.get_exists_condition('merged', table.partition_key, 'changes',
            'other.' ~ dv.valid_from ~ ' > changes.' ~ dv.valid_from ~ ' and other.' ~ dv.valid_from ~ ' <= ' ~ missing_batch_ts)
            ~ ('' if source_type.deletes else ' and ' ~ hubsat.get_exists_condition('stored', table.lookup_key, 'changes',
            'other.' ~ dv.valid_from ~ ' <= ' ~ missing_batch_ts)) %}
    {% else %}
        {# Unchanged records with new timestamps are in __repeats. Only one with a resent timestamp can be unrecorded. #}
        {% set depends_on, known_cte = ['corrections'], 'stored_repeats' if table.recomputes_history else 'known' %}
        {% call hubsat.add_cte(ctes, 'corrections', ['keyed', known_cte]) %}
            select *
            from keyed
            where {{ hubsat.get_exists_condition(known_cte, table.lookup_key + [dv.valid_from], 'keyed',
                hubsat.get_same_order_condition(table, 'other', 'keyed') if table.order) }}
        {% endcall %}
        {% set ambiguous_condition = hubsat.get_exists_condition('corrections', table.lookup_key, 'changes',
            'other.' ~ dv.load_ts ~ ' < ' ~ missing_batch_ts) %}
    {% endif %}
    {% set query %}
        select {{ hubsat.get_example_select_list(table, table.sources[0]) }},
            {{ hubsat.format_timestamp('changes.' ~ dv.load_ts) }} as late_load_ts,
            {{ hubsat.format_timestamp(missing_batch_ts) }} as missing_load_ts
        from changes
        inner join batches_with_repeats on changes.{{ dv.load_ts }} < {{ missing_batch_ts }}
        where {{ '(changes.' ~ dv.origin ~ ' <> 1 or changes.' ~ dv.inferred ~ ')' if table.infers_ends
            else 'changes.' ~ dv.origin ~ ' <> 1' }}
            and {{ ambiguous_condition }}
    {% endset %}
    {% set example = hubsat.fetch_first_row(ctes, query, ['changes', 'batches_with_repeats'] + depends_on) %}
    {% if example %}
        {% set key_text = hubsat.format_example_key(table, table.sources[0], example) %}
        {% set message %}
            Cannot load the late change for {{ key_text }} with load_ts {{ example.late_load_ts }}.
            The later batch of {{ example.missing_load_ts }} may have repeated the old value, but it is no longer in the stage.
            Stage that batch again with the late one, or set load_ts of the late rows to their actual arrival time.
            {{ hubsat.get_accept_late_hint() }}
        {% endset %}
        {% do hubsat.raise_error('out_of_order_batch', message) %}
    {% endif %}
{% endmacro %}


{# Raises an error for a soft delete that arrives after the row that cleared its flag, which was therefore loaded as a whole set. #}
{% macro validate_late_soft_deletes(plan) %}
    {% set table, dv, ctes = plan.table, plan.table.dv, plan.ctes[:] %}
    {% set member_key, set_key = table.partition_key + [dv.valid_from], table.driver + [dv.valid_from] %}
    {% call hubsat.add_cte(ctes, 'last_sets', ['known_sets', 'superseding_records'],
        'The latest load_ts of each set. A resent set appears only in the rows that it closed.') %}
        select {{ hubsat.get_column_csv(set_key) }}, max({{ dv.load_ts }}) as {{ dv.load_ts }}
        from (
            {{ hubsat.get_union_sql(['known_sets\nwhere not ' ~ dv.deleted, 'superseding_records\nwhere ' ~ dv.deleted],
                set_key + [dv.load_ts]) }}
        ) as sets
        group by {{ hubsat.get_column_csv(set_key) }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'late_soft_deletes', ['end_dated_rows', 'last_sets', 'stored_repeats']) %}
        select distinct {{ hubsat.get_column_csv(member_key, 'end_dated_rows') }}, last_sets.{{ dv.load_ts }}
        from end_dated_rows
        inner join last_sets on {{ hubsat.get_equality_condition(set_key, 'end_dated_rows', 'last_sets') }}
        where end_dated_rows.{{ dv.valid_to }} is not null and end_dated_rows.{{ dv.load_ts }} < last_sets.{{ dv.load_ts }}
            and not {{ hubsat.get_exists_condition('stored_repeats', member_key, 'end_dated_rows',
                hubsat.get_prior_soft_delete_condition(dv, 'end_dated_rows')) }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'set_members', ['live_periods', 'late_soft_deletes']) %}
        select {{ hubsat.get_column_csv(table.partition_key, 'live_periods') }},
            {{ hubsat.get_column_csv([dv.valid_from, dv.load_ts], 'late_soft_deletes') }}
        from live_periods
        inner join late_soft_deletes on {{ hubsat.get_equality_condition(table.driver, 'live_periods', 'late_soft_deletes') }}
        where live_periods.{{ dv.valid_from }} <= late_soft_deletes.{{ dv.valid_from }}
            and live_periods.{{ dv.next_ts }} > late_soft_deletes.{{ dv.valid_from }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'never_soft_deleted', ['set_members', 'late_soft_deletes', 'soft_deleted_members', 'stored']) %}
        select *
        from set_members
        where not {{ hubsat.get_exists_condition('late_soft_deletes', member_key, 'set_members') }}
            and not {{ hubsat.get_exists_condition('soft_deleted_members', member_key, 'set_members',
                'other.' ~ dv.load_ts ~ ' <= set_members.' ~ dv.load_ts) }}
            {# A member that was stored after the set is a soft-delete update. #}
            and not {{ hubsat.get_exists_condition('stored', member_key, 'set_members',
                'other.' ~ dv.load_ts ~ ' > set_members.' ~ dv.load_ts) }}
    {% endcall %}
    {% set example = hubsat.fetch_example(table, ctes, 'late_soft_deletes',
        hubsat.get_exists_condition('set_members', member_key, 'late_soft_deletes') ~ ' and not '
        ~ hubsat.get_exists_condition('never_soft_deleted', set_key, 'late_soft_deletes'), ['set_members', 'never_soft_deleted']) %}
    {% if example %}
        {% set message %}
            The delete flag for {{ example }} arrived after the row that cleared it. That row was loaded as a whole set, which may have
            closed other relationships. Revert that load with the operation undo_load, and stage both rows.
            {{ hubsat.get_accept_late_hint() }}
        {% endset %}
        {% do hubsat.raise_error('out_of_order_delete', message) %}
    {% endif %}
{% endmacro %}
