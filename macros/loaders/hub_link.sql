{# Returns the keys of the table spec that are particular to a hub, link or record-tracking satellite:
   identity_key    `key`, with each natural text column replaced by its normalized form
   identity        the columns that identify a row
   canonicalized   see records/canonical_keys.sql #}
{% macro get_hub_link_features(table) %}
    {% set dv, is_tracking = table.dv, table.kind == 'record_tracking_satellite' %}
    {% set key = hubsat.get_identity_columns(table.key, table.normalization, dv) %}
    {# Without source timestamps each run is an observation, but a test that rechecks the stage is not. #}
    {% set ignores_valid_from = table.declared.is_recheck and not hubsat.has_source_timestamps(table.source_type) %}
    {% do return({
        'partition_key': none,
        'identity_key': key,
        'identity': key + ([dv.valid_from] if is_tracking and not ignores_valid_from else []),
        'canonicalized': is_tracking and key != table.key and table.sources | length == 1,
        'audit_columns': [dv.valid_from, dv.load_ts, dv.record_source],
        'output_columns': ([table.sequence] if table.sequence else []) + table.columns
            + [dv.valid_from, dv.load_ts, dv.record_source, dv.load_id],
    }) %}
{% endmacro %}


{# Returns the query of a hub, link or record-tracking satellite: the earliest staged row of each key that is not in the target. #}
{% macro build_hub_link_query(table, staged_ctes, strategy) %}
    {% set dv, ctes, key = table.dv, staged_ctes[:], table.identity_key %}
    {% if table.stored %}
        {% call hubsat.add_cte(ctes, 'stored', [], is_inlined=true) %}
            select
                {{ hubsat.get_stored_select_list(table, table.columns) }}
                stored_rows.{{ dv.valid_from }}
            from {{ table.target }} as stored_rows
        {% endcall %}
    {% endif %}
    {% set stored_cte = hubsat.add_normalized_key_cte(ctes, 'stored', key) if key != table.key else 'stored' %}
    {% for source in table.sources %}
        {% do hubsat.add_new_key_ctes(ctes, table, source, stored_cte, strategy) %}
    {% endfor %}
    {% set rows = 'new_keys' if table.sources | map(attribute='is_deduplicated') | list == [true]
        else hubsat.add_first_seen_ctes(ctes, table) %}
    {% set select %}
        select
            {{ hubsat.get_sequence_key_sql(ctes, table, key) ~ ' as ' ~ table.sequence.sql ~ ',' if table.sequence }}
            {{ hubsat.get_select_list(table.columns + table.audit_columns) }}
            {{ hubsat.cast_to_text(table.load_id) }} as {{ dv.load_id }}
        from {{ rows }}
        {% if table.ghost %}
        where not {{ hubsat.get_ghost_key_condition(table, key) }}
        {{ hubsat.get_ghost_record_sql(table, table.output_columns,
            'from ' ~ stored_cte ~ '\nwhere ' ~ hubsat.get_ghost_key_condition(table, key)) }}
        {% endif %}
    {% endset %}
    {% do return({'ctes': ctes, 'select': select, 'depends_on': [rows, 'last_key', stored_cte if table.stored]}) %}
{% endmacro %}


{# Appends the CTE `new_keys` of one source. #}
{% macro add_new_key_ctes(ctes, table, source, stored_cte, strategy) %}
    {% set dv, suffix, rows = table.dv, source.suffix, 'staged' ~ source.suffix %}
    {% set normalized_columns = table.identity_key | selectattr('normalized') | list %}
    {% set columns = source.read_columns + table.audit_columns + normalized_columns %}
    {% if source.excluded_condition or (source.matches_by_parts and not strategy.is_small_delta) %}
        {% call hubsat.add_cte(ctes, 'unmatched_rows' ~ suffix, [rows, 'stored' if source.matches_by_parts],
            'Rows that may have a new key.', is_inlined=true) %}
            select *
            from {{ rows }}
            where not {{ '(' ~ source.excluded_condition ~ ')' if source.excluded_condition
                else hubsat.get_exists_condition('stored', source.deduplication_columns | map(attribute='sql') | list, rows) }}
        {% endcall %}
        {% set rows = 'unmatched_rows' ~ suffix %}
    {% endif %}
    {% set rows = hubsat.add_normalized_key_cte(ctes, rows, table.identity) if normalized_columns else rows %}
    {% if source.number not in strategy.unique_key_sources %}
        {# Spark pushes the join with the stored keys down, unless this CTE is materialized. #}
        {% call hubsat.add_cte(ctes, 'earliest' ~ suffix, [rows], 'The earliest row of each key.',
            materialize=table.capabilities.is_distributed and table.stored) %}
            {{ hubsat.get_deduplicate_sql(dv, rows, columns, source.deduplication_columns,
                hubsat.get_earliest_first_order(table, source.read_columns, source.deduplication_columns)) }}
        {% endcall %}
        {% set rows = 'earliest' ~ suffix %}
    {% endif %}
    {% set identity_hashes = table.identity_key | selectattr('name', 'in', source.parts_by_hash) | list %}
    {% if identity_hashes %}
        {% call hubsat.add_cte(ctes, 'hashed' ~ suffix, [rows], 'Only these rows are hashed.') %}
            select
                {% for column in identity_hashes %}
                {{ hubsat.get_hash_key(source.parts_by_hash[column.name], hash=table.hash) }} as {{ column.sql }},
                {% endfor %}
                {{ hubsat.get_column_list(columns) }}
            from {{ rows }}
        {% endcall %}
        {% set rows = 'hashed' ~ suffix %}
    {% endif %}
    {% call hubsat.add_cte(ctes, 'new_keys' ~ suffix, [rows, stored_cte if table.stored], 'Keys that are not in the target table.') %}
        select
            {% for column in table.columns %}
            {{ hubsat.get_hash_key(source.parts_by_hash[column.name], hash=table.hash) ~ ' as '
                if column.name in source.parts_by_hash and column not in identity_hashes }}{{ column.sql }},
            {% endfor %}
            {{ hubsat.get_column_list(table.audit_columns + normalized_columns) }}
        from {{ rows }}
        {% if table.stored %}
        where not {{ hubsat.get_exists_condition(stored_cte, table.identity, rows,
            hubsat.get_index_entry_condition(table.key, 'other', rows) if table.loading) }}
        {% endif %}
    {% endcall %}
{% endmacro %}


{# Appends the CTE `first_seen`, with one row for each new key of all sources, and returns its name. #}
{% macro add_first_seen_ctes(ctes, table) %}
    {% set columns = table.columns + table.audit_columns + table.identity_key | selectattr('normalized') | list %}
    {% set has_several_sources = table.sources | length > 1 %}
    {% if has_several_sources %}
        {% set source_ctes = [] %}
        {% for source in table.sources %}
            {% do source_ctes.append('new_keys' ~ source.suffix) %}
        {% endfor %}
        {% call hubsat.add_cte(ctes, 'new_keys', source_ctes) %}
            {% for rows in source_ctes %}
            {{ 'union all' if not loop.first }}
            select
                {{ hubsat.get_select_list(columns) }}
                {{ loop.index }} as {{ table.dv.source }}
            from {{ rows }}
            {% endfor %}
        {% endcall %}
    {% endif %}
    {% call hubsat.add_cte(ctes, 'first_seen', ['new_keys'], 'Several key variants or sources may give the same key.') %}
        {{ hubsat.get_deduplicate_sql(table.dv, 'new_keys', columns, table.identity,
            hubsat.get_earliest_first_order(table, table.columns, table.identity, has_several_sources)) }}
    {% endcall %}
    {% do return('first_seen') %}
{% endmacro %}
