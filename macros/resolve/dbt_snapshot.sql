{# Updates a resolved `stage` to read the dbt snapshot that `spec` describes. The snapshot's meta columns pass through unchanged: the
   corrected timestamps are derived columns that the stage does not output. #}
{% macro apply_dbt_snapshot(stage, spec) %}
    {% set columns, meta_columns = stage.source_columns, {} %}
    {% for role in ['valid_from', 'valid_to', 'is_deleted'] %}
        {% do meta_columns.update({role: hubsat.find_column(columns or [], spec[role]) or hubsat.make_generated_column(spec[role])}) %}
    {% endfor %}
    {% set flag_sql = hubsat.cast_to_boolean(meta_columns.is_deleted) if spec.has_flag else none %}
    {% do hubsat.add_delete_flag(stage, flag_sql) if flag_sql %}

    {% set start_sql, end_sql = meta_columns.valid_from.sql, meta_columns.valid_to.sql %}
    {% set period = {'start': start_sql, 'end': end_sql} %}
    {% do period.update(end='case when ' ~ end_sql ~ ' <> ' ~ hubsat.parenthesize_user_sql(spec.open_end) ~ ' then ' ~ end_sql ~ ' end')
        if spec.open_end %}
    {% if spec.is_timeline %}
        {# A delete record gets a zero-length period, so a live row with the same timestamp supersedes it. #}
        {% do period.update(end='case when ' ~ flag_sql ~ ' then ' ~ start_sql ~ ' else ' ~ period.end ~ ' end') if flag_sql %}
        {% do period.update(hubsat.get_restored_period(spec, columns, start_sql, end_sql, period.end))
            if spec.has_hard_deletes and spec.has_source_times %}
    {% endif %}
    {% do hubsat.replace_time_columns(stage, [spec.valid_from, spec.updated_at], 'dv_snapshot_start', period.start)
        if period.start != start_sql %}
    {% do hubsat.replace_time_columns(stage, [spec.valid_to], 'dv_snapshot_end', period.end) if period.end != end_sql %}
{% endmacro %}


{# Sets `stage.deleted` to `flag_sql`, or-ed with the condition from the stage's deleted or deleted_at argument. #}
{% macro add_delete_flag(stage, flag_sql) %}
    {% set deleted_at = stage.times.get('deleted_at') %}
    {% if stage.deleted %}
        {% set stage_deleted_sql = hubsat.cast_to_boolean(stage.deleted) %}
    {% elif deleted_at %}
        {% set stage_deleted_sql = hubsat.normalize_end_date(hubsat.cast_to_timestamp(deleted_at, deleted_at.zone,
            stage.name ~ ' takes deleted_at from ' ~ deleted_at.name ~ ', but that')) ~ ' < ' ~ hubsat.get_high_date() %}
    {% else %}
        {% set stage_deleted_sql = none %}
    {% endif %}
    {% do stage.update(deleted={'sql': flag_sql ~ (' or ' ~ stage_deleted_sql if stage_deleted_sql), 'kind': 'boolean'}) %}
{% endmacro %}


{# Returns the `start` and `end` SQL of a row's period. A restored row keeps its old updated_at, and the snapshot does not record the
   restore time, so it starts at the end of the previous row, which is the delete. That requires the row's position within its unique_key.
   Without it, a delete record that ends before it starts keeps that end, which the loaders reject. #}
{% macro get_restored_period(spec, columns, start_sql, end_sql, period_end_sql) %}
    {% set has_key = not spec.models or (spec.is_only_input and hubsat.find_columns(columns or [], spec.unique_key)) %}
    {% set key_sql = spec.unique_key | join(', ') %}
    {% set is_unique = 'count(*) over (partition by ' ~ [key_sql, start_sql, end_sql] | join(', ') ~ ') = 1' if has_key else 'false' %}
    {% set previous_end = 'lag(' ~ period_end_sql ~ ') over (\npartition by ' ~ key_sql ~ '\norder by ' ~ period_end_sql
        ~ ' nulls last, ' ~ start_sql ~ '\n)' %}
    {% do return({
        'start': 'case\nwhen ' ~ is_unique ~ ' and ' ~ start_sql ~ ' < ' ~ previous_end ~ '\nthen ' ~ previous_end
        ~ '\nelse ' ~ start_sql ~ '\nend' if has_key else start_sql,
        'end': 'case\nwhen ' ~ end_sql ~ ' < ' ~ start_sql ~ ' and not (' ~ is_unique ~ ') then ' ~ end_sql
        ~ '\nelse ' ~ period_end_sql ~ '\nend',
    }) %}
{% endmacro %}


{# Adds `expression` as the derived column `derived_name`, which replaces each of `column_names` in `stage.times` and `stage.order`. #}
{% macro replace_time_columns(stage, column_names, derived_name, expression) %}
    {% set derived, order = dict(hubsat.make_generated_column(derived_name), expression=expression), [] %}
    {% do stage.derived.append(derived) %}
    {% for column in stage.times.values() if column.name | lower in column_names %}
        {% do column.update(sql=derived.sql) %}
    {% endfor %}
    {% for column in stage.order %}
        {% do order.append(dict(column, sql=derived.sql) if column.name | lower in column_names else column) %}
    {% endfor %}
    {% do stage.update(order=order) %}
{% endmacro %}


{% macro raise_unflagged_snapshot_error(spec, source_name) %}
    {% set message %}
        {{ source_name }} reads the dbt snapshot {{ spec.name }}, whose delete records would load as live rows, because the stage
        cannot see their flag {{ spec.is_deleted }}. Do one of the following:
          - Give the stage ref('{{ spec.name }}') as its source.
          - Make {{ source_name }} a view that selects {{ spec.valid_from }}, {{ spec.valid_to }} and {{ spec.is_deleted }} unchanged, and
            give the stage valid_from='{{ spec.valid_from }}'.
          - Filter on {{ spec.is_deleted }} where {{ spec.name }} is read.
    {% endset %}
    {% do hubsat.raise_error('snapshot_delete_flag_missing', message) %}
{% endmacro %}
