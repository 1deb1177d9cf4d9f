{# Returns the value on which a lookup is joined, for either side: `columns` as key text, so that 7, '7' and ' 7' match. #}
{% macro get_join_value(lookup, columns) %}
    {% set parts = [] %}
    {% for column in columns %}
        {% do parts.append(dict(lookup.normalizations[loop.index0], column=column)) %}
    {% endfor %}
    {% set is_integer_join = (lookup.foreign_key + lookup.referenced_key) | map(attribute='kind') | list == ['integer', 'integer'] %}
    {% do return(columns[0].sql if is_integer_join else hubsat.get_primitive('apply_binary_collation')(hubsat.get_key_text(parts))) %}
{% endmacro %}


{# Appends the CTE `lookup_n`: the lookup's rows, with their join value (dv_join) and whether they can match (dv_is_selected). #}
{% macro add_lookup_cte(ctes, dv, lookup) %}
    {% call hubsat.add_cte(ctes, 'lookup' ~ lookup.suffix, [], "The lookup's rows, with their join value.", is_inlined=true) %}
        select
            {% for column in lookup.columns %}
            {{ hubsat.add_alias(column.value, column.sql) }},
            {% endfor %}
            {{ hubsat.get_join_value(lookup, lookup.referenced_key) }} as {{ dv.join }},
            not {{ dv.deleted }}
            {{- ' and not ' ~ hubsat.get_zero_key_condition(lookup.referenced_key)
                if lookup.referenced_key | selectattr('surrogate') | list }}
            {{- ' and coalesce(' ~ hubsat.parenthesize_user_sql(lookup.where) ~ ', false)' if lookup.where }} as {{ dv.is_selected }},
            {% if lookup.latest %}
            case when {{ dv.deleted }} then greatest({{ dv.load_ts }}, {{ dv.valid_from }}) else {{ dv.load_ts }} end as {{ dv.min_ts }},
            {% endif %}
            {{ hubsat.get_column_list([dv.key_hash, dv.valid_from, dv.revision, dv.load_ts]) }}
        from {{ lookup.relation }}
    {% endcall %}
{% endmacro %}


{# Appends the CTE `states_n`. For each join value and timestamp (dv_match_ts), it has the number of matching rows of `lookup_cte`
   (dv_live), the columns of the single match, and the latest load_ts of the versions read (dv_next_ts). #}
{% macro add_lookup_state_ctes(ctes, dv, lookup, lookup_cte) %}
    {% set suffix, versions_cte = lookup.suffix, 'versions' ~ lookup.suffix %}
    {% set version_columns = lookup.columns + [dv.join, dv.is_selected, dv.key_hash, dv.load_ts] %}
    {% if lookup.latest %}
        {% call hubsat.add_cte(ctes, versions_cte, [lookup_cte],
            'Each version is valid from its load_ts, unless a newer version was already loaded.') %}
            select
                {{ hubsat.get_select_list(version_columns) }}
                {{ dv.min_ts }} as {{ dv.valid_from }}
            from (
                select
                    *,
                    min({{ dv.min_ts }}) over (
                        partition by {{ dv.key_hash }}
                        order by {{ dv.valid_from }} desc, {{ dv.revision }} desc
                        rows between unbounded preceding and 1 preceding
                    ) as {{ dv.next_ts }}
                from {{ lookup_cte }}
            ) as loaded_versions
            where {{ dv.next_ts }} is null or {{ dv.min_ts }} < {{ dv.next_ts }}
        {% endcall %}
    {% else %}
        {% do hubsat.add_latest_revision_cte(ctes, dv, [dv.key_hash], lookup_cte, version_columns + [dv.valid_from], versions_cte) %}
    {% endif %}
    {% if lookup.latest or lookup.backdate %}
        {% call hubsat.add_cte(ctes, 'backdated' ~ suffix, [versions_cte],
            "A key's first version is valid from the low date, if it is the first match.") %}
            select
                {{ hubsat.get_select_list(version_columns) }}
                case
                    {% set start_ts = dv.valid_from %}
                    {% set first_start_ts = 'min(' ~ start_ts ~ ') over (partition by ' ~ dv.key_hash ~ ')' %}
                    when not {{ dv.is_selected }} or {{ start_ts }} > {{ first_start_ts }} then {{ start_ts }}
                    {% if not lookup.by_key %}
                    {% set selected_start_ts = 'case when ' ~ dv.is_selected ~ ' then ' ~ start_ts ~ ' end' %}
                    when {{ start_ts }} > min({{ selected_start_ts }}) over (partition by {{ dv.join }}) then {{ start_ts }}
                    {% endif %}
                    else least({{ start_ts }}, {{ hubsat.get_low_date() }})
                end as {{ dv.valid_from }}
            from {{ versions_cte }}
        {% endcall %}
        {% set versions_cte = 'backdated' ~ suffix %}
    {% endif %}

    {% if lookup.by_key %}
        {% call hubsat.add_cte(ctes, 'states' ~ suffix, [versions_cte], 'The state of the lookup from each timestamp on.') %}
            select
                {% for column in lookup.columns %}
                case when {{ dv.is_selected }} then {{ column.sql }} end as {{ column.sql }},
                {% endfor %}
                {{ dv.join }},
                {{ dv.valid_from }} as {{ dv.match_ts }},
                case when {{ dv.is_selected }} then 1 else 0 end as {{ dv.live }},
                {{ dv.load_ts }} as {{ dv.next_ts }}
            from {{ versions_cte }}
            where {{ dv.join }} is not null
        {% endcall %}
    {% else %}
        {% do hubsat.add_counted_state_ctes(ctes, dv, lookup, versions_cte) %}
    {% endif %}
{% endmacro %}


{# Appends `states_n` for a lookup in which several keys may share a join value. Each match adds its row number at its start and subtracts
   it at its end, so while there is exactly one match, the running sum is its row number. #}
{% macro add_counted_state_ctes(ctes, dv, lookup, versions_cte) %}
    {% set suffix, end_load_ts = lookup.suffix, hubsat.get_period_end_columns(dv)[1] %}
    {% set timeline = hubsat.get_window('timeline', 'partition by ' ~ dv.key_hash ~ ' order by ' ~ dv.valid_from) %}
    {% set running_window = hubsat.get_window('running_window',
        'partition by ' ~ dv.join ~ ' order by ' ~ dv.match_ts ~ ' rows unbounded preceding') %}
    {% call hubsat.add_cte(ctes, 'periods' ~ suffix, [versions_cte]) %}
        select
            {{ hubsat.get_select_list(lookup.columns + [dv.join, dv.valid_from, dv.load_ts]) }}
            case when {{ dv.is_selected }} then 1 else 0 end as {{ dv.live }},
            row_number() over (partition by {{ dv.join }} order by {{ dv.key_hash }}, {{ dv.valid_from }}) as {{ dv.row_number }},
            lead({{ dv.valid_from }}) over {{ timeline.reference }} as {{ dv.valid_to }},
            lead({{ dv.load_ts }}) over {{ timeline.reference }} as {{ end_load_ts }}
        from {{ versions_cte }}
        {{ timeline.clause }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'counted' ~ suffix, ['periods' ~ suffix],
        'The number of rows that match each join value, from each timestamp on.') %}
        select
            {{ hubsat.get_select_list([dv.join, dv.match_ts]) }}
            sum(sum({{ dv.live }})) over {{ running_window.reference }} as {{ dv.live }},
            cast(sum(sum({{ dv.live }} * {{ dv.row_number }})) over {{ running_window.reference }} as bigint) as {{ dv.row_number }},
            max(max({{ dv.load_ts }})) over {{ running_window.reference }} as {{ dv.next_ts }}
        from (
            {% for event_ts, sign, load_ts in [(dv.valid_from, '', dv.load_ts), (dv.valid_to, '-', end_load_ts)] %}
            {{ 'union all' if not loop.first }}
            select
                {{ hubsat.get_select_list([dv.join, dv.row_number]) }}
                {{ event_ts }} as {{ dv.match_ts }},
                {{ hubsat.add_alias(sign ~ dv.live, dv.live) }},
                {{ hubsat.add_alias(load_ts, dv.load_ts) }}
            from periods{{ suffix }}
            where {{ dv.join }} is not null and {{ event_ts }} is not null
            {% endfor %}
        ) as starts_and_ends
        group by {{ dv.join }}, {{ dv.match_ts }}
        {{ running_window.clause }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'numbers' ~ suffix, ['counted' ~ suffix], is_inlined=true) %}
        select
            {{ hubsat.get_select_list([dv.join, dv.match_ts, dv.live, dv.next_ts]) }}
            case when {{ dv.live }} = 1 then {{ dv.row_number }} else 0 end as {{ dv.set_number }}
        from counted{{ suffix }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'numbered' ~ suffix, ['periods' ~ suffix], is_inlined=true) %}
        select
            {{ hubsat.get_select_list(lookup.columns + [dv.join]) }}
            {{ dv.row_number }} as {{ dv.set_number }},
            {{ dv.valid_from }} as {{ dv.match_ts }}
        from periods{{ suffix }}
        where {{ dv.live }} > 0
    {% endcall %}
    {% do hubsat.add_asof_join_ctes(ctes, dv, 'states' ~ suffix, 'numbers' ~ suffix, [dv.join, dv.match_ts, dv.live, dv.next_ts],
        'numbered' ~ suffix, lookup.columns, [dv.join, dv.set_number], dv.match_ts) %}
{% endmacro %}
