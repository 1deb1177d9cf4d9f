{# The var hubsat_load_until loads a history in chunks. A versioned source has no batches to skip, so each chunk would stage all earlier
   ones again. The load metadata therefore stores a checksum of the rows up to the cutoff. While the source matches it, only later rows
   and rows with later end dates are staged. #}

{# Returns the condition that a row of `source` is in the loaded chunks, or none, and `state` with the checksum of this chunk. #}
{% macro plan_backfill_chunk(table, state, source, ctes) %}
    {% set dv, name = table.dv, 'piece' ~ source.suffix %}
    {% set loaded_chunk = state.persisted_state.get(name) %}
    {% set persisted_state = dict(state.persisted_state.items() | rejectattr('0', 'eq', name) | list) %}
    {% set has_chunks = source.source_type.kind == 'versions' and not (table.recomputes_from or table.sampled) %}
    {% set condition = none %}
    {% if has_chunks and loaded_chunk and not state.requires_rescan and loaded_chunk.until <= (table.until or loaded_chunk.until)
        and loaded_chunk == hubsat.fetch_chunk_summary(table, source, ctes, loaded_chunk.until) %}
        {% set cutoff = hubsat.get_timestamp_literal(loaded_chunk.until) %}
        {% set condition = 'coalesce(' ~ dv.valid_from ~ ' <= ' ~ cutoff
            ~ (' and ' ~ hubsat.get_end_date_as_of(dv.valid_to, cutoff) ~ ' = ' ~ dv.valid_to if source.source_type.valid_to else '')
            ~ ', false)' %}
    {% endif %}
    {% do persisted_state.update({name: hubsat.fetch_chunk_summary(table, source, ctes, table.until)}) if has_chunks and table.until %}
    {% do return((condition, dict(state, persisted_state=persisted_state))) %}
{% endmacro %}


{% macro fetch_chunk_summary(table, source, ctes, cutoff_ts) %}
    {% set dv, source_type, cutoff = table.dv, source.source_type, hubsat.get_timestamp_literal(cutoff_ts) %}
    {% set values = [dv.valid_from, dv.deleted, dv.load_ts if source_type.own_load_ts, dv.deleted_at if source_type.deleted_at,
        hubsat.get_end_date_as_of(dv.valid_to, cutoff) if source_type.valid_to] | select | list %}
    {% for column in source.input_columns + table.order %}
        {% do values.append(hubsat.get_checksum_value(column)) %}
    {% endfor %}
    {% set summary = hubsat.fetch_first_row(ctes, 'select count(*) as row_count, '
        ~ hubsat.cast_to_text('sum(' ~ hubsat.get_primitive('get_row_checksum')(values) ~ ')')
        ~ ' as checksum from source_input' ~ source.suffix ~ ' where ' ~ dv.valid_from ~ ' <= ' ~ cutoff,
        ['source_input' ~ source.suffix]) %}
    {% do return({'until': cutoff_ts, 'rows': summary.row_count | int, 'checksum': summary.checksum | string}) %}
{% endmacro %}
