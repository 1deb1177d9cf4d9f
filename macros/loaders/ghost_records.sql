{# Returns a `union all` branch with the ghost record for the select of a table's new rows, which gives each NULL its type. `columns` are
   that select's columns. `stored_ghost_clause` is the `from ... where ...` that finds a stored ghost record. #}
{% macro get_ghost_record_sql(table, columns, stored_ghost_clause) %}
    {% set dv, low_date, values = table.dv, hubsat.get_low_date(), [] %}
    {% set system_values = {
        dv.valid_from: low_date, dv.load_ts: low_date, dv.source_load_ts: low_date, dv.start_ts: low_date,
        dv.end_ts: hubsat.get_high_date(),
        dv.valid_to: low_date, dv.is_current: 'false', dv.deleted: 'false', dv.inferred: 'false', dv.revision: '-1',
        dv.hashdiff: hubsat.get_model_hash_settings().zero, dv.record_source: "'hubsat'", dv.load_id: table.load_id,
    } %}
    {% for column in columns %}
        {% do values.append(system_values.get(column, 'null') ~ ' as ' ~ column if column is string
            else (hubsat.get_zero_key(column) if column.surrogate else 'null') ~ ' as ' ~ column.sql) %}
    {% endfor %}
    union all
    select
        {{ values | join(',\n') }}
    {{ 'from (select 1 as dv_ghost) as ghost_row\nwhere not exists (\nselect 1\n' ~ stored_ghost_clause ~ '\n)' if table.stored }}
{% endmacro %}


{# Returns the condition that a row of a hub, link or record-tracking satellite has the same key as the ghost record. #}
{% macro get_ghost_key_condition(table, key) %}
    {% set low_date_conditions = [table.dv.valid_from ~ ' = ' ~ hubsat.get_low_date()]
        if table.kind == 'record_tracking_satellite' else [] %}
    {% do return('(' ~ (hubsat.get_missing_key_conditions(key) + low_date_conditions) | join(' and ') ~ ')') %}
{% endmacro %}
