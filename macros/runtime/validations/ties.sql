{# Returns whether staged rows can tie. A PSA has one row for each key, effective timestamp and revision, as does a source satellite. #}
{% macro can_have_ties(table) %}
    {% do return(table.kind != 'effectivity_satellite' and table.recomputes_from != 'parts'
        and (table.recomputes_from or not table.source_type.psa)
        and (table.kind != 'multi_active_satellite' or table.child_key)) %}
{% endmacro %}


{% macro validate_ties(plan) %}
    {% set table, dv = plan.table, plan.table.dv %}
    {% set is_multi_active = table.kind == 'multi_active_satellite' %}
    {% set cte_name, has_order_key = 'keyed' if is_multi_active else plan.query.records_cte, hubsat.has_order_key(table) %}
    {% set tie_columns = table.partition_key + table.child_key + [dv.valid_from] + ([dv.row_number] if has_order_key else table.order)
        + ([dv.load_ts] if table.source_type.own_load_ts and not table.recomputes_from
        and (table.source_type.kind != 'arrivals' or table.source_type.deleted_at) else []) %}
    {% if is_multi_active %}
        {% set live_condition = 'not ' ~ dv.deleted ~ (' and ' ~ dv.valid_to ~ ' > ' ~ dv.valid_from if table.by_periods else '') %}
    {% elif table.relationship_deletes %}
        {% set live_condition = 'not ' ~ hubsat.get_relationship_delete_condition(dv) %}
    {% else %}
        {% set live_condition = 'true' %}
    {% endif %}
    {% set ctes = plan.ctes[:] %}
    {% if has_order_key %}
        {# Equal order_by values tie, whatever their notation. #}
        {% call hubsat.add_cte(ctes, 'ranked_rows', [cte_name], is_inlined=true) %}
            select
                *,
                dense_rank() over (
                    partition by {{ hubsat.get_column_csv(table.partition_key + [dv.valid_from]) }}
                    order by {{ hubsat.get_order_values(table) | join(', ') }}
                ) as {{ dv.row_number }}
            from {{ cte_name }}
        {% endcall %}
        {% set cte_name = 'ranked_rows' %}
    {% endif %}
    {% call hubsat.add_cte(ctes, 'duplicate_keys', [cte_name]) %}
        select {{ hubsat.get_column_csv(tie_columns) }}
        from {{ cte_name }}
        group by {{ hubsat.get_column_csv(tie_columns) }}
        having count(*) > 1
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'distinct_payloads', [cte_name, 'duplicate_keys']) %}
        select distinct
            {% for column in table.compared if column not in table.child_key %}
            case when not {{ dv.deleted }} then {{ hubsat.get_comparable_value(column) }} end as {{ column.sql }},
            {% endfor %}
            {{ hubsat.get_column_list(tie_columns + [dv.deleted]
                + ([dv.valid_to] if table.by_periods or (table.infers_ends and not is_multi_active) else [])) }}
        from {{ cte_name }}
        where {{ live_condition }} and {{ hubsat.get_exists_condition('duplicate_keys', tie_columns, cte_name) }}
    {% endcall %}
    {% set query %}
        select {{ hubsat.get_example_select_list(table, table.sources[0]) }}, count(*) as payload_count
        from distinct_payloads
        group by {{ hubsat.get_column_csv(tie_columns) }}
        having count(*) > 1
    {% endset %}
    {% set example = hubsat.fetch_first_row(ctes, query, ['distinct_payloads']) %}
    {% if example %}
        {% set parts = table.sources[0].parts.get(table.key[0].name, []) if table.kind != 'psa' else [] %}
        {% set message %}
            Found {{ example.payload_count }} different payloads{{ ' or end dates' if table.infers_ends or table.by_periods }} for
            {{- ' one ' ~ table.child_key | map(attribute='name') | join(', ') ~ ' of' if is_multi_active }}
            {{- ' ' ~ hubsat.format_example_key(table, table.sources[0], example) }} at {{ example.effective_ts }}.
            {%- if table.recomputes_from %}
            Several rows of the PSA have that key. Add the columns that distinguish them to
            {{- ' child_key.' if is_multi_active else ' key, or use a multi-active satellite.' }}
            {%- else %}
            Give the {{ 'PSA' if table.kind == 'psa' else 'stage' }} the order of the rows with order_by='<column>' or load_ts='<column>'.
            {%- endif %}
            {%- if (table.canonicalized or table.passthrough_columns | selectattr('kind', 'eq', 'text') | list)
                and not table.normalization.case_sensitive %}
            If keys that differ only in case are different rows, set key={'columns': ..., 'case_sensitive': true}.
            {%- elif parts | rejectattr('case_sensitive') | selectattr('column.kind', 'eq', 'text') | list %}
            If keys that differ only in case are different rows, set 'case_sensitive': true on the stage's key.
            {%- endif %}
        {% endset %}
        {% do hubsat.raise_error('key_not_unique', message) if table.recomputes_from
            else hubsat.raise_error('conflicting_payloads', message) %}
    {% endif %}
{% endmacro %}
