{# 'k1' and ' K1' are the same natural key. Appends the CTE `canonicalized`: `rows`, with each key in the variant that the table, or its
   link, stored first. Equivalent stored keys are therefore identical, and later CTEs compare them exactly. #}
{% macro add_canonical_key_ctes(ctes, table, rows, columns) %}
    {% set dv, key, identity = table.dv, table.key, hubsat.get_identity_columns(table.key, table.normalization, table.dv) %}
    {% set key_relations = [table.link.relation] if table.link else
        ([table.target] if table.stored else []) + ([table.repeats] if table.repeats_built else []) %}
    {% set batch_column = table.sources[0].batch_column %}
    {% set normalized_columns = identity | selectattr('normalized') | list %}
    {% set is_indexed = key_relations and table.loading and hubsat.get_index_entry_condition(key, 'other', 'known') is string %}
    {% call hubsat.add_cte(ctes, 'source_keys', [rows, 'new_batches'], materialize=key if is_indexed) %}
        select
            {{ hubsat.get_select_list(key) }}
            min({{ dv.valid_from }}) as {{ dv.valid_from }},
            min({{ dv.load_ts }}) as {{ dv.load_ts }}
        from {{ rows }}
        {% if batch_column %}
        where {{ 'exists (select 1 from new_batches)' if table.recomputes_from
            else batch_column ~ ' in (select delivery from new_batches)' }}
        {% endif %}
        group by {{ hubsat.get_column_csv(key) }}
    {% endcall %}
    {% set candidates = [] %}
    {% for relation in key_relations %}
        {% call hubsat.add_cte(ctes, 'known_keys_' ~ loop.index, ['source_keys'], is_inlined=true) %}
            select
                {% for column in key %}
                {% set stored_column = hubsat.find_column(table.stored_columns or [], column.name) %}
                {{ hubsat.add_alias(hubsat.cast_to_stored_type(stored_column, column.type) if stored_column else column.sql, column.sql) }},
                {% endfor %}
                {{ hubsat.get_column_list([dv.valid_from, dv.load_ts]) }}
            from {{ relation }}
            where exists (select 1 from source_keys)
        {% endcall %}
        {% do candidates.append(hubsat.add_normalized_key_cte(ctes, 'known_keys_' ~ loop.index, identity)) %}
    {% endfor %}
    {% set source_keys_cte, rows = hubsat.add_normalized_key_cte(ctes, 'source_keys', identity),
        hubsat.add_normalized_key_cte(ctes, rows, identity) %}
    {% call hubsat.add_cte(ctes, 'key_variants', candidates + [source_keys_cte]) %}
        {% for candidate in candidates + [source_keys_cte] %}
        {{ 'union all' if not loop.first }}
        select
            {{ hubsat.get_select_list(key + normalized_columns + [dv.valid_from, dv.load_ts]) }}
            {{ loop.index }} as {{ dv.origin }}
        from {{ candidate }}
        {{ 'where ' ~ hubsat.get_exists_condition(source_keys_cte, identity, candidate,
            hubsat.get_index_entry_condition(key, 'other', candidate) if is_indexed) if not loop.last }}
        {% endfor %}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'canonical_keys', ['key_variants'], 'The canonical form of a natural key is its earliest variant.',
        materialize=identity, is_lookup=is_indexed) %}
        {{ hubsat.get_deduplicate_sql(dv, 'key_variants', key + normalized_columns, identity,
            dv.origin ~ ', ' ~ hubsat.get_earliest_first_order(table, key, [])) }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'canonicalized', [rows, 'canonical_keys'], is_inlined=true) %}
        select
            {% for column, identity_column in zip(key, identity) %}
            {% set value = 'canonical_keys.' ~ column.sql %}
            {{ 'case when ' ~ rows ~ '.' ~ identity_column.sql ~ ' is not null then ' ~ value ~ ' end as ' ~ column.sql
                if identity_column.normalized else value }},
            {% endfor %}
            {% for column in columns if column is string or column.name not in key | map(attribute='name') %}
            {{ hubsat.get_column_list([column], rows) }}{{ ',' if not loop.last }}
            {% endfor %}
        from {{ rows }}
        inner join canonical_keys
            on {{ hubsat.get_equality_condition(identity, rows, 'canonical_keys') }}
    {% endcall %}
{% endmacro %}
