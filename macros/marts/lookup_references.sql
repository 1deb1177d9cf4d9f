{# Finds which keys of a join's source reference which rows of its lookups, at any time. #}

{# Appends the CTEs `source_rows`, `lookup_n` and `lookup_references_n`: every join value that each source key ever had for lookup n.
   Returns the source's columns. #}
{% macro add_lookup_reference_ctes(ctes, join, affected_keys_cte=none) %}
    {% set dv = join.dv %}
    {% set columns = join.columns | map(attribute='sql') | reject('eq', dv.source_load_ts) | list %}
    {% call hubsat.add_cte(ctes, 'source_rows', [affected_keys_cte], is_inlined=not affected_keys_cte) %}
        select
            {{ hubsat.get_select_list(columns) }}
            {{ hubsat.add_alias(dv.source_load_ts if join.source_type.joined else dv.load_ts, dv.source_load_ts) }}
        from {{ join.source }}
        {{ 'where ' ~ dv.key_hash ~ ' in (select ' ~ dv.key_hash ~ ' from ' ~ affected_keys_cte ~ ')' if affected_keys_cte }}
    {% endcall %}
    {% set referencing = namespace(rows='source_rows', columns=join.columns) %}
    {% for lookup in join.lookups %}
        {% do hubsat.add_lookup_cte(ctes, dv, lookup) %}
        {% set suffix, later_join_names = lookup.suffix, [] %}
        {% for later_lookup in join.lookups[loop.index:] %}
            {% do later_join_names.extend(later_lookup.foreign_key | map(attribute='name') | list) %}
        {% endfor %}
        {% set passthrough_columns = referencing.columns | selectattr('name', 'in', later_join_names) | list %}
        {% set lookup_columns = lookup.columns | selectattr('name', 'in', later_join_names) | list %}
        {% call hubsat.add_cte(ctes, 'lookup_references' ~ suffix, [referencing.rows], 'Every join value that each source key ever had.') %}
            select distinct
                {{ hubsat.get_select_list([dv.key_hash] + passthrough_columns) }}
                {{ hubsat.get_join_value(lookup, lookup.foreign_key) }} as {{ dv.join }}
            from {{ referencing.rows }}
        {% endcall %}
        {% call hubsat.add_cte(ctes, 'referenced_keys' ~ suffix, ['lookup_references' ~ suffix, 'lookup' ~ suffix]) %}
            select
                {{ hubsat.get_select_list(lookup_columns, 'targets') }}
                {{ hubsat.get_column_list([dv.key_hash] + passthrough_columns, 'lookup_references' ~ suffix) }}
            from lookup_references{{ suffix }}
            left join (
                select distinct
                    {{ hubsat.get_column_list([dv.join] + lookup_columns) }}
                from lookup{{ suffix }}
                where {{ dv.is_selected }}
            ) as targets on {{ hubsat.get_equality_condition([dv.join], 'lookup_references' ~ suffix, 'targets') }}
        {% endcall %}
        {% set referencing.rows = 'referenced_keys' ~ suffix %}
        {% set referencing.columns = passthrough_columns + lookup_columns %}
    {% endfor %}
    {% do return(columns) %}
{% endmacro %}


{# Appends a CTE of all rows of the lookup keys that ever had a referenced join value. Returns the CTE's name. #}
{% macro add_referenced_lookup_cte(ctes, dv, lookup) %}
    {% set lookup_cte, key = 'lookup' ~ lookup.suffix, dv.join if lookup.by_key else dv.key_hash %}
    {% set referenced_values_sql = 'select ' ~ dv.join ~ ' from lookup_references' ~ lookup.suffix %}
    {% call hubsat.add_cte(ctes, 'referenced_lookup' ~ lookup.suffix, [lookup_cte, 'lookup_references' ~ lookup.suffix]) %}
        select *
        from {{ lookup_cte }}
        where {{ key }} in ({{ referenced_values_sql if lookup.by_key
            else 'select ' ~ key ~ ' from ' ~ lookup_cte ~ ' where ' ~ dv.join ~ ' in (' ~ referenced_values_sql ~ ')' }})
    {% endcall %}
    {% do return('referenced_lookup' ~ lookup.suffix) %}
{% endmacro %}


{# Returns a query of the source keys whose joined rows may have changed, with the earliest affected timestamp as dv_min_ts.
   `delta_clauses` has a `from` clause for the new rows of the source's PSA and then of each lookup. An entry is empty if there are
   none. #}
{% macro get_changed_keys_sql(join, delta_clauses) %}
    {% set dv, ctes, depends_on = join.dv, [], ['source_rows' if not delta_clauses[0]] %}
    {% do hubsat.add_lookup_reference_ctes(ctes, join) %}
    {% set select %}
        select {{ dv.key_hash }}, min({{ dv.valid_from }}) as {{ dv.min_ts }}
        from (
            select {{ dv.key_hash }}, {{ dv.valid_from }} {{ delta_clauses[0] or 'from source_rows where false' }}
            {% for lookup, delta_clause in zip(join.lookups, delta_clauses[1:]) if delta_clause %}
            {% do depends_on.extend(['lookup_references' ~ lookup.suffix, 'lookup' ~ lookup.suffix]) %}
            union all
            select {{ dv.key_hash }}, {{ hubsat.get_min_timestamp() }} as {{ dv.valid_from }}
            from lookup_references{{ lookup.suffix }}
            where {{ dv.join }} in (
                select {{ dv.join }} from lookup{{ lookup.suffix }} where {{ dv.key_hash }} in (select {{ dv.key_hash }} {{ delta_clause }})
            )
            {% endfor %}
        ) as delta
        group by {{ dv.key_hash }}
    {% endset %}
    {% do return(hubsat.render_query(ctes, select, depends_on)) %}
{% endmacro %}
