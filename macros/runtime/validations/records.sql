{# Raises an error if the load's records are ambiguous. Returns what it has verified about the source, as keys of `persisted_state`.
   Each validation runs only for the source types that can fail it. #}
{% macro validate_records(plan) %}
    {% set table = plan.table %}
    {% if table.partition_key %}
        {% do return(hubsat.validate_satellite_records(plan)) %}
    {% elif table.kind != 'record_tracking_satellite' %}
        {% do hubsat.validate_source_keys(plan) if table.sources | length > 1 and table.key | length == 1 %}
    {% endif %}
    {% do return(hubsat.validate_link_rows_unchanged(plan) if table.payload or table.uncovered else {}) %}
{% endmacro %}


{% macro validate_satellite_records(plan) %}
    {% set table, source_type, profile, verified = plan.table, plan.table.source_type, plan.profiles[0], {} %}
    {% set has_deletes = profile.delete_count and table.sources[0].source_type.deletes %}
    {% do hubsat.validate_link_rows_exist(plan) if table.link and table.loading %}
    {% if profile.row_count %}
        {% do hubsat.validate_delete_timestamps(plan)
            if has_deletes and not source_type.ordered and source_type.kind != 'snapshot' and not table.recomputes_history %}
        {% do hubsat.validate_ties(plan) if not plan.strategy.unique_key_sources and hubsat.can_have_ties(table) %}
        {% do hubsat.validate_member_deletes(plan)
            if profile.delete_count and table.kind == 'multi_active_satellite' and not table.recomputes_history %}
        {% do verified.update(hubsat.validate_change_records(plan, has_deletes)) if not table.recomputes_from %}
        {% do verified.update(hubsat.validate_exclusive_end_dates(plan)) if source_type.valid_to %}
        {% do hubsat.validate_late_rows(plan)
            if table.stored and not (source_type.psa or table.recomputes_from) and (profile.has_late_batch or plan.state.has_later_run)
            and (source_type.kind == 'versions' or (source_type.kind == 'arrivals' and not table.order)) %}
    {% endif %}
    {% do hubsat.validate_loaded_rows_visible(plan) if table.filters_psa and table.has_deliveries and not table.sampled %}
    {% do hubsat.validate_delete_fraction(plan) if table.sets == 'snapshots' and plan.strategy.has_repeats %}
    {% do return(verified) %}
{% endmacro %}


{# Raises an error for change records that the loader could read correctly only from a PSA, or with order_by. #}
{% macro validate_change_records(plan, has_deletes) %}
    {% set table, source_type = plan.table, plan.table.source_type %}
    {% do hubsat.validate_key_only_deletes(plan)
        if has_deletes and source_type.kind != 'snapshot' and table.kind != 'psa' and not source_type.changes_only %}
    {% do hubsat.validate_relationship_ties(plan) if table.kind == 'effectivity_satellite' and (has_deletes or source_type.valid_to) %}
    {% do return(hubsat.validate_whole_sets(plan) if table.kind == 'multi_active_satellite' and source_type.kind != 'snapshot'
        and not table.by_periods and (table.order or source_type.own_load_ts) else {}) %}
{% endmacro %}


{# Runs the validations of a table on a view, unless its PSA has already passed them all. #}
{% macro validate_view(table) %}
    {% if table.kind == 'transactional_link' or table.uncovered or table.sources | length > 1
        or (table.partition_key and hubsat.can_have_ties(table))
        or (table.recomputes_from != 'parts' and table.sources | rejectattr('source_type.psa') | list) %}
        {% set query, profiles = hubsat.build_standalone_query(table), [] %}
        {% set ctes = query.ctes if table.capabilities.materializes_ctes else hubsat.materialize_shared_ctes(table, query) %}
        {% for source in table.sources %}
            {% do profiles.append(hubsat.fetch_row_profile(table, source, ctes, hubsat.fetch_batch_counts(table, source, ctes))) %}
            {% do hubsat.validate_staged_rows(table, source, ctes, profiles[-1]) %}
        {% endfor %}
        {% do hubsat.validate_records({'table': table, 'state': {'persisted_state': {}}, 'profiles': profiles,
            'strategy': hubsat.get_default_strategy(), 'query': query, 'ctes': ctes}) %}
        {% do hubsat.execute_statements(hubsat.get_drop_temp_tables_statements(ctes)) %}
    {% endif %}
{% endmacro %}


{# Raises an error for a relationship that the link lacks. Stored rows get their driving key from the link, so it could never be closed. #}
{% macro validate_link_rows_exist(plan) %}
    {% set table = plan.table %}
    {% set live_condition = 'not ' ~ table.dv.deleted ~ (' or not (' ~ hubsat.get_deleted_condition(table.dv, table.source_type) ~ ' or '
        ~ hubsat.get_driving_key_delete_condition(table) ~ ')' if table.source_type.deleted_at else '') %}
    {% set get_join_statements = hubsat.get_primitive('get_hash_joins_only_statements') %}
    {% do hubsat.execute_statements(get_join_statements(not plan.strategy.is_small_delta)) %}
    {% set example = hubsat.fetch_example(table, plan.ctes, 'keyed',
        '(' ~ live_condition ~ ') and not ' ~ hubsat.get_exists_condition('link_keys', table.key, 'keyed'), ['link_keys']) %}
    {% do hubsat.execute_statements(get_join_statements(true)) %}
    {% if example %}
        {% set message %}
            The relationship of {{ example }} is not in the link {{ table.link.name }}. Load the link first, from the same rows.
        {% endset %}
        {% do hubsat.raise_error('link_row_not_found', message) %}
    {% endif %}
{% endmacro %}
