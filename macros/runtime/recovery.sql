{# Recovery from a killed load and from lost rows. #}

{# Drops the temporary tables of a failed load, and updates the end dates: without transactions, a load that was killed after its
   insert has not set them. #}
{% macro clean_up_failed_load(table) %}
    {% for name in hubsat.fetch_schema_tables(table.target) if name.startswith('hubsat_next_') %}
        {% set message %}
            An interrupted erase or undo_load left rows of the vault in {{ name }}. Run that operation again.
        {% endset %}
        {% do hubsat.raise_error('interrupted_operation', message) %}
    {% endfor %}
    {% set statements = hubsat.get_drop_orphaned_tables_statements(table) %}
    {% if statements and table.end_dates and hubsat.find_system_column(table.stored_columns, 'updated_by') %}
        {% do hubsat.update_table_end_dates(table) %}
    {% endif %}
    {% do hubsat.execute_statements(statements) %}
{% endmacro %}


{# Sets the stored checksums to NULL, so that every batch in the stage is loaded again. #}
{% macro invalidate_batch_checksums(table) %}
    {% do hubsat.execute_statements(hubsat.get_primitive('get_clear_last_column_statements')(table.deliveries,
        ['load_number', 'source_number'] + hubsat.get_batch_metadata_columns(), hubsat.get_temp_table_name(table, 'spare'))) %}
{% endmacro %}


{# Deletes the metadata of rows that were removed from the target. From the first load that lost rows on, it deletes all metadata
   that is later than the latest remaining row of those loads. #}
{% macro roll_back_metadata(table) %}
    {% set dv = table.dv %}
    {% set query %}
        select min(recorded.load_number)
        from (select load_id, min(load_number) as load_number, sum(rows_inserted) as inserted
            from {{ table.loads }} group by load_id) as recorded
        left join (select {{ dv.load_id }} as load_id, count(*) as found from {{ table.target }} group by 1) as present
            on recorded.load_id = present.load_id
        where recorded.inserted > coalesce(present.found, 0)
    {% endset %}
    {% set first_incomplete_load = (hubsat.fetch_rows(query)[0][0] or 0) | int %}
    {% set latest_valid_from -%}
        coalesce((
            select max({{ dv.valid_from }}) from {{ table.target }}
            where {{ dv.load_id }} in (select load_id from {{ table.loads }} where load_number >= {{ first_incomplete_load }})
        ), {{ hubsat.get_min_timestamp() }})
    {%- endset %}
    {% set load_number_filter = ' >= ' ~ first_incomplete_load ~ ' and ' %}
    {% for relation, condition in [
        (table.deliveries, 'load_number' ~ load_number_filter ~ 'delivery > ' ~ latest_valid_from) if table.is_batched,
        (table.repeats, dv.load_number ~ load_number_filter ~ dv.valid_from ~ ' > ' ~ latest_valid_from)
        if table.repeats_columns and table.repeats_built,
        (table.loads, 'rows_inserted > 0 and load_id not in (select distinct ' ~ dv.load_id ~ ' from ' ~ table.target ~ ' where '
        ~ dv.load_id ~ ' is not null)'),
    ] | select %}
        {% do hubsat.execute_statements(hubsat.get_primitive('get_delete_statements')(relation, condition,
            hubsat.get_temp_table_name(table, 'spare'))) %}
    {% endfor %}
{% endmacro %}
