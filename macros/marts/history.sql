{# Appends the CTE `latest_revisions`: the latest revision of each satellite row. Returns its (data columns, audit columns).
   `affected_keys_cte` names a CTE of the keys to read. `suffix` is appended to each CTE name. `pruning` is that of
   add_prunable_cte for the CTE `known_rows`, and its condition may read the stored dv_valid_to. #}
{% macro add_latest_revision_ctes(ctes, table, known_at=none, affected_keys_cte=none, suffix='', pruning=none) %}
    {% set dv, key = table.dv, table.partition_key %}
    {% set satellite_cte, link_cte, known_rows_cte, timed_rows_cte =
        'satellite' ~ suffix, 'link_keys' ~ suffix, 'known_rows' ~ suffix, 'timed_rows' ~ suffix %}
    {% set columns = hubsat.deduplicate_columns(table.partition_key + table.columns + table.link_columns) %}
    {% set audit_columns = table.audit_columns + [dv.valid_from, dv.deleted] %}

    {% call hubsat.add_cte(ctes, satellite_cte, [], is_inlined=true) %}
        select * from {{ table.target }}
    {% endcall %}
    {% do hubsat.add_driving_key_cte(ctes, table.link, table.driver, table.link_columns, link_cte) if table.link %}
    {% call hubsat.add_prunable_cte(ctes, known_rows_cte, [satellite_cte, link_cte], dv, pruning,
        'The stored rows, with the keys of their link.' if table.link, is_inlined=true) %}
        select
            {% for column in columns %}
            {{ satellite_cte if column in table.columns else link_cte }}.{{ column.sql }},
            {% endfor %}
            {{ hubsat.get_column_list(audit_columns + ([dv.valid_to] if pruning else []), satellite_cte) }}
        from {{ satellite_cte }}
        {% if table.link %}
        left join {{ link_cte }} on {{ hubsat.get_equality_condition(table.key, satellite_cte, link_cte) }}
        {% endif %}
        {{ 'where ' ~ satellite_cte ~ '.' ~ dv.load_ts ~ ' <= ' ~ known_at if known_at }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, timed_rows_cte, [known_rows_cte, affected_keys_cte],
        'Rows with the zero key and stored zero records belong to no timeline.', is_inlined=true) %}
        select *
        from {{ known_rows_cte }}
        where not {{ hubsat.get_zero_key_condition(table.zero_columns) }}
            and {{ dv.revision }} >= 0
            {{ 'and ' ~ hubsat.get_exists_condition(affected_keys_cte, key, known_rows_cte) if affected_keys_cte }}
    {% endcall %}
    {% do hubsat.add_latest_revision_cte(ctes, dv, key, timed_rows_cte, columns + audit_columns, 'latest_revisions' ~ suffix) %}
    {% do return((columns, audit_columns)) %}
{% endmacro %}


