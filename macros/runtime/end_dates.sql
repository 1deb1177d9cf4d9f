{# Returns the statements that update a satellite's stored end dates and zero records to match its history. They write only rows
   that differ from it. `new_rows` is a table of new rows, before which the stored end dates are correct, or none. #}
{% macro get_update_end_dates_statements(table, new_rows=none) %}
    {% set dv, ctes, statements, high_date = table.dv, [], [], hubsat.get_high_date() %}
    {% set row_key = table.key + [dv.valid_from, dv.revision] %}
    {% set pruning = {
        'key': table.partition_key, 'ranges_cte': 'affected_ranges', 'lookup_key': table.partition_key,
        'cutoff_condition': 'not ' ~ dv.deleted ~ ' and ' ~ dv.revision ~ ' >= 0 and ' ~ dv.valid_to ~ ' > unpruned_known_rows.'
            ~ dv.valid_from,
    } if new_rows and not hubsat.get_capabilities()['is_distributed'] else none %}
    {% do hubsat.add_affected_ranges_cte(ctes, dv, new_rows, table.partition_key, dv.valid_from) if pruning %}
    {% do hubsat.add_timeline_ctes(ctes, table, table.zero_records, affected_keys_cte=new_rows, pruning=pruning) %}

    {% if table.zero_records %}
        {% set columns = table.columns + table.audit_columns | reject('eq', dv.load_id) | list + [dv.deleted, dv.valid_from, dv.valid_to] %}
        {% set missing_rows_sql %}
            select {{ hubsat.get_column_csv(columns) }}, false as {{ dv.is_current }}, {{ hubsat.get_load_id() }} as {{ dv.load_id }}
            from timeline_rows
            where {{ dv.revision }} < 0 and not {{ hubsat.get_exists_condition('satellite', row_key, 'timeline_rows') }}
                {{ 'and not ' ~ hubsat.get_exists_condition('cutoffs_of_known_rows', table.partition_key, 'timeline_rows') if pruning }}
        {% endset %}
        {% set insert %}
            insert into {{ table.target }} ({{ hubsat.get_column_csv(columns + [dv.is_current, dv.load_id]) }})
            {{ hubsat.render_query(ctes, missing_rows_sql, ['timeline_rows', 'satellite', 'cutoffs_of_known_rows']) }}
        {% endset %}
        {% do statements.append(insert) %}
    {% endif %}

    {# A row that starts no period, because it was revised or equals the previous row, gets valid_to = valid_from. #}
    {% set end_dates_sql %}
        select distinct
            {{ hubsat.get_select_list(row_key, 'known_rows') }}
            coalesce(timeline_rows.{{ dv.valid_to }}, known_rows.{{ dv.valid_from }}) as {{ dv.valid_to }}
        from known_rows
        left join timeline_rows on {{ hubsat.get_equality_condition(row_key, 'known_rows', 'timeline_rows') }}
        {{ 'where ' ~ hubsat.get_exists_condition(new_rows, table.partition_key, 'known_rows') if new_rows }}
    {% endset %}
    {% set merge %}
        merge into {{ table.target }} as dated_rows
        using ({{ hubsat.render_query(ctes, end_dates_sql, ['known_rows', 'timeline_rows']) }}) as ends
        on {{ hubsat.get_equality_condition(row_key, 'dated_rows', 'ends') }}
        when matched and (
            dated_rows.{{ dv.valid_to }} is distinct from ends.{{ dv.valid_to }}
            or dated_rows.{{ dv.is_current }} is distinct from (ends.{{ dv.valid_to }} = {{ high_date }})
        ) then update set
            {{ dv.valid_to }} = ends.{{ dv.valid_to }},
            {{ dv.is_current }} = (ends.{{ dv.valid_to }} = {{ high_date }}),
            {{ dv.updated_by }} = {{ hubsat.get_load_id() }}
    {% endset %}
    {% do return(statements + [merge]) %}
{% endmacro %}


{% macro update_end_dates(table, new_rows=none) %}
    {% set hash_joins_only = hubsat.get_primitive('get_hash_joins_only_statements') %}
    {% do hubsat.execute_statements(hash_joins_only(true) + hubsat.get_update_end_dates_statements(table, new_rows)
        + hash_joins_only(false)) %}
{% endmacro %}


{# Runs update_end_dates on the table that this model loads. #}
{% macro update_table_end_dates(loaded_table, new_rows=none) %}
    {% set table = hubsat.resolve_satellite(loaded_table.target, model, hubsat.fetch_columns(loaded_table.target.render()),
        loaded_table.link) %}
    {% do hubsat.update_end_dates(table, new_rows) %}
{% endmacro %}


{# Updates the end dates after a load. Only keys with new rows can have changed, unless `state.requires_rescan`.
   Returns `counts`, with the zero records as rows that the load inserted. #}
{% macro update_loaded_end_dates(plan, counts) %}
    {% set table, state = plan.table, plan.state %}
    {% do hubsat.update_table_end_dates(table, plan.new_rows if not state.requires_rescan else none) %}
    {% if table.declared.zero_records %}
        {% set row_count = hubsat.fetch_row_count(table.target) %}
        {% set counts = dict(counts, inserted=row_count - state.row_count, table_rows=row_count) %}
        {% do hubsat.execute_statements(['update ' ~ table.loads ~ ' set rows_inserted = ' ~ counts.inserted
            ~ ', table_rows = ' ~ row_count ~ ' where load_number = ' ~ state.load_number]) %}
    {% endif %}
    {% do return(counts) %}
{% endmacro %}
