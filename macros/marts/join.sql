{# Returns the query of psa_join(). Source rows are matched to each lookup's states by an as-of join, so no CTE is quadratic in the number
   of versions. `affected_keys_cte` names a CTE of the source keys to read: all their rows if `reads_all_versions`, else their rows from
   dv_min_ts on. #}
{% macro get_join_sql(join, affected_keys_cte=none, reads_all_versions=true) %}
    {% set dv, source_type, ctes = join.dv, join.source_type, [] %}
    {% set columns = hubsat.add_lookup_reference_ctes(ctes, join, affected_keys_cte) | list %}
    {% for lookup in join.lookups %}
        {# An engine without `materializes_ctes` would evaluate the lookup references again for each use. #}
        {% do hubsat.add_lookup_state_ctes(ctes, dv, lookup, hubsat.add_referenced_lookup_cte(ctes, dv, lookup)
            if affected_keys_cte and hubsat.get_capabilities()['materializes_ctes'] else 'lookup' ~ lookup.suffix) %}
    {% endfor %}
    {% set current_cte = namespace(name='source_rows' if reads_all_versions else 'recent_rows') %}
    {% if not reads_all_versions %}
        {% call hubsat.add_cte(ctes, current_cte.name, ['source_rows', affected_keys_cte]) %}
            select *
            from source_rows
            where {{ hubsat.get_exists_condition(affected_keys_cte, [dv.key_hash], 'source_rows',
                'other.' ~ dv.min_ts ~ ' <= source_rows.' ~ dv.valid_from) }}
        {% endcall %}
    {% endif %}
    {% if join.lookups | selectattr('drives') | list %}
        {% do hubsat.add_driving_row_ctes(ctes, join, current_cte.name, columns + [dv.source_load_ts]) %}
        {% set current_cte.name = 'driving_rows' %}
    {% endif %}

    {% for lookup in join.lookups %}
        {% if lookup.latest %}
            {% set lookup_ts = dv.source_load_ts if source_type.own_load_ts %}
        {% else %}
            {% set lookup_ts = dv.valid_from if hubsat.has_source_timestamps(source_type) %}
        {% endif %}
        {% do hubsat.add_lookup_join_ctes(ctes, join, lookup, current_cte.name, columns + [dv.source_load_ts],
            lookup_ts or hubsat.get_current_timestamp()) %}
        {% do columns.extend(lookup.columns | map(attribute='sql')) %}
        {% set current_cte.name = 'joined' ~ lookup.suffix %}
    {% endfor %}
    {% set select %}
        select
            {{ hubsat.get_column_list(columns + ([dv.source_load_ts] if source_type.own_load_ts and not source_type.psa else [])) }}
        from {{ current_cte.name }}
    {% endset %}
    {% do return(hubsat.render_query(ctes, select, [current_cte.name])) %}
{% endmacro %}


{# Appends the CTE `joined_n`: the rows of `input_cte`, with the lookup's columns as of `lookup_ts`. #}
{% macro add_lookup_join_ctes(ctes, join, lookup, input_cte, columns, lookup_ts) %}
    {% set dv, suffix = join.dv, lookup.suffix %}
    {% set passthrough_columns, lookup_load_ts = lookup.columns + [dv.live, dv.next_ts], dv.next_ts %}
    {# If the source is a PSA, the loader takes the key of a delete from the previous row. #}
    {% set uses_last_match = join.source_type.deletes and not join.source_type.psa %}
    {% set partition_columns = [dv.join] + ([dv.was_deleted] if uses_last_match else []) %}
    {% call hubsat.add_cte(ctes, 'referenced_values' ~ suffix, [input_cte],
        'Each row, with its join value and lookup timestamp.', is_inlined=true) %}
        select
            {{ hubsat.get_select_list(columns) }}
            {{ hubsat.get_join_value(lookup, lookup.foreign_key) }} as {{ dv.join }},
            {{ hubsat.get_deleted_condition(dv, join.source_type) ~ ' as ' ~ dv.was_deleted ~ ',' if uses_last_match }}
            {{ lookup_ts }} as {{ dv.match_ts }}
        from {{ input_cte }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'candidate_states' ~ suffix, ['states' ~ suffix],
        'A deleted row takes the last match, which may have been deleted at the same time.') %}
        {% for is_deleted in ['false', 'true'] %}
        {{ 'union all' if not loop.first }}
        select
            *,
            {{ is_deleted }} as {{ dv.was_deleted }}
        from states{{ suffix }}
        {{ 'where ' ~ dv.live ~ ' = 1' if not loop.first }}
        {% endfor %}
    {% endcall %}
    {% do hubsat.add_asof_join_ctes(ctes, dv, 'matched_rows' ~ suffix, 'referenced_values' ~ suffix,
        columns + ([] if lookup.by_key else [dv.join]),
        ('candidate_states' if uses_last_match else 'states') ~ suffix, passthrough_columns, partition_columns, dv.match_ts) %}

    {% set message_parts = [
        hubsat.get_string_literal('hubsat [ambiguous_lookup] in ' ~ join.name ~ ': Found '), hubsat.cast_to_text(dv.live),
        hubsat.get_string_literal(' rows of ' ~ lookup.name ~ ' for ' ~ lookup.foreign_key | map(attribute='name') | join(', ') ~ ' '),
        hubsat.cast_to_text(dv.join), "' at '", hubsat.format_timestamp(dv.valid_from),
        hubsat.get_string_literal('. Add columns to the on argument of that lookup, or filter it with where.'),
    ] %}
    {% call hubsat.add_cte(ctes, 'joined' ~ suffix, ['matched_rows' ~ suffix],
        "Each row, with the lookup's columns as of its timestamp.") %}
        select
            {{ hubsat.get_select_list(lookup.columns) }}
            {% for column in columns %}
            {{ 'case when ' ~ lookup_load_ts ~ ' > ' ~ column ~ ' then ' ~ lookup_load_ts ~ ' else ' ~ column ~ ' end as '
                if column == dv.load_ts }}{{ column }}{{ ',' if not loop.last }}
            {% endfor %}
        from matched_rows{{ suffix }}
        {% if not lookup.by_key %}
        where case
            when {{ dv.live }} > 1 then {{ hubsat.get_primitive('get_error_expression')(message_parts | join(' || '), 'boolean') }}
            else true
        end
        {% endif %}
    {% endcall %}
{% endmacro %}


{# Appends the CTE `driving_rows`: the source rows, plus the source row that was valid at each change of any lookup key that it ever
   referenced. Late rows then only add result rows and never remove any, which a satellite could not reflect. #}
{% macro add_driving_row_ctes(ctes, join, input_cte, columns) %}
    {% set dv, depends_on = join.dv, [input_cte] %}
    {% for lookup in join.lookups if lookup.drives %}
        {% set suffix = lookup.suffix %}
        {% do depends_on.extend(['lookup_references' ~ suffix, 'lookup_timestamps' ~ suffix]) %}
        {% call hubsat.add_cte(ctes, 'lookup_timestamps' ~ suffix, ['lookup' ~ suffix]) %}
            select distinct
                key_values.{{ dv.join }},
                changed.{{ dv.valid_from }}
            from (
                select distinct
                    {{ hubsat.get_column_list([dv.key_hash, dv.join]) }}
                from lookup{{ suffix }}
                where {{ dv.is_selected }}
            ) as key_values
            inner join lookup{{ suffix }} as changed on {{ hubsat.get_equality_condition([dv.key_hash], 'key_values', 'changed') }}
        {% endcall %}
    {% endfor %}

    {% call hubsat.add_cte(ctes, 'driving_timestamps', depends_on, 'Timestamps of lookup changes at which the source has no row.') %}
        select
            {{ hubsat.get_column_list([dv.key_hash, dv.valid_from]) }}
        from (
            select
                {{ hubsat.get_select_list([dv.key_hash, dv.valid_from]) }}
                0 as {{ dv.origin }}
            from {{ input_cte }}
            {% for lookup in join.lookups if lookup.drives %}
            union all
            select
                lookup_references{{ lookup.suffix }}.{{ dv.key_hash }},
                lookup_timestamps{{ lookup.suffix }}.{{ dv.valid_from }},
                1 as {{ dv.origin }}
            from lookup_references{{ lookup.suffix }}
            inner join lookup_timestamps{{ lookup.suffix }}
                on {{ hubsat.get_equality_condition([dv.join], 'lookup_references' ~ lookup.suffix, 'lookup_timestamps' ~ lookup.suffix) }}
            {% endfor %}
        ) as change_timestamps
        group by {{ dv.key_hash }}, {{ dv.valid_from }}
        having min({{ dv.origin }}) > 0
    {% endcall %}
    {% set version_columns = [dv.key_hash, dv.valid_from] %}
    {% do hubsat.add_latest_revision_cte(ctes, dv, [dv.key_hash], input_cte, columns) %}
    {% do hubsat.add_asof_join_ctes(ctes, dv, 'driven_rows', 'driving_timestamps', version_columns, 'latest_revisions',
        columns | reject('in', version_columns) | list, [dv.key_hash], dv.valid_from) %}
    {% call hubsat.add_cte(ctes, 'driving_rows', [input_cte, 'driven_rows'], 'The source rows, repeated at each change of a lookup.') %}
        select
            {{ hubsat.get_column_list(columns) }}
        from {{ input_cte }}
        union all
        select
            {% for column in columns %}
            {{ '0 as ' if column == dv.revision }}{{ column }}{{ ',' if not loop.last }}
            {% endfor %}
        from driven_rows
        where driven_rows.{{ dv.revision }} is not null
    {% endcall %}
{% endmacro %}
