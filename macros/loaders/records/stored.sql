{# Returns `columns` of the target table, each followed by a comma. Outside a load, the schema changes are not applied yet: a column is
   cast to its new type, and one that the next load will add is NULL. #}
{% macro get_stored_select_list(table, columns) %}
    {% if table.loading or not table.stored_columns %}
        {% do return(hubsat.get_select_list(columns, 'stored_rows')) %}
    {% endif %}
    {% set stored_by_name, items = hubsat.index_by_name(table.stored_columns), [] %}
    {% for column in columns %}
        {% if column.name in stored_by_name %}
            {% set value = hubsat.cast_to_stored_type(dict(stored_by_name[column.name], sql='stored_rows.' ~ column.sql), column.type) %}
        {% else %}
            {% set value = 'cast(null as ' ~ column.type ~ ')' if column.type else 'null' %}
        {% endif %}
        {% do items.append(value if value == 'stored_rows.' ~ column.sql else value ~ ' as ' ~ column.sql) %}
    {% endfor %}
    {% do return(hubsat.get_select_list(items)) %}
{% endmacro %}


{# Returns the load timestamp that decides the precedence of a stored row. #}
{% macro get_stored_load_ts(table, alias) %}
    {% set source_load_ts, load_ts = alias ~ '.' ~ table.dv.source_load_ts, alias ~ '.' ~ table.dv.load_ts %}
    {% set has_source_load_ts = table.joined_load_ts
        and (table.loading or hubsat.find_system_column(table.stored_columns, 'source_load_ts')) %}
    {% do return('coalesce(' ~ source_load_ts ~ ', ' ~ load_ts ~ ')' if has_source_load_ts else load_ts) %}
{% endmacro %}


{# Returns the query of the target rows that meet `condition`, and that have the zero key if `is_zero_key`. Those may be very many. #}
{% macro get_stored_rows_sql(table, columns, condition, is_zero_key=false) %}
    {% set dv, joins_link = table.dv, table.stored_key_alias == 'link_keys' %}
    {% set inferred_columns = [dict(hubsat.make_column(table.system_names.inferred, 'boolean'), sql=dv.inferred)] if table.infers_ends
        else [] %}
    select
        {{ hubsat.get_select_list(table.driver, 'link_keys') if joins_link }}
        {{ hubsat.get_stored_select_list(table, columns | reject('eq', table.joined_load_ts) | list + table.order + inferred_columns) }}
        {% if table.joined_load_ts %}
        stored_rows.{{ dv.load_ts }} as {{ dv.joined_load_ts }},
        {{ hubsat.get_stored_load_ts(table, 'stored_rows') }} as {{ dv.load_ts }},
        {% else %}
        stored_rows.{{ dv.load_ts }},
        {% endif %}
        {{ hubsat.get_column_list([dv.valid_from, dv.record_source, dv.deleted, dv.revision], 'stored_rows') }}
    from {{ table.target }} as stored_rows
    {% if joins_link %}
    inner join link_keys on {{ hubsat.get_equality_condition(table.key, 'stored_rows', 'link_keys') }}
    {% endif %}
    where stored_rows.{{ dv.revision }} >= 0
        {% if table.kind != 'effectivity_satellite' %}
        and {{ 'not ' if not is_zero_key }}{{ hubsat.get_zero_key_condition(table.zero_columns, table.stored_key_alias) }}
        {% endif %}
        and {{ condition }}
{% endmacro %}


{# Returns the condition that a target row has a key of this load. A snapshot affects every key. It reads `staged` and `new_batches`. #}
{% macro get_affected_rows_condition(table) %}
    {% do return('exists (select 1 from new_batches)' if table.source_type.kind == 'snapshot'
        else hubsat.get_staged_key_condition(table, table.stored_key_alias, table.kind != 'effectivity_satellite')) %}
{% endmacro %}


{# Appends the CTEs `table.stored_cte`, the target rows of the keys in this load, and `stored_repeats`. #}
{% macro add_stored_ctes(ctes, table, strategy) %}
    {% set pruning = hubsat.add_stored_pruning_cte(ctes, table) if strategy.prunes_history else none %}
    {% set key_cte = 'new_batches' if table.source_type.kind == 'snapshot' else 'staged' %}
    {% call hubsat.add_prunable_cte(ctes, table.stored_cte, ['affected_keys' if strategy.key_pruning else key_cte, table.stored_key_alias],
        table.dv, pruning, 'The target rows of the keys in this load.', materialize=table.partition_key, is_lookup=true) %}
        {{ hubsat.get_stored_rows_sql(table, table.columns, hubsat.get_exists_condition('affected_keys', table.key, 'stored_rows')
            if strategy.key_pruning else hubsat.get_affected_rows_condition(table)) }}
    {% endcall %}
    {% do hubsat.add_stored_repeats_cte(ctes, table, strategy) if table.stored_repeats %}
{% endmacro %}


{# Returns the condition that the lookup key (`table.lookup_key`) of a row of `rows` is in `staged`. #}
{% macro get_staged_key_condition(table, rows, excludes_zero_key=true) %}
    {% do return(hubsat.get_exists_condition('staged', table.lookup_key, rows, [
        'not ' ~ hubsat.get_zero_key_condition(table.zero_columns, 'other') if excludes_zero_key,
        hubsat.get_index_entry_condition(table.lookup_key, 'other', rows) if table.loading,
    ] | select | join('\nand '))) %}
{% endmacro %}


{# Appends the CTE `stored_repeats`: the rows of the repeats table for the keys in this load. #}
{% macro add_stored_repeats_cte(ctes, table, strategy) %}
    {% set pruning = {'key': table.lookup_key, 'starts_cte': 'cutoffs_of_' ~ table.stored_cte if table.infers_ends
        else 'affected_ranges'} %}
    {% call hubsat.add_prunable_cte(ctes, 'stored_repeats', ['staged'], table.dv, pruning if strategy.prunes_history,
        'Records of these keys that earlier loads did not insert into the target.', materialize=table.partition_key, is_lookup=true) %}
        select
            {{ hubsat.get_column_list(table.repeats_columns + [table.dv.load_number]) }}
        from {{ table.repeats }} as repeats_rows
        {% if table.source_type.kind != 'snapshot' %}
        where {{ hubsat.get_staged_key_condition(table, 'repeats_rows') }}
        {% endif %}
    {% endcall %}
{% endmacro %}


{# Appends the CTE `known`: the precedence columns of every loaded record, whether or not it was inserted into the target. #}
{% macro add_known_records_cte(ctes, table) %}
    {% set dv = table.dv %}
    {% set columns = table.partition_key + (table.key if table.relationship_deletes else []) + table.audit_columns + [dv.deleted] %}
    {% call hubsat.add_cte(ctes, 'known', ['stored', 'stored_repeats'],
        'Every loaded record, whether or not it was inserted into the target.') %}
        select
            {{ hubsat.get_column_list(columns + [dv.revision]) }}
        from stored
        {{ 'where ' ~ dv.inferred ~ ' is distinct from true' if table.infers_ends }}
        {% if table.stored_repeats %}
        union all
        select
            {{ hubsat.get_select_list(columns) }}
            -1 as {{ dv.revision }}
        from stored_repeats
        {{ 'where not ' ~ hubsat.get_tombstone_condition(dv) if table.infers_ends }}
        {% endif %}
    {% endcall %}
{% endmacro %}
