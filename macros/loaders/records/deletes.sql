{# Returns the condition that a staged row is deleted as of its own valid_from. With a later deleted_at it is a version with an end
   date. #}
{% macro get_deleted_condition(dv, source_type) %}
    {% do return('(' ~ dv.deleted ~ ' and coalesce(' ~ dv.deleted_at ~ ' <= ' ~ dv.valid_from ~ ', true))'
        if source_type.deleted_at else dv.deleted) %}
{% endmacro %}


{# Returns the end date of a staged row: its own valid_from if it is deleted, and the high date if it is open. #}
{% macro get_row_end(dv, source_type) %}
    {% set end_ts = dv.valid_to if source_type.valid_to else hubsat.get_high_date() %}
    {% set end_ts = 'least(' ~ end_ts ~ ', coalesce(' ~ dv.deleted_at ~ ', ' ~ hubsat.get_high_date() ~ '))'
        if source_type.deleted_at else end_ts %}
    {% do return('case when ' ~ (hubsat.get_deleted_condition(dv, source_type) if source_type.deletes else 'false')
        ~ ' then ' ~ dv.valid_from ~ ' else ' ~ end_ts ~ ' end') %}
{% endmacro %}


{# Returns the condition that a record only sets its version's end date: a soft-deleted row with no other data. #}
{% macro get_tombstone_condition(dv) %}
    {% do return('(' ~ dv.deleted ~ ' and ' ~ dv.valid_to ~ ' is not null)') %}
{% endmacro %}


{# Appends the CTE `end_dated_rows`: staged rows with valid_to and deleted_at applied. Rows that meet `empty_condition` have no version of
   their own. With `table.version_ends`, a later deleted_at is the version's end date. For rows that meet `separate_delete_condition`, and
   in other tables, it is a separate record. #}
{% macro add_end_dated_row_ctes(ctes, table, rows, columns, empty_condition, separate_delete_condition='false') %}
    {% set dv, source_type, high_date = table.dv, table.source_type, hubsat.get_high_date() %}
    {% set separate_delete_condition = separate_delete_condition if table.version_ends else 'true' %}
    {% set is_zero_length = dv.valid_to ~ ' = ' ~ dv.valid_from if source_type.valid_to else 'false' %}
    {% set is_ended = '(' ~ hubsat.get_deleted_condition(dv, source_type)
        ~ (' or ' ~ is_zero_length if source_type.valid_to else '') ~ ')' %}
    {% set end_dates = [dv.valid_to if source_type.valid_to, 'coalesce(' ~ dv.deleted_at ~ ', ' ~ high_date ~ ')'
        if source_type.deleted_at] | select | list %}
    {% set audit_columns = table.audit_columns[1:] %}
    {% call hubsat.add_cte(ctes, 'ended', [rows],
        'Each row with its end date. A delete at another timestamp than its row is a separate record.') %}
        select
            {{ hubsat.get_select_list(columns + [dv.valid_from] + audit_columns) }}
            {{ is_ended }}{{ ' or (' ~ dv.deleted ~ ' and ' ~ empty_condition ~ ')' if source_type.deleted_at }} as {{ dv.deleted }},
            {% if table.version_ends %}
            case when not {{ is_ended }} then nullif({{ 'least(' ~ end_dates | join(', ') ~ ')' if end_dates | length > 1
                else end_dates[0] }}, {{ high_date }}) end as {{ dv.valid_to }},
            {% endif %}
            {{ is_zero_length }} as {{ dv.is_implied }}
        from {{ rows }}
        {% if source_type.deleted_at %}
        where not coalesce({{ dv.deleted_at }} > {{ dv.valid_from }} and {{ separate_delete_condition }} and {{ empty_condition }}, false)
        union all
        select
            {{ hubsat.get_select_list(columns) }}
            {{ dv.deleted_at }} as {{ dv.valid_from }},
            {{ hubsat.get_select_list(audit_columns) }}
            true as {{ dv.deleted }},
            {{ hubsat.get_null_columns([dv.valid_to]) if table.version_ends }}
            true as {{ dv.is_implied }}
        from {{ rows }}
        where {{ dv.deleted_at }} < {{ dv.valid_from }} or ({{ dv.deleted_at }} > {{ dv.valid_from }} and {{ separate_delete_condition }})
        {% endif %}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'end_dated_rows', ['ended'], 'An active row with the same timestamp overrides an inferred delete.') %}
        select *
        from ended
        where not {{ dv.is_implied }}
        union all
        select *
        from ended
        where {{ dv.is_implied }}
            and not {{ hubsat.get_exists_condition('ended', table.partition_key + [dv.valid_from], 'ended',
                'not other.' ~ dv.deleted ~ '\nand not ' ~ hubsat.get_supersedes_condition(table, 'ended', 'other')) }}
    {% endcall %}
{% endmacro %}
