{# Raises an error if the `profile` of a source shows a NULL timestamp, a period that ends before it starts, or an incomplete extract. #}
{% macro validate_staged_rows(table, source, ctes, profile) %}
    {% if profile.undated_count %}
        {% do hubsat.raise_null_timestamp_error(table, source, ctes) %}
    {% elif profile.reversed_count %}
        {% do hubsat.raise_end_before_start_error(table, source, ctes) %}
    {% elif source.source_type.kind == 'snapshot' and table.partition_key and not profile.is_stable %}
        {% do hubsat.raise_error('source_changed_during_load',
            'A full extract in ' ~ source.name ~ ' changed while it was being read. Run again when the extract is complete.') %}
    {% elif table.sets == 'snapshots' and profile.batch_count > 1 and table.declared.get('max_deleted') != 1 %}
        {% do hubsat.validate_snapshot_completeness(table, source, ctes) %}
    {% endif %}
{% endmacro %}


{% macro raise_null_timestamp_error(table, source, ctes) %}
    {% set select %}
        select
            {{ hubsat.get_example_select_list(table, source) }},
            case when {{ table.dv.load_ts }} is null then 1 else 0 end as lacks_load_ts
        from source_input{{ source.suffix }}
        where {{ table.dv.valid_from }} is null or {{ table.dv.load_ts }} is null
    {% endset %}
    {% set example = hubsat.fetch_first_row(ctes, select, ['source_input' ~ source.suffix]) %}
    {% if example.lacks_load_ts %}
        {% set argument = 'load_ts' %}
    {% else %}
        {% set argument = 'snapshot' if source.source_type.kind == 'snapshot' else 'valid_from' %}
    {% endif %}
    {% set message %}
        {{ source.name }} has a row whose {{ argument }} is NULL, for {{ hubsat.format_example_key(table, source, example) }}.
        Derive a timestamp for it in the columns argument of the stage, or exclude the row with the where argument.
    {% endset %}
    {% do hubsat.raise_error('null_timestamp', message) %}
{% endmacro %}


{% macro raise_end_before_start_error(table, source, ctes) %}
    {% set example = hubsat.fetch_example(table, ctes, 'staged' ~ source.suffix, table.dv.valid_to ~ ' < ' ~ table.dv.valid_from,
        source=source) %}
    {% set message %}
        The version of {{ example }} ends before it starts.
        Check valid_from and valid_to in {{ source.name }}. The test hubsat.valid_timeline lists all such rows.
    {% endset %}
    {% do hubsat.raise_error('end_before_start', message) %}
{% endmacro %}
