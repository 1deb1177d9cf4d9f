{# Executes `statements`, and returns the row counts of a load that inserts the relation `new_rows`. A satellite row is `corrected` if it
   is a further revision of its effective timestamp, and otherwise `late` if the table already had a later timestamp for its key. #}
{% macro fetch_load_counts(plan, new_rows, statements=[]) %}
    {% set table, dv, ctes = plan.table, plan.table.dv, plan.ctes[:] %}
    {% set has_history = table.partition_key and table.stored %}
    {% set rows = hubsat.add_inserted_timestamps_cte(ctes, table) if has_history else new_rows %}
    {% set select %}
        select
            {% if table.partition_key %}
            count(case when {{ dv.deleted }} then 1 end) as deleted,
            count(case when {{ dv.revision }} > 0 and not {{ hubsat.get_zero_key_condition(table.key) }} then 1 end) as corrected,
            {{ 'count(case when ' ~ dv.revision ~ ' = 0 and ' ~ dv.valid_from ~ ' < ' ~ dv.next_ts ~ ' then 1 end)' if has_history
                else 0 }} as late,
            {% endif %}
            {{ '(select count(*) from inserted)' if has_history else 'count(*)' }} as inserted
        from {{ rows }}
    {% endset %}
    {% set counts = hubsat.fetch_counts(ctes, select, [rows, 'inserted'] if has_history else [], statements) %}
    {% set staged_count = plan.state.get('staged_row_count', plan.profiles | map(attribute='logged_row_count') | sum) %}
    {% do return(dict(counts, staged=staged_count, table_rows=plan.state.row_count + counts.inserted)) %}
{% endmacro %}


{# Appends the CTE `inserted_timestamps` and returns its name: the inserted rows with a nonzero key, each with its key's latest previous
   timestamp. #}
{% macro add_inserted_timestamps_cte(ctes, table) %}
    {% set dv = table.dv %}
    {% call hubsat.add_cte(ctes, 'inserted_timestamps', ['inserted', table.stored_cte, 'stored_repeats', 'loaded_batches']) %}
        select
            {{ hubsat.get_select_list(table.key + [dv.valid_from, dv.revision, dv.deleted], 'inserted') }}
            {{ hubsat.get_primitive('get_least_or_greatest')('greatest',
                ['newest.' ~ dv.next_ts, '(select max(delivery) from loaded_batches)']) if table.sets == 'snapshots'
                else 'newest.' ~ dv.next_ts }} as {{ dv.next_ts }}
        from inserted
        left join (
            select {{ hubsat.get_column_csv(table.lookup_key) }}, max({{ dv.valid_from }}) as {{ dv.next_ts }}
            from (
                {{ hubsat.get_union_sql([table.stored_cte] + (['stored_repeats'] if table.stored_repeats else []),
                    table.lookup_key + [dv.valid_from]) }}
            ) as known_timestamps
            where {{ hubsat.get_exists_condition('inserted', table.lookup_key, 'known_timestamps',
                'not ' ~ hubsat.get_zero_key_condition(table.key, 'other')) }}
            group by {{ hubsat.get_column_csv(table.lookup_key) }}
        ) as newest on {{ hubsat.get_equality_condition(table.lookup_key, 'inserted', 'newest') }}
        where not {{ hubsat.get_zero_key_condition(table.key, 'inserted') }}
    {% endcall %}
    {% do return('inserted_timestamps') %}
{% endmacro %}


{% macro log_load_counts(counts) %}
    {% set fields = [] %}
    {% for name in ['staged', 'inserted', 'deleted', 'corrected', 'late'] if name in counts %}
        {% do fields.append(name ~ '=' ~ counts[name]) %}
    {% endfor %}
    {% do hubsat.log_info(fields | join(' ')) %}
{% endmacro %}
