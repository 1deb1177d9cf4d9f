{# Returns the keys of the table spec that a satellite's source type and kind imply:
   partition_key            the columns that identify one history: the key, or a link satellite's driving key
   lookup_key               the key by which a load finds the stored rows that it affects
   compared                 the columns whose change makes a new version. `value_columns` adds the passthrough columns
   audit_columns            a record's timestamps and record source, including a PSA's own columns for those
   ranked                   one load may have several records for a key and timestamp
   sets                     the origin of complete sets: 'snapshots', an effectivity satellite's 'driving_keys', or none
   has_soft_delete_updates  rows of a driving key's set may be resent alone, to set or clear a soft delete (see soft_delete_updates.sql)
   by_periods               members of a set have valid_to, so each has its own period
   recomputes_history       each load recomputes all records of its keys: `by_periods` for a multi-active satellite, or
                            `recomputes_from`, which is 'psa' (see psa_rows.sql) or 'parts' (see multi_source.sql)
   simple                   the records are only the staged rows, and deletes of the keys that a snapshot lacks
   stored_cte               the name of the CTE with the stored rows, which reads the partition key from `stored_key_alias`
   can_prune_history        see history_pruning.sql. A snapshot affects every key, and on a distributed engine the extra scan costs more
                            than it saves
   canonicalized            the key has a natural text column (see canonical_keys.sql)
   infers_ends              deletes are inferred, and reverted, from `version_ends` or `relationship_deletes` (see relationship_deletes.sql)
   repeats_columns          the columns of the repeats table, or none if the source type needs none. Unless `stores_all_repeats`, it holds
                            only relationship deletes and deletes at deleted_at: the `__deliveries` table represents the other repeats #}
{% macro get_satellite_features(table) %}
    {% set dv, source_type, recomputes_from = table.dv, table.source_type, table.recomputes_from %}
    {% set is_effectivity, is_multi_active = table.kind == 'effectivity_satellite', table.kind == 'multi_active_satellite' %}
    {% set by_periods = source_type.valid_to and (is_effectivity or is_multi_active) %}
    {% set recomputes_history = (by_periods and is_multi_active) or recomputes_from is string %}
    {% if source_type.kind == 'snapshot' %}
        {% set sets = 'snapshots' %}
    {% elif is_effectivity and not recomputes_from and (table.secondary_keys or not by_periods) %}
        {% set sets = 'driving_keys' %}
    {% else %}
        {% set sets = none %}
    {% endif %}
    {% if is_effectivity %}
        {% set partition_key = table.key if sets == 'snapshots' else table.driver + table.key %}
    {% else %}
        {% set partition_key = table.driver or table.key %}
    {% endif %}
    {% set compared = (table.key if table.driver and not is_effectivity else []) + table.child_key + table.payload %}
    {% set version_ends = source_type.kind == 'versions' and (source_type.valid_to or source_type.deleted_at) and not recomputes_history %}
    {% set relationship_deletes = table.secondary_keys and not is_effectivity and source_type.kind != 'snapshot' %}
    {% set has_end_dates = version_ends or relationship_deletes %}
    {% set audit_columns = [dv.valid_from] + table.order + [dv.load_ts, dv.record_source] + table.times %}
    {% if recomputes_history %}
        {% set repeat_value_columns = compared + table.extra %}
    {% else %}
        {% set repeat_value_columns = table.key if relationship_deletes else [] %}
    {% endif %}
    {% set repeats_columns = partition_key + repeat_value_columns + audit_columns + [dv.deleted]
        + ([dv.valid_to] if has_end_dates or recomputes_history else []) %}
    {% set stores_all_repeats = not recomputes_from
        and (source_type.kind == 'versions' or (source_type.kind == 'arrivals' and source_type.ordered)) %}
    {% set has_repeats_table = stores_all_repeats or source_type.deleted_at or relationship_deletes %}
    {% do return(dict(
        partition_key=partition_key,
        lookup_key=table.driver if sets == 'driving_keys' or (is_effectivity and recomputes_from) else partition_key,
        zero_columns=hubsat.get_zero_key_columns(table),
        compared=compared,
        value_columns=table.passthrough_columns + compared,
        audit_columns=audit_columns,
        ranked=table.order or source_type.deleted_at
        or (source_type.own_load_ts and source_type.kind != 'arrivals' and not recomputes_from),
        sets=sets if not table.sampled else none,
        set_key=table.driver if sets == 'driving_keys' else [],
        set_audit_columns=audit_columns if sets == 'driving_keys' else [dv.valid_from, dv.load_ts, dv.record_source],
        has_sets=table.stored and (sets == 'driving_keys' or table.has_deliveries),
        has_soft_delete_updates=sets == 'driving_keys' and version_ends and not by_periods and not source_type.ordered,
        by_periods=by_periods,
        recomputes_history=recomputes_history,
        filters_psa=recomputes_from == 'psa' and (table.where or source_type.psa.filtered),
        canonicalized=hubsat.get_identity_columns(table.key, table.normalization, dv) != table.key,
        simple=not (is_effectivity or is_multi_active or recomputes_from or table.link or source_type.valid_to or source_type.deleted_at),
        stored_cte='stored_members' if is_multi_active else 'stored',
        version_ends=version_ends,
        relationship_deletes=relationship_deletes,
        infers_ends=has_end_dates,
        repeats_columns=repeats_columns if has_repeats_table else none,
        stores_all_repeats=stores_all_repeats,
        stored_repeats=has_repeats_table and table.has_repeats,
        stored_key_alias='link_keys' if table.driver and table.driver[0] in partition_key else 'stored_rows',
        can_prune_history=table.loading and table.stored and source_type.kind != 'snapshot' and not table.capabilities.is_distributed,
    )) %}
{% endmacro %}
