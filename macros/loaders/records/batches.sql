{# Returns the CTEs that list the batches of `source`. The last is `new_batches`: those that are not loaded, or that have changed since
   they were. A source without a `batch_column` has only `source_input`. #}
{% macro build_batch_ctes(table, source) %}
    {% set ctes, suffix = (source.ctes or [])[:], source.suffix %}
    {% do hubsat.add_source_rows_cte(ctes, table, source) %}
    {% if not source.batch_column %}
        {% do return(ctes) %}
    {% endif %}
    {% set source_type = source.source_type %}
    {# In a sequence, a new batch reloads every later one, whose unchanged records may now be changes. #}
    {% set is_sequence = table.partition_key and not (source_type.psa or table.recomputes_from) %}
    {% set has_checksum = not source_type.append_only and (source_type.own_time or source_type.kind == 'arrivals') %}
    {% do hubsat.add_batch_summary_cte(ctes, table, source, is_sequence, has_checksum) %}
    {% do hubsat.add_batch_status_ctes(ctes, table, source, is_sequence, has_checksum) %}
    {% call hubsat.add_cte(ctes, 'new_batches' ~ suffix, ['batch_status' ~ suffix], 'The batches to load.') %}
        select *
        from batch_status{{ suffix }}
        where not is_loaded
            {% if table.has_deliveries and is_sequence and source_type.kind != 'snapshot' %}
            or delivery > (
                select min(batches.delivery)
                from batch_status{{ suffix }} as batches
                where not batches.is_loaded
            )
            {% endif %}
    {% endcall %}
    {% do return(ctes) %}
{% endmacro %}


{% macro get_batch_metadata_columns() %}
    {% do return(['delivery', 'load_ts', 'record_source', 'rows_staged', 'witness', 'checksum']) %}
{% endmacro %}


{% macro add_batch_summary_cte(ctes, table, source, is_sequence, has_checksum) %}
    {% set dv, source_type = table.dv, source.source_type %}
    {% set has_filter = table.filters_psa or (source.flags_selection and not table.recomputes_from) %}
    {% set row_count = 'count(case when ' ~ dv.is_selected ~ ' then 1 end)' if has_filter else 'count(*)' %}
    {% if is_sequence and source_type.kind == 'arrivals' and not source_type.append_only %}
        {% set witness = 'min(' ~ hubsat.get_key_checksum(source) ~ ')' %}
    {% else %}
        {# Over a PSA, a row that a filter excludes is a change too. `source.unfiltered` also includes the selected rows. #}
        {% set witness = 'count(*) - ' ~ ('2 * ' if source.unfiltered else '') ~ row_count if table.filters_psa else 'null' %}
    {% endif %}
    {% if source.has_load_ids %}
        {% set checksum = 'max(' ~ hubsat.get_primitive('apply_binary_collation')(dv.load_id) ~ ')' %}
    {% elif has_checksum %}
        {% set row_checksum = hubsat.get_primitive('get_row_checksum')(source.checksum_values + [
            dv.valid_from if source_type.kind == 'versions',
            dv.load_ts if source_type.own_load_ts and source_type.kind == 'snapshot' and table.partition_key,
            dv.deleted if source_type.deletes,
        ] | select | list + source.end_columns + source.version_columns) %}
        {% set checksum = 'sum(' ~ ('case when ' ~ dv.is_selected ~ ' then ' ~ row_checksum ~ ' else 0 end' if has_filter
            else row_checksum) ~ ')' %}
    {% else %}
        {% set checksum = "''" %}
    {% endif %}
    {% set text_type = table.capabilities.text %}
    {% call hubsat.add_cte(ctes, 'batches' ~ source.suffix, ['source_input' ~ source.suffix],
        'Each batch in the stage, with a row count and a checksum.') %}
        select
            {{ source.batch_column }} as delivery,
            max({{ dv.load_ts }}) as load_ts,
            {{ 'min(' ~ dv.record_source ~ ')' if source_type.kind == 'snapshot' else 'cast(null as ' ~ text_type ~ ')' }} as record_source,
            {{ row_count }} as rows_staged,
            cast({{ witness }} as {{ text_type }}) as witness,
            {{ checksum if source.has_load_ids else 'cast(' ~ checksum ~ ' as ' ~ text_type ~ ')' }} as checksum
        from source_input{{ source.suffix }}
        group by {{ source.batch_column }}
    {% endcall %}
{% endmacro %}


{# Appends the CTE `batch_status`: each batch, with whether it `is_loaded`, and whether it `is_repeat` of the keys of an earlier one. #}
{% macro add_batch_status_ctes(ctes, table, source, is_sequence, has_checksum) %}
    {% set suffix, columns = source.suffix, hubsat.get_batch_metadata_columns() %}
    {% if table.has_deliveries %}
        {% call hubsat.add_cte(ctes, 'loaded_batches' ~ suffix, [], 'The metadata of each batch as of its last load.') %}
            {{ hubsat.get_deduplicate_sql(table.dv, table.deliveries, columns, ['delivery'], 'load_number desc',
                'source_number = ' ~ source.number) }}
        {% endcall %}
    {% endif %}
    {% set skips_loaded_batches = table.has_deliveries and not table.declared.is_recheck %}
    {% set detects_duplicates = has_checksum and table.kind in ['hub', 'link'] and not table.declared.is_recheck %}
    {% call hubsat.add_cte(ctes, 'batch_status' ~ suffix, ['batches' ~ suffix, 'loaded_batches' ~ suffix],
        'A batch with the same keys as an earlier one has no new key.' if detects_duplicates, materialize=['delivery']) %}
        select
            listed.{{ columns | join(',\nlisted.') }},
            {% if detects_duplicates %}
            coalesce(listed.delivery > min(listed.delivery) over (partition by listed.rows_staged, listed.checksum), false)
            {{ 'or coalesce(listed.delivery > identical_batches.delivery, false)' if skips_loaded_batches }} as is_repeat,
            {% else %}
            false as is_repeat,
            {% endif %}
            coalesce(
                {% if skips_loaded_batches %}
                (listed.rows_staged = loaded_batches.rows_staged and listed.checksum = loaded_batches.checksum
                    {{- ' and listed.witness = loaded_batches.witness' if table.filters_psa }})
                {%- else %}
                false
                {%- endif %}
                {{- ' or listed.load_ts < loaded_batches.load_ts'
                    if table.has_deliveries and is_sequence and source.source_type.kind == 'snapshot' and source.source_type.own_load_ts }},
                false
            ) as is_loaded
        from batches{{ suffix }} as listed
        {% if table.has_deliveries %}
        left join loaded_batches{{ suffix ~ ' as loaded_batches' if suffix }} on listed.delivery = loaded_batches.delivery
        {% endif %}
        {% if detects_duplicates and skips_loaded_batches %}
        left join (
            select
                rows_staged,
                checksum,
                min(delivery) as delivery
            from loaded_batches{{ suffix }}
            group by rows_staged, checksum
        ) as identical_batches on listed.rows_staged = identical_batches.rows_staged and listed.checksum = identical_batches.checksum
        {% endif %}
    {% endcall %}
{% endmacro %}


{# Returns the checksum of a row's key. While a batch's minimum key checksum is still staged, that batch was appended to, not replaced. #}
{% macro get_key_checksum(source) %}
    {% do return(hubsat.get_primitive('get_row_checksum')(source.checksum_values[:1])) %}
{% endmacro %}
