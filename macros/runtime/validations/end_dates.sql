{# Raises an error if valid_to appears inclusive: it is one time unit before the next valid_from, and has never equalled one.
   Inclusive end dates read as exclusive would delete every key for a day or a second between its versions.
   Returns the new keys of `persisted_state`. #}
{% macro validate_exclusive_end_dates(plan) %}
    {% set table, dv, source = plan.table, plan.table.dv, plan.table.sources[0] %}
    {% if plan.state.persisted_state.get('has_contiguous_periods') %}
        {% do return({}) %}
    {% endif %}
    {% set lookup_key, ctes = table.driver or table.key, plan.ctes[:] %}
    {% set start_inputs = ['keyed'] + (['stored_repeats' if table.recomputes_history else 'known'] if table.stored else []) %}
    {% set reads_zero_length_versions = plan.state.persisted_state.get('instants') and table.stored and not table.recomputes_history %}
    {% call hubsat.add_cte(ctes, 'period_starts', start_inputs) %}
        {{ hubsat.get_union_sql(start_inputs, lookup_key + [dv.valid_from]) }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'period_ends', ['keyed', 'stored_repeats', 'known' if reads_zero_length_versions]) %}
        {{ hubsat.get_union_sql(['keyed', 'stored_repeats' if table.stored_repeats], table.partition_key + [dv.valid_from, dv.valid_to],
            dv.valid_to ~ ' < ' ~ hubsat.get_high_date() ~ ' and not ' ~ dv.deleted) }}
        {# A zero-length version is stored only as a delete. #}
        {% if reads_zero_length_versions %}
        union all
        select {{ hubsat.get_column_csv(table.partition_key + [dv.valid_from]) }}, {{ dv.valid_from }} as {{ dv.valid_to }}
        from known
        where {{ dv.deleted }}
        {% endif %}
    {% endcall %}
    {% set successor_condition = 'other.' ~ dv.valid_from ~ ' = period_ends.' ~ dv.valid_to %}
    {% if hubsat.fetch_first_row(ctes, 'select 1 as found from period_ends where ' ~ dv.valid_to ~ ' > ' ~ dv.valid_from ~ ' and '
        ~ hubsat.get_exists_condition('period_starts', lookup_key, 'period_ends', successor_condition), ['period_ends', 'period_starts'])
        or hubsat.has_contiguous_hub_periods(plan) %}
        {% do return({'has_contiguous_periods': true}) %}
    {% endif %}

    {% for unit in ['day', 'second', 'millisecond', 'microsecond'] %}
        {% set add_unit = hubsat.get_primitive('add_time_unit') %}
        {% set example = hubsat.fetch_example(table, ctes, 'period_ends',
            hubsat.get_exists_condition('period_starts', lookup_key, 'period_ends',
            'other.' ~ dv.valid_from ~ ' = ' ~ add_unit('period_ends.' ~ dv.valid_to, unit))
            ~ ' and not ' ~ hubsat.get_exists_condition('keyed', lookup_key, 'period_ends',
            successor_condition ~ ' and other.' ~ dv.valid_to ~ ' > period_ends.' ~ dv.valid_to), ['period_starts', 'keyed']) %}
        {% if example %}
            {% set column = hubsat.get_declaration(source.node).get('valid_to') or '<end>' %}
            {% set message %}
                valid_to appears to be inclusive: the version of {{ example }} ends one {{ unit }} before the next version starts,
                and no valid_to equals the valid_from of the next version.
                Derive exclusive end dates in the stage: columns={'ends_before': "{{ add_unit(column, unit) }}"}, valid_to='ends_before'.
            {% endset %}
            {% do hubsat.raise_error('inclusive_end_dates', message) %}
        {% endif %}
    {% endfor %}
    {% do return({'instants': true} if plan.profiles[0].zero_length_count else {}) %}
{% endmacro %}


{# Returns whether the periods are contiguous on the timeline of one hub. A relationship may have a gap of a day during which that
   hub has another relationship. #}
{% macro has_contiguous_hub_periods(plan) %}
    {% set table, dv, source = plan.table, plan.table.dv, plan.table.sources[0] %}
    {% set keys = hubsat.get_declaration(source.node).get('keys') or {} %}
    {% set key = keys.get(source.reads[table.key[0].name].name) %}
    {% for name in hubsat.convert_to_list(key.columns if key is mapping else key) if name in keys and not table.driver %}
        {% set part = hubsat.resolve_column(source.columns, name, 'keys', source.name) %}
        {% set query %}
            select count(*) as version_count
            from ({{ hubsat.get_next_start_sql(source.relation, [part], dv.valid_from, dv.valid_to) }}) as versions
            having count(case when ends_at = next_start then 1 end) > 0 and count(case when ends_at > next_start then 1 end) = 0
        {% endset %}
        {% if hubsat.fetch_first_row(plan.ctes, query, [source.relation]) %}
            {% do return(true) %}
        {% endif %}
    {% endfor %}
    {% do return(false) %}
{% endmacro %}
