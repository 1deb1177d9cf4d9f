{# Runs the operation undo_load. Returns whether any table has a load to undo. #}
{% macro undo_loads(ids, apply) %}
    {% set tables, literals, existing_ids = hubsat.list_all_stored_tables() | selectattr('loads') | list, [], [] %}
    {% do hubsat.begin_operation(tables, apply) %}
    {% for id in ids %}
        {% do literals.append(hubsat.get_string_literal(id)) %}
    {% endfor %}
    {% set id_predicate = ' in (' ~ (literals | join(', ') or 'null') ~ ')' %}
    {% for table in tables %}
        {% set loads = hubsat.fetch_loads(table, 'load_id' ~ id_predicate) %}
        {% do existing_ids.extend(loads | map(attribute='id')) %}
        {% do table.update(first_load=loads[-1], row_count=hubsat.fetch_row_count(table.target),
            removed_count=hubsat.fetch_row_count(table.target, hubsat.get_system_columns().load_id ~ id_predicate)) if loads %}
    {% endfor %}
    {% set affected_tables = tables | selectattr('first_load') | list %}
    {% do hubsat.validate_unknown_load_ids(tables, ids | reject('in', existing_ids) | list, apply)
        if ids | reject('in', existing_ids) | list or not ids %}
    {% if not affected_tables %}
        {% do return(false) %}
    {% endif %}
    {% do hubsat.validate_no_later_loads(tables, affected_tables, id_predicate, ids) %}

    {% for table in affected_tables %}
        {% do hubsat.log_info('removes ' ~ table.removed_count ~ ' of the ' ~ table.row_count ~ ' rows of ' ~ table.name ~ '.') %}
    {% endfor %}
    {# Without a transaction, the loads are deleted from __loads last, so that a second run can complete the operation. #}
    {% for table in affected_tables if apply %}
        {% set number_predicate = ' >= ' ~ table.first_load.number %}
        {% do hubsat.delete_table_rows(table.deliveries, 'load_number' ~ number_predicate) if table.deliveries %}
        {% do hubsat.delete_table_rows(table.repeats,
            hubsat.get_system_columns(hubsat.fetch_columns(table.target.render())).load_number ~ number_predicate) if table.repeats %}
        {% do hubsat.delete_table_rows(table.target, hubsat.get_system_columns().load_id ~ id_predicate) if table.removed_count %}
    {% endfor %}
    {% for table in affected_tables if apply %}
        {% do hubsat.restore_end_dates(table) %}
        {% set prior_declaration = hubsat.fetch_last_load(table.loads, 'load_number < ' ~ table.first_load.number).declaration or {} %}
        {% do hubsat.log_row_removal(table, affected_tables, 'undo_load ' ~ tojson(ids),
            dict(hubsat.fetch_last_load(table.loads).declaration, persisted_state=prior_declaration.persisted_state)) %}
    {% endfor %}
    {% for table in affected_tables if apply %}
        {% do hubsat.delete_table_rows(table.loads, 'operation is null and load_number >= ' ~ table.first_load.number) %}
    {% endfor %}
    {% do hubsat.log_info('leaves the source as it is, and the next run loads whatever is staged.') %}
    {% do return(true) %}
{% endmacro %}


{# Returns the loads of `table` that satisfy `condition`, newest first. #}
{% macro fetch_loads(table, condition='true', limit=none) %}
    {% set query %}
        select load_number, load_id, {{ hubsat.format_timestamp('started_at') }} as started, rows_inserted
        from {{ table.loads }}
        where operation is null and {{ condition }}
        order by load_number desc
        {{ 'limit ' ~ limit if limit }}
    {% endset %}
    {% set loads = [] %}
    {% for number, id, started, inserted in hubsat.fetch_rows(query) %}
        {% do loads.append({'number': number | int, 'id': id, 'started': started, 'inserted': inserted | int}) %}
    {% endfor %}
    {% do return(loads) %}
{% endmacro %}


{# Raises an error unless each of `ids`, which no table has, was already undone. With empty `ids`, lists the newest loads. #}
{% macro validate_unknown_load_ids(tables, ids, apply) %}
    {% set undone_ids, newest_loads = [], [] %}
    {% for table in tables %}
        {% for row in hubsat.fetch_rows('select operation from ' ~ table.loads ~ " where operation like 'undo%'") %}
            {% do undone_ids.extend(fromjson(row[0].partition(' ')[2])) %}
        {% endfor %}
        {% do newest_loads.extend(hubsat.fetch_loads(table, limit=5)) %}
    {% endfor %}
    {% set unknown_ids, lines = ids | reject('in', undone_ids) | list, [] %}
    {% for load in (newest_loads | sort(attribute='started', reverse=true) | unique(case_sensitive=true, attribute='id') | list)[:5] %}
        {% do lines.append('\n' ~ load.id ~ ' of ' ~ load.started[:19]) %}
    {% endfor %}
    {% set choices = 'The newest are:' ~ lines | join if lines else 'No table has been loaded.' %}
    {% if unknown_ids or (apply and not ids) %}
        {% do hubsat.raise_error('missing_argument', 'load_id is required with apply. ' ~ choices) if not ids %}
        {% do hubsat.raise_error('unknown_load_id', "No table has a load with load_id '" ~ unknown_ids[0] ~ "'. " ~ choices) %}
    {% endif %}
    {% do hubsat.log_info('has already taken back ' ~ ids | join(', ') ~ '.' if ids else 'takes a load_id. ' ~ choices) %}
{% endmacro %}


{# Raises an error if a later load that staged any row depends on the loads `ids`: in the same table, or in one that reads it or
   references its keys. #}
{% macro validate_no_later_loads(tables, affected_tables, id_predicate, ids) %}
    {% set affected_ids = affected_tables | selectattr('removed_count') | map(attribute='node.unique_id') | list %}
    {% set min_started_at, later_loads = affected_tables | map(attribute='first_load.started') | min, [] %}
    {% for table in tables if table.first_load or (hubsat.get_ancestor_ids(table.node) | list
        + hubsat.get_parent_entities(table.node) | map(attribute='node.unique_id') | list) | select('in', affected_ids) | first %}
        {% for load in hubsat.fetch_loads(table, 'not load_id' ~ id_predicate ~ ' and rows_staged + rows_inserted > 0 and '
            ~ ('load_number > ' ~ table.first_load.number if table.first_load
            else 'started_at > ' ~ hubsat.get_timestamp_literal(min_started_at))) %}
            {% do later_loads.append(dict(load, table=table.name)) %}
        {% endfor %}
    {% endfor %}
    {% if later_loads %}
        {% set later_ids = later_loads | sort(attribute='started') | map(attribute='id') | unique(case_sensitive=true) | list %}
        {% set message %}
            Only the newest loads can be undone, and {{ later_loads[0].table }} has a later load.
            To undo the later loads too, pass load_id: {{ tojson(ids + later_ids) }}.
        {% endset %}
        {% do hubsat.raise_error('later_load_exists', message) %}
    {% endif %}
{% endmacro %}
