{# Returns the load query of a PIT. The satellites' timelines are merged first, so each row is produced once, from one period. #}
{% macro build_pit_query(pit) %}
    {% set dv, parent, ctes, version_ctes, pointer_columns = pit.dv, pit.parent, [], [], [] %}
    {% do hubsat.add_date_ctes(ctes, dv, pit.dates) %}
    {% do hubsat.add_parent_key_ctes(ctes, dv, parent) %}
    {% for satellite in pit.satellites %}
        {% do hubsat.add_version_ctes(ctes, dv, parent, satellite) %}
        {% do version_ctes.append('versions' ~ satellite.suffix) %}
        {% do pointer_columns.extend(satellite.output_columns) %}
    {% endfor %}
    {% do hubsat.add_aligned_version_ctes(ctes, dv, pit.satellites, version_ctes) %}
    {% call hubsat.add_cte(ctes, 'periods', ['aligned', 'parent_keys'],
        'Where a satellite has no active row, the pointer references its ghost record.', materialize=[dv.valid_from, dv.valid_to]) %}
        select
            {{ hubsat.get_select_list(parent.key, 'parent_keys') }}
            {% for column in pointer_columns %}
            {{ 'coalesce(aligned.' ~ column.sql ~ ', ' ~ column.ghost ~ ') as ' if column.ghost else 'aligned.' }}{{ column.sql }},
            {% endfor %}
            {{ hubsat.get_column_list([dv.valid_from, dv.valid_to], 'aligned') }}
        from aligned
        inner join parent_keys on {{ hubsat.get_equality_condition([dv.join], 'aligned', 'parent_keys') }}
    {% endcall %}
    {% do hubsat.add_missing_date_ctes(ctes, pit, {'periods': parent.key + pointer_columns}) %}
    {% do hubsat.add_interval_join_ctes(ctes, dv, [], 'periods', parent.key + pointer_columns, dv.valid_to, 'missing_dates', [dv.checksum],
        is_barrier=false) %}
    {% set select %}
        select
            {{ hubsat.get_select_list(parent.key) }}
            {{ dv.match_ts }} as {{ dv.as_of }},
            {{ hubsat.get_column_list(pointer_columns + [dv.checksum]) }}
        from covered
    {% endset %}
    {% do return({'ctes': ctes, 'select': select, 'depends_on': ['covered'],
        'columns': parent.key + [dv.as_of] + pointer_columns + [dv.checksum]}) %}
{% endmacro %}
