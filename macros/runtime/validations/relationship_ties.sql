{# Raises an error if one row of a relationship was sent both open and closed. Rows with the same timestamp and precedence may have
   different end dates. If another data column distinguishes them, they are of a finer grain, and the relationship is open while any
   is. Otherwise they tie. Timestamp and boolean columns change when a row is closed, so they do not count as distinguishing. #}
{% macro validate_relationship_ties(plan) %}
    {% set table, dv, source = plan.table, plan.table.dv, plan.table.sources[0] %}
    {% set ctes, row_end = plan.ctes[:], hubsat.get_row_end(dv, source.source_type) %}
    {% set has_length = dv.valid_to ~ ' <> ' ~ dv.valid_from if source.source_type.valid_to else 'true' %}
    {% set ends_differ = 'min(' ~ row_end ~ ') < max(' ~ row_end ~ ')' %}
    {% set tie_columns = hubsat.deduplicate_columns(table.key + table.driver) + [dv.valid_from, dv.load_ts] %}
    {% call hubsat.add_cte(ctes, 'conflicting_rows', ['keyed']) %}
        select {{ hubsat.get_column_csv(tie_columns) }}
        from keyed
        where {{ has_length }} and not {{ hubsat.get_driving_key_delete_condition(table) }}
        group by {{ hubsat.get_column_csv(tie_columns + hubsat.get_order_values(table)) }}
        having {{ ends_differ }}
    {% endcall %}
    {% if not hubsat.fetch_first_row(ctes, 'select 1 as found from conflicting_rows', ['conflicting_rows']) %}
        {% do return(none) %}
    {% endif %}

    {% set grain = hubsat.get_data_columns(source.node, hubsat.get_source_columns(source))
        | rejectattr('kind', 'in', ['timestamp', 'timestamptz', 'boolean']) | list %}
    {% set key = hubsat.get_source_values(source, table.key) %}
    {% call hubsat.add_cte(ctes, 'tied_rows', [source.relation]) %}
        select
            {% for column in key %}
            {{ hubsat.add_alias(column.value, column.sql) }},
            {% endfor %}
            {{ dv.valid_from }}
        from {{ source.relation }}
        where {{ has_length }}{{ ' and ' ~ hubsat.parenthesize_user_sql(table.where) if table.where }}
        group by {{ (key | map(attribute='value') | list + hubsat.get_comparable_values(grain) + [dv.valid_from]
            + (hubsat.get_order_values({'order': [source.reads[table.order[0].name]]}) if table.order else [])
            + [dv.source_load_ts if source.source_type.joined else dv.load_ts]) | join(', ') }}
        having {{ ends_differ }}
    {% endcall %}
    {% set example = hubsat.fetch_example(table, ctes, 'conflicting_rows',
        hubsat.get_exists_condition('tied_rows', table.key + ([dv.valid_from] if source.source_type.own_time else []),
        'conflicting_rows'), ['tied_rows']) %}
    {% do hubsat.raise_relationship_tie_error(source.name, example) if example %}
{% endmacro %}


{% macro raise_relationship_tie_error(source_name, example) %}
    {% set message %}
        {{ source_name }} has rows of one relationship of {{ example }} that differ in their end or delete flag, and nothing says
        which came last. Do one of the following:
          - Give the stage order_by='<column>' or load_ts='<column>'.
          - If they are rows of a finer grain, keep the column that identifies them, such as a line number, in the stage.
    {% endset %}
    {% do hubsat.raise_error('relationship_tie', message) %}
{% endmacro %}