{# Appends the CTEs of a satellite's periods, with every stored column. #}
{% macro add_history_ctes(ctes, table, known_at=none, scd1=[], affected_keys_cte=none, pruning=none) %}
    {% set dv, key = table.dv, table.partition_key %}
    {% set columns, audit_columns = hubsat.add_latest_revision_ctes(ctes, table, known_at, affected_keys_cte, pruning=pruning) %}
    {% set input_cte = 'latest_revisions' %}
    {% if scd1 %}
        {% set input_cte = 'overwritten' %}
        {% set window = hubsat.get_window('newest',
            'partition by ' ~ hubsat.get_column_csv(key + table.child_key) ~ ' order by ' ~ hubsat.get_current_first_order(dv)) %}
        {% call hubsat.add_cte(ctes, input_cte, ['latest_revisions'],
            'An scd1 column takes the value of the latest version that has started.') %}
            select
                {% for column in columns %}
                {{ 'first_value(' ~ column.sql ~ ') over ' ~ window.reference ~ ' as ' if column in scd1 }}{{ column.sql }},
                {% endfor %}
                {{ hubsat.get_column_list(audit_columns) }}
            from latest_revisions
            {{ window.clause }}
        {% endcall %}
    {% endif %}

    {% if table.kind == 'multi_active_satellite' %}
        {% set digest_columns = [{'sql': dv.set_digest, 'kind': 'other'}] %}
        {% call hubsat.add_cte(ctes, 'sets', [input_cte]) %}
            select
                {{ hubsat.get_select_list(key + [dv.valid_from, dv.deleted]) }}
                {{ hubsat.get_set_digest(dv.member_text) }} as {{ dv.set_digest }}
            from (
                select
                    {{ hubsat.get_select_list(key + [dv.valid_from, dv.deleted]) }}
                    {{ hubsat.get_payload_text(table.compared) }} as {{ dv.member_text }}
                from {{ input_cte }}
            ) as members
            group by {{ hubsat.get_column_csv(key + [dv.valid_from, dv.deleted]) }}
        {% endcall %}
        {% do hubsat.add_period_ctes(ctes, dict(table, compared=digest_columns), 'sets', key + [dv.valid_from, dv.deleted]) %}
        {% do hubsat.add_asof_join_ctes(ctes, dv, 'dated_members', input_cte, columns + audit_columns, 'periods',
            [dv.valid_to, dv.was_deleted], key + [dv.valid_from], dv.deleted) %}
        {% call hubsat.add_cte(ctes, 'all_periods', ['dated_members'],
            'A set that equals the previous set starts no period.', is_inlined=true) %}
            select *
            from dated_members
            where {{ dv.valid_to }} is not null
        {% endcall %}
    {% else %}
        {% do hubsat.add_period_ctes(ctes, table, input_cte, columns + audit_columns) %}
    {% endif %}
{% endmacro %}


{# Appends the CTE `timeline_rows`: all periods, including those of deletes. With `zero_records`, a zero record precedes each key's first
   period. `affected_keys_cte` and `pruning` are those of add_latest_revision_ctes. #}
{% macro add_timeline_ctes(ctes, table, zero_records, known_at=none, scd1=[], affected_keys_cte=none, pruning=none) %}
    {% set dv = table.dv %}
    {% do hubsat.add_history_ctes(ctes, table, known_at, scd1, affected_keys_cte, pruning) %}
    {% set periods_cte = 'all_periods' if table.kind == 'multi_active_satellite' else 'periods' %}
    {% set key_columns = hubsat.deduplicate_columns(table.partition_key + table.key + table.passthrough_columns + table.link_columns) %}
    {% set value_columns = table.columns | reject('in', table.key + table.passthrough_columns) | list %}
    {% call hubsat.add_cte(ctes, 'timeline_rows', [periods_cte], 'All periods, including those of deletes.', is_inlined=true) %}
        select
            {{ hubsat.get_column_list(key_columns + value_columns + table.audit_columns
                + [dv.deleted, dv.was_deleted, dv.valid_from, dv.valid_to]) }}
        from {{ periods_cte }}
        {% if zero_records %}
        union all
        select
            {{ hubsat.get_select_list(key_columns) }}
            {{ hubsat.get_null_columns(value_columns) }}
            {% for audit_column in table.audit_columns %}
            {{ {dv.hashdiff: hubsat.get_model_hash_settings().zero ~ ' as ', dv.revision: '-1 as ',
                dv.order: 'null as '}.get(audit_column, '') }}{{ audit_column }},
            {% endfor %}
            false as {{ dv.deleted }},
            null as {{ dv.was_deleted }},
            {{ hubsat.get_low_date() }} as {{ dv.valid_from }},
            first_periods.{{ dv.valid_from }} as {{ dv.valid_to }}
        from (
            select distinct
                {{ hubsat.get_column_list(key_columns + table.audit_columns + [dv.valid_from]) }}
            from {{ periods_cte }}
            where {{ dv.was_deleted }} is null and {{ dv.valid_from }} > {{ hubsat.get_low_date() }}
        ) as first_periods
        {% endif %}
    {% endcall %}
{% endmacro %}


{# Returns the query of history(), as_of() and current(). `at` keeps only the periods that are valid at that timestamp. #}
{% macro get_history_sql(table, zero_records=false, scd1=[], at=none, known_at=none) %}
    {% set dv, ctes = table.dv, [] %}
    {% do hubsat.add_timeline_ctes(ctes, table, zero_records, known_at, scd1) %}
    {% set select %}
        select
            {{ hubsat.get_select_list(table.key + table.link_columns + table.columns | reject('in', table.key) | list) }}
            {% if table.kind == 'effectivity_satellite' %}
            {{ dv.valid_from }} as {{ dv.start_ts }},
            {{ dv.valid_to }} as {{ dv.end_ts }},
            {% elif table.kind == 'status_satellite' %}
            {{ hubsat.get_status_code(dv) }} as {{ dv.status }},
            {% endif %}
            {{ dv.valid_from }},
            {{ dv.valid_to }},
            {{ dv.valid_to }} = {{ hubsat.get_high_date() }} as {{ dv.is_current }},
            {{ hubsat.get_column_list(table.audit_columns + [dv.deleted]) }}
        from timeline_rows
        where not {{ dv.deleted }}
            {% if at %}
            and {{ dv.valid_from }} <= {{ at }}
            and {{ dv.valid_to }} > {{ at }}
            {% endif %}
    {% endset %}
    {% do return(hubsat.format_query({'ctes': ctes, 'select': select, 'depends_on': ['timeline_rows']})) %}
{% endmacro %}
