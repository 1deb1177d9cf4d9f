{# Finds and profiles the rows that a load must process. The profile of a source has:
   batches               which of its batches are read: 'all', a 'single' one or the 'new' ones, or 'changed_keys' in an incremental join
   has_new_batches       the stage has a batch that is not loaded. `batch_count` omits those that only repeat the keys of another
   has_late_batch        a new batch precedes a loaded one
   is_in_place           its rows are read from the source, without a copy
   is_stable             the staged rows are those of the listed batches: the source did not change in between
   row_count             the number of staged rows. `logged_row_count` includes those of repeated batches
   delete_count, zero_key_count, zero_length_count   the numbers of deletes, of rows that may have the zero key, and of empty periods #}

{# Returns the CTEs up to `staged` of all sources, their profiles, and `state` with their new high-water marks. #}
{% macro profile_sources(table, state) %}
    {% set ctes, profiles, states = [], [], [state] %}
    {% for source in table.sources %}
        {% do hubsat.validate_erasure_decisions(table, source) if source.undecided %}
        {% set source_ctes, profile, source_state = hubsat.profile_source(table, states[-1], source) %}
        {% do ctes.extend(source_ctes) %}
        {% do profiles.append(profile) %}
        {% do states.append(source_state) %}
    {% endfor %}
    {% do return((ctes, profiles, states[-1])) %}
{% endmacro %}


{% macro profile_source(table, state, source) %}
    {% set hash_joins = table.recomputes_from or table.canonicalized or table.source_type.has_join %}
    {% set source, state = hubsat.plan_incremental_join(table, state, source) if source.source_type.has_join and source.source_type.psa
        else (source, state) %}
    {% set ctes, statements = hubsat.plan_materialization(table, hubsat.build_batch_ctes(table, source), hash_joins) %}
    {% set listing = hubsat.fetch_batch_counts(table, source, ctes, statements) %}
    {% set is_all_new = not source.batch_column or (listing.new_row_count and listing.new_row_count == listing.total_row_count) %}
    {% if state.has_stable_snapshot and is_all_new %}
        {% set batches = 'all' %}
    {% else %}
        {% set batches = 'single' if listing.new_batch_count <= 1 else 'new' %}
    {% endif %}
    {% set loaded_condition, state = hubsat.plan_backfill_chunk(table, state, source, ctes)
        if table.cutoff or 'piece' ~ source.suffix in state.persisted_state else (none, state) %}
    {# Each direct read also scans the other batches, so the new batch must be a large fraction of the source. If any source is
       ephemeral, the column types are read from the materialized copies. #}
    {% set is_in_place = state.has_stable_snapshot and source.is_cheap_to_read and not table.sources | rejectattr('columns') | list
        and (is_all_new or (listing.new_batch_count == 1 and listing.new_row_count * 4 > listing.total_row_count)) %}
    {% set ctes = ctes + hubsat.build_staged_ctes(table, source, batches, loaded_condition) %}
    {% set leading_ctes, statements = hubsat.plan_materialization(table, ctes[:-1] if is_in_place else ctes, hash_joins) %}
    {% set ctes = leading_ctes + ctes[leading_ctes | length:] %}
    {% set profile = dict(hubsat.fetch_row_profile(table, source, ctes, listing, statements),
        batches='changed_keys' if source.is_incremental_join else batches, is_in_place=is_in_place) %}
    {% do hubsat.validate_staged_rows(table, source, ctes, profile) %}
    {% do return((ctes, profile, state)) %}
{% endmacro %}


{# Executes `statements`, and returns the numbers of the batches in `new_batches` and of their rows. #}
{% macro fetch_batch_counts(table, source, ctes, statements=[]) %}
    {% if not source.batch_column %}
        {% do hubsat.execute_statements(statements) %}
        {% do return({'batch_count': 1, 'new_batch_count': 1, 'late_batch_count': 0, 'undated_batch_count': 0}) %}
    {% endif %}
    {% set select %}
        select
            count(*) as batch_count,
            count(case when not is_repeat then 1 end) as new_batch_count,
            count(case when delivery is null then 1 end) as undated_batch_count,
            {{ 'count(case when delivery < (select max(past.delivery) from ' ~ table.deliveries ~ ' as past) then 1 end)'
                if table.stored else 0 }} as late_batch_count,
            coalesce(sum(rows_staged), 0) as row_count,
            coalesce(sum(case when not is_repeat then rows_staged end), 0) as new_row_count,
            (select coalesce(sum(rows_staged), 0) from batch_status{{ source.suffix }}) as total_row_count
        from new_batches{{ source.suffix }}
    {% endset %}
    {% do return(hubsat.fetch_counts(ctes, select, ['new_batches' ~ source.suffix, 'batch_status' ~ source.suffix], statements)) %}
{% endmacro %}


{# Executes `statements`, and returns the profile of the CTE `staged`. `listing` has the counts of its batches. #}
{% macro fetch_row_profile(table, source, ctes, listing, statements=[]) %}
    {% set dv, has_valid_to, staged = table.dv, source.source_type.valid_to, 'staged' ~ source.suffix %}
    {% set skips_chunk = 'unfiltered_' ~ staged in ctes | map(attribute='name') %}
    {% set select %}
        select
            count(*) as row_count,
            {{ '(select count(*) from unfiltered_' ~ staged ~ ')' if skips_chunk and source.batch_column
                else 'count(*)' }} as batch_row_count,
            count(case when {{ dv.valid_from }} is null or {{ dv.load_ts }} is null then 1 end) as undated_count,
            {{ 'count(case when ' ~ dv.valid_to ~ ' < ' ~ dv.valid_from ~ ' then 1 end)' if has_valid_to else 0 }} as reversed_count,
            {{ 'count(case when ' ~ dv.valid_to ~ ' = ' ~ dv.valid_from ~ ' then 1 end)' if has_valid_to else 0 }} as zero_length_count,
            count(case when {{ dv.deleted }} then 1 end) as delete_count,
            count(case when {{ hubsat.get_zero_key_condition(source.grouping_columns) if table.simple else 'true' }} then 1 end)
                as zero_key_count
        from {{ staged }}
    {% endset %}
    {% set counts = hubsat.fetch_counts(ctes, select, [staged, 'unfiltered_' ~ staged if source.batch_column], statements) %}
    {% do return(dict(counts,
        undated_count=counts.undated_count + listing.undated_batch_count,
        logged_row_count=listing.row_count if source.batch_column and not skips_chunk else counts.row_count,
        has_new_batches=listing.batch_count > 0,
        batch_count=listing.new_batch_count,
        has_late_batch=listing.late_batch_count > 0,
        is_stable=not source.batch_column or table.recomputes_from or counts.batch_row_count == listing.new_row_count,
    )) %}
{% endmacro %}
