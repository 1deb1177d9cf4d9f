{# Returns the CTEs that follow build_batch_ctes. The last is `staged`: the rows of `source` that this load must process.
   `batches` is 'new', or a cheaper filter if the new batches are known to be 'all' or a 'single' one. Rows that meet `loaded_condition`
   are omitted, and stay in the CTE `unfiltered_staged`. #}
{% macro build_staged_ctes(table, source, batches='new', loaded_condition=none) %}
    {% set dv, ctes, suffix, batch_column = table.dv, [], source.suffix, source.batch_column %}
    {% set columns = source.staged_columns + [dv.valid_from] + table.order | map(attribute='sql') | list
        + [dv.load_ts, dv.record_source, dv.deleted] + source.end_columns %}
    {% set rows = 'canonicalized' if table.canonicalized else 'source_input' ~ suffix %}
    {% do hubsat.add_canonical_key_ctes(ctes, table, 'source_input',
        columns + source.version_columns + ([dv.is_selected] if source.flags_selection else [])) if table.canonicalized %}
    {% if table.recomputes_from %}
        {% do hubsat.add_psa_row_ctes(ctes, table, rows, source.staged_columns) if table.recomputes_from == 'psa'
            else hubsat.add_key_history_ctes(ctes, table, rows, source.staged_columns) %}
        {% do return(ctes) %}
    {% endif %}
    {% set new_batches, materialize = 'new_batches' ~ suffix, [source.staged_columns[0].sql] %}
    {% call hubsat.add_cte(ctes, ('unfiltered_staged' if loaded_condition else 'staged') ~ suffix, [rows, new_batches],
        'The source rows that this load must process.', is_inlined=true, materialize=none if loaded_condition else materialize) %}
        select
            {{ hubsat.get_column_list(columns) }}
        from {{ rows }}
        {% if not batch_column or batches == 'all' %}
        {{ 'where ' ~ dv.is_selected if source.flags_selection }}
        {% else %}
        {% if batches == 'single' %}
        where {{ batch_column }} = (select min(delivery) from {{ new_batches }} where not is_repeat)
        {% else %}
        {# The lower bound is tested before a key is hashed. #}
        where {{ batch_column }} >= (select min({{ new_batches }}.delivery) from {{ new_batches }})
            and {{ batch_column }} in (
                select {{ new_batches }}.delivery
                from {{ new_batches }}
                where not {{ new_batches }}.is_repeat
            )
        {% endif %}
            {{ 'and ' ~ dv.is_selected if source.flags_selection }}
        {% endif %}
    {% endcall %}
    {% if loaded_condition %}
        {% call hubsat.add_cte(ctes, 'staged' ~ suffix, ['unfiltered_staged' ~ suffix], is_inlined=true, materialize=materialize) %}
            select * from unfiltered_staged{{ suffix }} where not {{ loaded_condition }}
        {% endcall %}
    {% endif %}
    {% do return(ctes) %}
{% endmacro %}


{# Appends the CTE `source_input`: all of a source's rows, with the table's names and types. #}
{% macro add_source_rows_cte(ctes, table, source) %}
    {% set dv, source_type, values = table.dv, source.source_type, {} %}
    {% set remove_collation = hubsat.get_primitive('remove_collation') %}
    {% for column in source.input_columns %}
        {% do values.update({column.sql: remove_collation(column.value) if column.kind == 'text' and not column.surrogate
            else column.value}) %}
    {% endfor %}
    {% if source_type.joined %}
        {% set arrival_ts = dv.source_load_ts %}
    {% else %}
        {% set arrival_ts = dv.load_ts if source_type.own_load_ts else table.run_start %}
    {% endif %}
    {% set default_ts = arrival_ts if source_type.kind == 'arrivals' else table.run_start %}
    {% do values.update({dv.valid_from: dv.valid_from if source_type.own_time else default_ts}) %}
    {% for column in table.order %}
        {% do values.update({dv.order: hubsat.cast_to_stored_type(source.reads[column.name], column.type)}) %}
    {% endfor %}
    {% do values.update({
        dv.load_ts: dv.load_ts if source_type.joined and not table.joined_load_ts else arrival_ts,
        dv.record_source: dv.record_source,
        dv.deleted: 'coalesce(' ~ dv.deleted ~ ', false)' if source_type.deletes else 'false',
    }) %}
    {% for name in source.end_columns + source.version_columns + ([dv.load_id] if source.has_load_ids else []) %}
        {% do values.update({name: name}) %}
    {% endfor %}
    {# A join is evaluated once, however often the load reads it. #}
    {% set is_materialized = source_type.has_join and source_type.own_load_ts %}
    {% call hubsat.add_cte(ctes, 'source_input' ~ source.suffix, [source.relation],
        "The source's rows, with the table's names and types.", is_inlined=not is_materialized,
        materialize=[dv.load_ts] if is_materialized) %}
        {% if table.where or table.cutoff or source.erased or source.flags_selection %}
        {{ hubsat.get_filtered_source_sql(table, source, values) }}
        {% else %}
        select
            {{ hubsat.get_aliased_list(values) }}
        from {{ source.relation }}
        {% endif %}
    {% endcall %}
{% endmacro %}


{# Returns the query of `values` over the rows up to `table.cutoff`. `table.where` filters them or, with `source.flags_selection`, sets
   `dv.is_selected`. The rows of an erased key are excluded, though they still show that a snapshot exists, or they become deletes without
   a payload. #}
{% macro get_filtered_source_sql(table, source, values) %}
    {% set dv, source_type = table.dv, source.source_type %}
    {% set values = hubsat.mask_erased_values(table, source, values) if table.erases_by_delete else dict(values) %}
    {% do values.update({dv.valid_to: hubsat.get_end_date_as_of(dv.valid_to, table.last_end)}) if table.cutoff and source_type.valid_to %}
    {% set selection_conditions = ['coalesce(' ~ hubsat.parenthesize_user_sql(table.where) ~ ', false)'] if table.where else [] %}
    {% set cutoff_condition = '(' ~ dv.valid_from ~ ' <= ' ~ table.cutoff ~ ' or ' ~ dv.valid_from ~ ' is null)'
        if table.cutoff and hubsat.has_source_timestamps(source_type) %}
    {% set filters = [cutoff_condition] if cutoff_condition else [] %}
    {% do (selection_conditions if source_type.kind == 'snapshot' else filters).append('not coalesce(' ~ source.erased ~ ', false)')
        if source.erased and not table.erases_by_delete %}
    {% set filters = filters + ([] if source.flags_selection else selection_conditions) %}
    select
        {{ hubsat.get_aliased_list(dict(values, **{dv.is_selected: selection_conditions | join(' and ') or 'true'})
            if source.flags_selection else values) }}
    {% if table.erases_by_delete %}
    from (select *, coalesce({{ source.erased }}, false) as {{ dv.erased }} from {{ source.relation }}) as marked
    {% else %}
    from {{ source.relation }}
    {% endif %}
    {{ 'where ' ~ filters | join('\nand ') if filters }}
    {% if source.unfiltered %}
    union all
    -- A version that the stage filters out still ends the previous version.
    select
        {{ hubsat.get_null_columns(source.input_columns) }}
        {{ hubsat.get_select_list((values | list)[source.input_columns | length:]) }}
        false as {{ dv.is_selected }}
    from {{ source.unfiltered }}
    {{ 'where ' ~ cutoff_condition if cutoff_condition }}
    {% endif %}
{% endmacro %}


{# Returns `values` as they are for a row that becomes a delete without a payload if its key is erased. #}
{% macro mask_erased_values(table, source, values) %}
    {% set dv, masked_values = table.dv, dict(values) %}
    {% set masked_columns = (table.payload + table.extra + table.secondary_keys) | reject('eq', table.joined_load_ts) | list %}
    {% for column in masked_columns + [{'sql': dv.deleted_at}] if column.sql in values %}
        {% do masked_values.update({column.sql: 'case when not ' ~ dv.erased ~ ' then ' ~ values[column.sql]
            ~ (' else ' ~ hubsat.get_zero_key(column) if column.surrogate else '') ~ ' end'}) %}
    {% endfor %}
    {% do masked_values.update({dv.deleted: dv.erased ~ (' or ' ~ values[dv.deleted] if source.source_type.deletes else '')}) %}
    {% do return(masked_values) %}
{% endmacro %}
