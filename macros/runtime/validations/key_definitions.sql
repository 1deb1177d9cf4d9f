{# Detects stages that define one hash key differently. #}

{# Raises an error for a new key of a hub or link whose columns already have another key. Only sources that hash the same columns in
   another order or with another case_sensitive, trim or link prefix can cause that, so no other load runs the query. #}
{% macro validate_source_keys(plan) %}
    {% set table, signatures, parts = plan.table, [], [] %}
    {% set candidates = table.business_key + table.hubs + table.child_key + table.payload + table.extra %}
    {% for source in table.sources %}
        {% set signature = hubsat.get_key_signature(source.node, source.reads[table.key[0].name].name,
            hubsat.get_source_names(candidates | map(attribute='name') | list, source.renames)) %}
        {# A hub may store a variant of the column that it hashes. #}
        {% do signatures.append([dict(signature[0], column_name=table.business_key[0].name | lower)]
            if signature | length == 1 and table.business_key | length == 1 else signature) %}
        {% do parts.extend(signatures[-1]) %}
    {% endfor %}
    {% set prefix_count = parts | selectattr('is_prefix') | list | length %}
    {# A hub's prefixes separate its sources' keys intentionally. So do a link's, if every source has one. #}
    {% set hashed_names = (parts if table.kind == 'hub' else parts | rejectattr('is_prefix')) | map(attribute='column_name') | list %}
    {% if [] in signatures or none in hashed_names or not signatures | reject('eq', signatures[0]) | list
        or (table.kind == 'hub' and prefix_count not in [0, signatures | length]) %}
        {% do return(none) %}
    {% endif %}

    {% set identity, values, ctes = [], [], plan.ctes[:] %}
    {% for column in candidates if column.name | lower in hashed_names %}
        {% do identity.append(column) %}
        {% do values.append(hubsat.get_canonical_text(column) ~ ' as value_' ~ loop.index) %}
    {% endfor %}
    {% call hubsat.add_cte(ctes, 'all_keys', ['new_keys', 'stored']) %}
        {{ hubsat.get_union_sql(['new_keys', 'stored' if table.stored], table.key + identity) }}
    {% endcall %}
    {% set row = hubsat.fetch_first_row(ctes, 'select ' ~ values | join(', ') ~ '\nfrom new_keys\nwhere '
        ~ hubsat.get_exists_condition('all_keys', identity, 'new_keys', hubsat.get_distinct_condition(table.key, 'other', 'new_keys')),
        ['new_keys', 'all_keys']) %}
    {% if row %}
        {% set example = zip(identity | map(attribute='name'), row.values()) | map('join', ' ') | join(', ') %}
        {% do hubsat.raise_key_definition_error(table.key[0].name, zip(table.sources | map(attribute='name'), signatures),
            example ~ ' would get two rows') %}
    {% endif %}
{% endmacro %}
