{# Loads each source satellite of a multi-source satellite as dbt would load a model. Returns `state` with their row counts, the source
   of each column, and the `staged_row_count` of them all. The target is derived from them, so lost rows in one are an error. #}
{% macro load_source_satellites(table, state) %}
    {% set persisted_state = state.persisted_state if state.row_count else {} %}
    {% set row_counts, origins = dict(persisted_state.get('parts', {})), dict(persisted_state.get('source_satellites', {})) %}
    {% for name in row_counts if name not in table.source_satellites | map(attribute='source_name') %}
        {% set message %}
            {{ name }} was removed from source, so its columns and keys would be lost.
            Keep it as a source, even if it is empty, {{ hubsat.get_full_refresh_hint() }}
        {% endset %}
        {% do hubsat.raise_error('satellite_source_removed', message) %}
    {% endfor %}
    {% set staged_counts = [] %}
    {% for satellite in table.source_satellites %}
        {% for column in satellite.payload if origins.setdefault(column.name, satellite.source_name) != satellite.source_name %}
            {% set message %}
                The column '{{ column.name }}' was loaded from {{ origins[column.name] }}. Loading it from {{ satellite.source_name }}
                would lose its history. Rename it with 'columns', {{ hubsat.get_full_refresh_hint() }}
            {% endset %}
            {% do hubsat.raise_error('column_source_changed', message) %}
        {% endfor %}
        {% set plan = hubsat.begin_load(satellite, min_row_count=row_counts.get(satellite.source_name, 0)) %}
        {% do hubsat.execute_statements([hubsat.get_insert_sql(satellite)]) %}
        {% set counts = hubsat.finish_load(plan) %}
        {% do row_counts.update({satellite.source_name: counts.table_rows}) %}
        {% do staged_counts.append(counts.staged) %}
    {% endfor %}
    {% do return(dict(state, staged_row_count=staged_counts | sum,
        persisted_state=dict(persisted_state, parts=row_counts, source_satellites=origins))) %}
{% endmacro %}


{% macro raise_source_history_lost_error(table) %}
    {% set message %}
        The metadata table {{ table.target }}, from which this satellite is loaded, has lost rows.
        Restore it, {{ hubsat.get_full_refresh_hint() }}
    {% endset %}
    {% do hubsat.raise_error('source_history_lost', message) %}
{% endmacro %}
