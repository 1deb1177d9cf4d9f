{# How a table's columns, and the parts of its hash keys, are read from a source. #}

{# Returns the keys of the table spec that say how `table` reads `source`:
   batch_column      the column that identifies its batches, or none if each run is one batch
   input_columns     the columns of the CTE `source_input`, each with its `value`. `staged_columns` are those of the CTE `staged`
   end_columns       its end date and deleted_at columns. `version_columns` identify a version in a PSA or a source satellite
   checksum_values   the expressions that decide whether a batch has changed
   grouping_columns  the cheapest columns that identify a key, or none. `example_columns` identify it in an error message
   is_cheap_to_read  reading it again costs less than copying its rows
   has_load_ids      its rows have the load IDs of a PSA, which differ even if it was reloaded with the same row count
   flags_selection   a row that a filter excludes stays in `source_input`, where `dv.is_selected` is false #}
{% macro get_source_reads(table, source) %}
    {% set dv, source_type = table.dv, source.source_type %}
    {% set reads = hubsat.get_satellite_reads(table, source) if table.partition_key else hubsat.get_hub_link_reads(table, source) %}
    {% if source_type.kind == 'snapshot' %}
        {% set batch_column = dv.valid_from %}
    {% else %}
        {% set batch_column = dv.load_ts if source_type.own_load_ts and not table.virtual else none %}
    {% endif %}
    {% set input_columns = reads.input_columns[:] %}
    {% set checksum_values = hubsat.get_checksum_columns(input_columns, source, reads.checksum_columns + table.order, dv)
        if batch_column else [] %}
    {% do return(dict(reads,
        batch_column=batch_column,
        input_columns=input_columns,
        end_columns=[dv.valid_to if source_type.valid_to, dv.deleted_at if source_type.deleted_at] | select | list,
        version_columns={'psa': [dv.key_hash, dv.revision], 'parts': [dv.source, dv.revision]}.get(table.recomputes_from, []),
        checksum_values=checksum_values,
        has_load_ids=source_type.changes_only and source_type.append_only and hubsat.find_system_column(source.columns, 'load_id'),
        flags_selection=table.recomputes_from == 'psa' or ((table.where or source.erased) and source_type.kind == 'snapshot'),
    )) %}
{% endmacro %}


{# A first load groups keys by their parts where it can, and then hashes them only on insert. #}
{% macro get_satellite_reads(table, source) %}
    {% set staged_columns = hubsat.get_source_values(source, table.lookup_key + table.driver + table.columns + table.secondary_keys) %}
    {% set input_columns = staged_columns[:] %}
    {% set is_first_load = table.simple and table.loading and not table.stored and not table.canonicalized %}
    {% set exact_parts = hubsat.get_exact_key_parts(hubsat.add_key_part_values(input_columns, source, table.key[0], table.dv))
        if is_first_load and source.stored_as == 'stage' and table.key | length == 1 %}
    {% do return({
        'input_columns': input_columns,
        'staged_columns': staged_columns + hubsat.exclude_columns(exact_parts, staged_columns) if exact_parts else staged_columns,
        'checksum_columns': hubsat.exclude_columns(staged_columns, table.extra + table.times),
        'grouping_columns': exact_parts or table.partition_key,
        'example_columns': table.lookup_key,
        'is_cheap_to_read': is_first_load and (exact_parts or source.stored_as == 'table'),
    }) %}
{% endmacro %}


{# Hashing is the main cost of a hub or link. So if the stage exposes a hash key's parts, rows are deduplicated on those first:
   parts_by_hash          {name: parts} of the hash keys that are computed after that
   read_columns           the columns that are deduplicated, by `deduplication_columns`
   is_deduplicated        that leaves one row for each key
   matches_by_parts       the target stores the parts, so stored keys can be excluded before any hashing
   excluded_condition     the condition for staged rows to skip, or none #}
{% macro get_hub_link_reads(table, source) %}
    {% set excluded_condition = hubsat.get_excluded_rows_condition(table, source) if source.source_type.deletes else none %}
    {% set defers_hashes = table.kind in ['hub', 'link'] and not (excluded_condition or table.uncovered) %}
    {% set deferred_hashes = table.columns | selectattr('name', 'in', source.parts) | list if defers_hashes else [] %}
    {% set read_columns, parts_by_hash = hubsat.get_source_values(source, table.columns | reject('in', deferred_hashes) | list), {} %}
    {% for column in deferred_hashes %}
        {% do parts_by_hash.update({column.name: hubsat.add_key_part_values(read_columns, source, column, table.dv)}) %}
    {% endfor %}
    {% set key_parts = parts_by_hash.get(table.key[0].name) if table.identity | length == 1 else none %}
    {% set defers_identity = deferred_hashes | select('in', table.identity) | list %}
    {% if key_parts %}
        {% set deduplication_columns = hubsat.deduplicate_columns(key_parts | map(attribute='column')) %}
    {% else %}
        {% set deduplication_columns = read_columns if defers_identity else table.identity %}
    {% endif %}
    {% set key_columns = table.key if deduplication_columns == table.identity else deduplication_columns %}
    {# On a distributed engine, a join before the deduplication would send all rows with a NULL part to one task. #}
    {% set matches_by_parts = table.stored and key_parts and table.sources | length == 1 and not table.capabilities.is_distributed
        and not deduplication_columns | rejectattr('name', 'in', table.columns | map(attribute='name') | list) | list %}
    {% do return({
        'input_columns': read_columns,
        'staged_columns': hubsat.deduplicate_columns(key_columns + read_columns),
        'checksum_columns': key_columns + table.payload + table.uncovered,
        'grouping_columns': none if matches_by_parts or table.identity | selectattr('normalized') | list else deduplication_columns,
        'example_columns': key_columns,
        'is_cheap_to_read': table.kind in ['hub', 'link'] and (source.stored_as == 'table' or (source.stored_as and deferred_hashes)),
        'parts_by_hash': parts_by_hash,
        'read_columns': read_columns,
        'deduplication_columns': deduplication_columns,
        'is_deduplicated': not defers_identity or hubsat.get_exact_key_parts(key_parts) is not none,
        'matches_by_parts': matches_by_parts,
        'excluded_condition': excluded_condition,
    }) %}
{% endmacro %}


{# Returns the condition for staged rows to skip, or none. A deleted row may have only part of a link's key, or no payload of a
   transaction. It is not an observation either. #}
{% macro get_excluded_rows_condition(table, source) %}
    {% if table.kind == 'hub' %}
        {% do return(none) %}
    {% elif table.kind == 'record_tracking_satellite' %}
        {% do return(hubsat.get_deleted_condition(table.dv, source.source_type)) %}
    {% endif %}
    {% set keys, presence_terms = table.hubs + table.child_key, [] %}
    {% set is_partial = hubsat.get_missing_key_conditions(keys) | join(' or ') or 'false' %}
    {% if source.source_type.deleted_at and keys | length > 2 %}
        {# A row with a later deleted_at is a version, and one of its keys may be NULL. A row with only one key is just a delete. #}
        {% for column in keys %}
            {% do presence_terms.append('case when ' ~ hubsat.get_zero_key_condition([column]) ~ ' then 0 else 1 end') %}
        {% endfor %}
        {% set is_partial = '((' ~ is_partial ~ ') and ' ~ hubsat.get_deleted_condition(table.dv, source.source_type) ~ ') or '
            ~ presence_terms | join(' + ') ~ ' < 2' %}
    {% endif %}
    {% do return(table.dv.deleted ~ ' and (' ~ is_partial ~ (' or ' ~ hubsat.get_all_blank_condition(table.payload) if table.payload
        else '') ~ ')') %}
{% endmacro %}


{# Returns `columns`, each with `value`: the expression that reads it from `source`. #}
{% macro get_source_values(source, columns) %}
    {% set read_columns = [] %}
    {% for column in hubsat.deduplicate_columns(columns) %}
        {% set source_column = source.reads[column.name] %}
        {% if column.get('normalization') %}
            {% set value = hubsat.get_hash_key([dict(column.normalization, column=source_column)]) %}
        {% elif column.surrogate and column.name not in source.parts %}
            {# A model between stage and loader may have left a key NULL. #}
            {% set value = 'coalesce(' ~ source_column.sql ~ ', ' ~ hubsat.get_zero_key(column) ~ ')' %}
        {% else %}
            {% set value = source_column.sql if source_column.type | lower == column.type | lower
                else hubsat.cast_to_stored_type(source_column, column.type) %}
        {% endif %}
        {% do read_columns.append(dict(column, value=value)) %}
    {% endfor %}
    {% do return(read_columns) %}
{% endmacro %}


{# Returns the parts of the hash key `key` as columns of `read_columns`, to which it appends the missing ones. Returns none if the source
   does not expose the parts. #}
{% macro add_key_part_values(read_columns, source, key, dv) %}
    {% set parts = [] %}
    {% for part in source.parts.get(key.name, []) %}
        {% set values = [part.column.sql, hubsat.cast_to_stored_type(part.column, hubsat.get_common_type([part.column.type]))] %}
        {% if not read_columns | selectattr('value', 'in', values) | list %}
            {% set name = dv.part ~ '_' ~ (read_columns | length + 100) %}
            {% set keeps_name = modules.re.match('(?!dv_)[a-z_0-9]+$', part.column.name)
                and part.column.name not in read_columns | map(attribute='name') | map('lower') %}
            {% do read_columns.append(dict(part.column, value=part.column.sql, **({} if keeps_name else {'name': name, 'sql': name}))) %}
        {% endif %}
        {% do parts.append(dict(part, column=read_columns | selectattr('value', 'in', values) | first)) %}
    {% endfor %}
    {% do return(parts or none) %}
{% endmacro %}


{# Returns the columns of a key's `parts` if rows that differ in them are guaranteed to differ in the key. Otherwise returns none. #}
{% macro get_exact_key_parts(parts) %}
    {% set columns = hubsat.deduplicate_columns((parts or []) | map(attribute='column')) %}
    {% do return(columns if columns and not parts | selectattr('qualifies', 'defined') | list
        and not columns | rejectattr('kind', 'in', ['integer', 'date', 'uuid']) | list else none) %}
{% endmacro %}


{# Returns the expressions of a batch's checksum. A hash key is replaced by its parts, which are appended to `read_columns`. #}
{% macro get_checksum_columns(read_columns, source, columns, dv) %}
    {% set values = [] %}
    {% for column in columns %}
        {% for part in (hubsat.add_key_part_values(read_columns, source, column, dv) if column['name'] in source['parts']
            else [{'column': column}]) %}
            {% do values.append(hubsat.get_checksum_value(part.column)) %}
        {% endfor %}
    {% endfor %}
    {% do return(values | unique(case_sensitive=true) | list) %}
{% endmacro %}
