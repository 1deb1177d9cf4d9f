{# History pruning. A load changes nothing of a key before its earliest affected timestamp. Of the earlier rows it needs only those of the
   last timestamp: the key's cutoff. #}

{# Appends a CTE as add_cte does. With `pruning`, it lacks the rows that precede the start of their key:
   key               the columns that identify a history
   starts_cte        the CTE with each key's start, as `dv.min_ts`. Without it, the start is the cutoff, in the CTE cutoffs_of_<name>:
   ranges_cte        the CTE with the earliest affected timestamp of each `lookup_key`, as `dv.min_ts`
   cutoff_condition  a condition that a row at the cutoff must meet, or none #}
{% macro add_prunable_cte(ctes, name, depends_on, dv, pruning, comment=none, is_inlined=false, materialize=none, is_lookup=false) %}
    {% set sql, rows = caller(), 'unpruned_' ~ name %}
    {% if pruning %}
        {% call hubsat.add_cte(ctes, rows, depends_on, is_inlined=true) %}{{ sql }}{% endcall %}
        {% set starts_cte = pruning.starts_cte or hubsat.add_cutoffs_cte(ctes, 'cutoffs_of_' ~ name, rows, dv, pruning, is_lookup) %}
    {% endif %}
    {% call hubsat.add_cte(ctes, name, [rows, starts_cte] if pruning else depends_on, comment, is_inlined=is_inlined,
        materialize=materialize, is_lookup=is_lookup) %}
        {% if pruning %}
        select *
        from {{ rows }}
        where not {{ hubsat.get_exists_condition(starts_cte, pruning.key, rows, 'other.' ~ dv.min_ts ~ ' > ' ~ rows ~ '.'
            ~ dv.valid_from) }}
        {% else %}
        {{ sql }}
        {% endif %}
    {% endcall %}
{% endmacro %}


{% macro add_cutoffs_cte(ctes, name, rows, dv, pruning, is_lookup) %}
    {% set key_list = hubsat.get_column_csv(pruning.key, rows) %}
    {% call hubsat.add_cte(ctes, name, [rows, pruning.ranges_cte], materialize=pruning.key, is_lookup=is_lookup) %}
        select {{ key_list }}, max({{ rows }}.{{ dv.valid_from }}) as {{ dv.min_ts }}
        from {{ rows }}
        inner join {{ pruning.ranges_cte }} on {{ hubsat.get_equality_condition(pruning.lookup_key, rows, pruning.ranges_cte) }}
        where {{ rows }}.{{ dv.valid_from }} < {{ pruning.ranges_cte }}.{{ dv.min_ts }}
            {{ 'and ' ~ pruning.cutoff_condition if pruning.cutoff_condition }}
        group by {{ key_list }}
    {% endcall %}
    {% do return(name) %}
{% endmacro %}


{# Appends the CTE `affected_ranges`: the earliest `timestamp` of each `lookup_key` in `rows`. #}
{% macro add_affected_ranges_cte(ctes, dv, rows, lookup_key, timestamp) %}
    {% set key_list = hubsat.get_column_csv(lookup_key) %}
    {% call hubsat.add_cte(ctes, 'affected_ranges', [rows], materialize=lookup_key) %}
        select {{ key_list }}, min({{ timestamp }}) as {{ dv.min_ts }}
        from {{ rows }}
        group by {{ key_list }}
    {% endcall %}
{% endmacro %}


{# Appends `affected_ranges`, and returns the pruning of a satellite's stored rows. End dates are computed from a version that the source
   sent, and the start of a relationship from its last delete, so the cutoff must be at such a row. #}
{% macro add_stored_pruning_cte(ctes, table) %}
    {% set dv = table.dv %}
    {% if table.recomputes_from == 'psa' %}
        {% set earliest_ts = dv.min_ts %}
    {% elif table.source_type.deleted_at %}
        {% set earliest_ts = hubsat.get_primitive('get_least_or_greatest')('least', [dv.valid_from, dv.deleted_at]) %}
    {% else %}
        {% set earliest_ts = dv.valid_from %}
    {% endif %}
    {% if table.infers_ends %}
        {% set cutoff_condition = 'not ' ~ dv.deleted ~ ' and ' ~ dv.inferred ~ ' is distinct from true' %}
    {% else %}
        {% set cutoff_condition = dv.deleted if table.kind == 'effectivity_satellite' else none %}
    {% endif %}
    {% do hubsat.add_affected_ranges_cte(ctes, dv, 'staged', table.lookup_key, earliest_ts) %}
    {% do return({
        'key': table.partition_key, 'ranges_cte': 'affected_ranges', 'lookup_key': table.lookup_key, 'cutoff_condition': cutoff_condition,
    }) %}
{% endmacro %}
