{# The steps from a satellite's `changes` to its stored columns. #}

{% macro get_satellite_output_columns(table) %}
    {% set dv = table.dv %}
    {% set kind_columns = {'effectivity_satellite': [dv.start_ts, dv.end_ts], 'status_satellite': [dv.status]}.get(table.kind, []) %}
    {% do return(table.columns | reject('eq', table.joined_load_ts) | list
        + (hubsat.exclude_columns(table.link_key_columns, table.columns) if table.link_key_columns else []) + kind_columns + [
            dv.hashdiff, dv.valid_from, dv.revision, dv.order if table.order, dv.deleted, dv.inferred if table.infers_ends, dv.load_ts,
            dv.record_source, dv.source_load_ts if table.joined_load_ts, dv.load_id,
        ] | select | list + ([dv.valid_to, dv.is_current, dv.updated_by] if table.end_dates else [])) %}
{% endmacro %}


{# Appends the CTEs that complete `changes` with a set's members, the rows with the zero key and the link's keys. Returns the last one. #}
{% macro add_new_row_ctes(ctes, table, strategy) %}
    {% set dv, is_multi_active = table.dv, table.kind == 'multi_active_satellite' %}
    {% set system_columns = table.audit_columns | reject('in', table.times) | list + [dv.deleted, dv.revision]
        + ([dv.inferred] if table.infers_ends else []) + ([dv.was_deleted] if table.kind == 'status_satellite' else []) %}
    {% set rows = hubsat.add_changed_members_cte(ctes, table, system_columns) if is_multi_active else 'changes' %}
    {% if strategy.has_zero_keys and (table.payload or is_multi_active) and table.kind != 'psa' %}
        {% do return(hubsat.add_zero_key_union_cte(ctes, table, rows, system_columns)) %}
    {% endif %}
    {% do return(hubsat.add_linked_cte(ctes, table, system_columns) if table.link_key_columns else rows) %}
{% endmacro %}


{# Returns the columns of the lookup key that the table does not store. The load counts need them. #}
{% macro get_unstored_key_columns(table) %}
    {% do return(hubsat.exclude_columns(table.lookup_key, table.key + table.link_key_columns) if table.loading and table.link else []) %}
{% endmacro %}


{% macro add_changed_members_cte(ctes, table, system_columns) %}
    {% set dv = table.dv %}
    {% set set_key, hashdiff_text = table.key + [dv.set_number], hubsat.get_hashdiff_text(table.compared) %}
    {# The digest that compares sets is also the hashdiff, unless a column needs more text to be compared exactly. #}
    {% set needs_hashdiff = hashdiff_text != hubsat.get_payload_text(table.compared) %}
    {% call hubsat.add_cte(ctes, 'changed_members', ['changes', 'members']) %}
        select
            {{ hubsat.get_select_list(table.columns, 'members') }}
            {{ hubsat.get_select_list(system_columns, 'changes') }}
            {{ 'hashdiffs' if needs_hashdiff else 'changes' }}.{{ dv.set_digest }}
        from changes
        inner join members on {{ hubsat.get_equality_condition(set_key, 'changes', 'members') }}
        {% if needs_hashdiff %}
        inner join (
            select {{ hubsat.get_column_csv(set_key) }}, {{ hubsat.get_set_digest(dv.member_text) }} as {{ dv.set_digest }}
            from (select {{ hubsat.get_column_csv(set_key) }}, {{ hashdiff_text }} as {{ dv.member_text }} from members) as member_texts
            group by {{ hubsat.get_column_csv(set_key) }}
        ) as hashdiffs on {{ hubsat.get_equality_condition(set_key, 'changes', 'hashdiffs') }}
        {% endif %}
    {% endcall %}
    {% do return('changed_members') %}
{% endmacro %}


{% macro add_zero_key_union_cte(ctes, table, rows, system_columns) %}
    {% set dv, is_multi_active = table.dv, table.kind == 'multi_active_satellite' %}
    {% set hashdiff = hubsat.get_hashdiff(table.compared if is_multi_active else table.payload) %}
    {% set columns = hubsat.get_unstored_key_columns(table) + table.columns %}
    {% do hubsat.add_zero_key_ctes(ctes, table, hashdiff) %}
    {% call hubsat.add_cte(ctes, 'new_rows', [rows, 'zero_key_rows'], 'The changes, and new rows with the zero key.') %}
        select
            {{ hubsat.get_column_list(columns + system_columns + ([dv.set_digest] if is_multi_active else [])) }}
        from {{ rows }}
        union all
        select
            {{ hubsat.get_column_list(columns + table.audit_columns + [
                'false as ' ~ dv.deleted,
                dv.revision,
                'false as ' ~ dv.inferred if table.infers_ends,
                'true as ' ~ dv.was_deleted if dv.was_deleted in system_columns,
                hashdiff ~ ' as ' ~ dv.set_digest if is_multi_active,
            ] | select | list) }}
        from zero_key_rows
    {% endcall %}
    {% do return('new_rows') %}
{% endmacro %}


{% macro add_linked_cte(ctes, table, system_columns) %}
    {% call hubsat.add_cte(ctes, 'linked', ['changes']) %}
        select
            {{ hubsat.get_select_list(hubsat.get_unstored_key_columns(table) + hubsat.exclude_columns(table.columns, table.link_key_columns)
                + system_columns + [table.dv.start_ts], 'changes') }}
            {{ hubsat.get_column_list(table.link_key_columns, 'link_rows') }}
        from changes
        left join {{ table.link.relation }} as link_rows on {{ hubsat.get_equality_condition(table.key, 'changes', 'link_rows') }}
    {% endcall %}
    {% do return('linked') %}
{% endmacro %}


{# Returns the final select, which computes the system columns of `rows`. #}
{% macro get_satellite_select_sql(table, rows) %}
    {% set dv, columns = table.dv, table.output_columns + hubsat.get_unstored_key_columns(table) %}
    {% set names = hubsat.get_quoted_names(columns) %}
    {% set values = dict(zip(names, names)) %}
    {% do values.update({
        dv.hashdiff: dv.set_digest if table.kind == 'multi_active_satellite' else hubsat.get_hashdiff(table.payload),
        dv.load_id: hubsat.cast_to_text(table.load_id),
    }) %}
    {% do values.update({dv.end_ts: hubsat.get_stored_end_ts(dv)}) if table.kind == 'effectivity_satellite' %}
    {% do values.update({dv.status: hubsat.get_status_code(dv)}) if table.kind == 'status_satellite' %}
    {% do values.update({
        dv.load_ts: hubsat.get_primitive('get_least_or_greatest')('greatest', [rows ~ '.' ~ dv.load_ts, dv.joined_load_ts]),
        dv.source_load_ts: rows ~ '.' ~ dv.load_ts,
    }) if table.joined_load_ts %}
    {% do values.update({dv.valid_to: hubsat.get_high_date(), dv.is_current: 'true', dv.updated_by: hubsat.cast_to_text('null')})
        if table.end_dates %}
    select
        {{ hubsat.get_aliased_list(values) }}
    from {{ rows }}
    {{ hubsat.get_ghost_record_sql(table, columns, 'from ' ~ table.target ~ '\nwhere '
        ~ hubsat.get_missing_key_conditions(table.key) | join(' and ') ~ ' and ' ~ dv.revision ~ ' < 0') if table.ghost }}
{% endmacro %}
