{# In a link satellite with a driving key, a deleted row that identifies a relationship ends only that one: a source may delete the old
   relationship after it has sent the new one. Any late-arriving record can change which one is current, so such a row is stored as a
   relationship delete: a record whose valid_to equals its valid_from, which is an end date of that link's version. #}

{% macro get_relationship_delete_condition(dv, alias=none) %}
    {% set prefix = alias ~ '.' if alias else '' %}
    {% do return('coalesce(' ~ prefix ~ dv.valid_to ~ ' = ' ~ prefix ~ dv.valid_from ~ ', false)') %}
{% endmacro %}


{# Appends the CTE `classified_deletes`: `rows`, with each delete that identifies a relationship converted to a relationship delete. A
   delete of the last active relationship at its own timestamp stays an ordinary delete, and precedence decides between the two. #}
{% macro add_relationship_delete_ctes(ctes, table, rows) %}
    {% set dv, timestamp_key = table.dv, table.partition_key + [table.dv.valid_from] %}
    {% set value_columns = table.payload + table.extra %}
    {% set record_columns = table.partition_key + table.key + table.audit_columns %}
    {% set source_valid_to = dv.valid_to if table.version_ends else 'cast(null as ' ~ table.capabilities.time ~ ')' %}
    {% call hubsat.add_cte(ctes, 'delete_candidates', [rows] + (['stored_repeats', 'known'] if table.stored_repeats else []),
        'A stored relationship delete is reevaluated if its relationship is active at its timestamp.') %}
        select
            {{ hubsat.get_select_list(record_columns + value_columns + [dv.deleted]) }}
            {{ hubsat.add_alias(source_valid_to, dv.valid_to) }},
            {{ hubsat.add_alias(dv.is_implied if table.source_type.deleted_at else 'false', dv.is_implied) }},
            {{ dv.deleted }}{{ ' and ' ~ dv.valid_to ~ ' is null' if table.version_ends }}
            and not ({{ hubsat.get_missing_key_conditions(table.secondary_keys) | join(' or ') }}) as {{ dv.named }}
        from {{ rows }}
        {% if table.stored_repeats %}
        union all
        select
            {{ hubsat.get_select_list(record_columns) }}
            {{ hubsat.get_null_columns(value_columns) }}
            {{ dv.deleted }},
            null as {{ dv.valid_to }},
            false as {{ dv.is_implied }},
            true as {{ dv.named }}
        from stored_repeats
        where {{ hubsat.get_relationship_delete_condition(dv) }}
            and {{ hubsat.get_exists_condition(rows, timestamp_key + table.key, 'stored_repeats', 'not other.' ~ dv.deleted) }}
            {% for cte in [rows, 'known'] %}
            and not {{ hubsat.get_exists_condition(cte, timestamp_key, 'stored_repeats',
                'not other.' ~ dv.deleted ~ '\nand not ' ~ hubsat.get_supersedes_condition(table, 'stored_repeats', 'other')) }}
            {% endfor %}
        {% endif %}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'concurrent_rows', ['delete_candidates', 'known']) %}
        {% for cte, origin in [('delete_candidates', 2)] + ([('known', 0)] if table.stored else []) %}
        {{ 'union all' if not loop.first }}
        select
            {{ hubsat.get_select_list(record_columns) }}
            {{ dv.revision if origin == 0 else '0 as ' ~ dv.revision }},
            {{ origin }} as {{ dv.origin }}
        from {{ cte }}
        where not {{ dv.deleted }}
            and {{ hubsat.get_exists_condition('delete_candidates', timestamp_key, cte, 'other.' ~ dv.named) }}
        {% endfor %}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'last_active', ['concurrent_rows']) %}
        {{ hubsat.get_deduplicate_sql(dv, 'concurrent_rows', timestamp_key + table.key, timestamp_key,
            hubsat.get_precedence_order(table, descending=true) ~ ', ' ~ dv.origin ~ ' desc, ' ~ dv.revision ~ ' desc') }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'classified_deletes', ['delete_candidates', 'last_active']) %}
        select
            {{ hubsat.get_select_list(record_columns + value_columns + [dv.deleted, dv.is_implied, dv.named], 'delete_candidates') }}
            case
                when delete_candidates.{{ dv.named }} and last_active.{{ dv.valid_from }} is null then delete_candidates.{{ dv.valid_from }}
                else delete_candidates.{{ dv.valid_to }}
            end as {{ dv.valid_to }}
        from delete_candidates
        left join last_active
            on {{ hubsat.get_equality_condition(timestamp_key, 'delete_candidates', 'last_active') }}
            {# An unchanged record from before the source had deletes was stored without its link key. #}
            and (
                {{ hubsat.get_equality_condition(table.key, 'delete_candidates', 'last_active') }}
                or {{ hubsat.get_all_null_condition(table.key, 'last_active') }}
            )
    {% endcall %}
{% endmacro %}


{# Appends the CTEs `relationship_deletes` and `ended_versions`: `versions`, each ended by the next delete of its relationship. #}
{% macro add_ended_version_ctes(ctes, table) %}
    {% set dv, link_columns = table.dv, table.partition_key + table.key %}
    {% call hubsat.add_cte(ctes, 'all_relationship_deletes', ['candidate_records', 'stored_repeats']) %}
        {{ hubsat.get_union_sql(['candidate_records', 'stored_repeats' if table.stored_repeats], link_columns + table.audit_columns,
            hubsat.get_relationship_delete_condition(dv)) }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'relationship_deletes', ['all_relationship_deletes']) %}
        {{ hubsat.get_deduplicate_sql(dv, 'all_relationship_deletes', link_columns + table.audit_columns, link_columns + [dv.valid_from],
            hubsat.get_precedence_order(table)) }}
    {% endcall %}
    {% set next_delete_ts -%}
        min(case when {{ dv.origin }} < 0 then {{ dv.valid_from }} end) over (
            partition by {{ hubsat.get_column_csv(link_columns) }}
            order by {{ dv.valid_from }} desc, {{ dv.origin }} desc
            rows unbounded preceding
        )
    {%- endset %}
    {% call hubsat.add_cte(ctes, 'ended_versions', ['versions', 'relationship_deletes']) %}
        select *
        from (
            select
                {{ hubsat.get_select_list(link_columns + table.audit_columns + [dv.origin]) }}
                {{ hubsat.get_primitive('get_least_or_greatest')('least', [dv.valid_to, next_delete_ts]) }} as {{ dv.valid_to }}
            from (
                select
                    {{ hubsat.get_column_list(link_columns + table.audit_columns + [dv.valid_to, dv.origin]) }}
                from versions
                union all
                select
                    {{ hubsat.get_select_list(link_columns + table.audit_columns) }}
                    null as {{ dv.valid_to }},
                    -1 as {{ dv.origin }}
                from relationship_deletes
            ) as events
        ) as ended
        where {{ dv.origin }} >= 0
    {% endcall %}
{% endmacro %}
