{# Returns the columns that identify a key. A natural key column that may be text is replaced by an internal column, whose `normalized`
   entry defines it like a part of a hash key. #}
{% macro get_identity_columns(key, normalization, dv) %}
    {% set identity_columns = [] %}
    {% for column in key %}
        {% set name = dv.normalized ~ '_' ~ loop.index %}
        {% set needs_normalization = not column.surrogate and column.kind in ['text', none]
            and (normalization.trim or not normalization.case_sensitive) %}
        {% do identity_columns.append({'name': name, 'sql': name, 'normalized': dict(normalization, column=column)} if needs_normalization
            else column) %}
    {% endfor %}
    {% do return(identity_columns) %}
{% endmacro %}


{# Appends a CTE of `input_cte` plus the normalized columns among `identity_columns`, if there are any. Returns the name of the CTE to
   read. #}
{% macro add_normalized_key_cte(ctes, input_cte, identity_columns) %}
    {% set normalized_columns = identity_columns | selectattr('normalized') | list %}
    {% if normalized_columns %}
        {% call hubsat.add_cte(ctes, input_cte ~ '_normalized', [input_cte], 'Natural keys, normalized for comparison.', is_inlined=true) %}
            select
                *,
                {% for column in normalized_columns %}
                {{ hubsat.get_key_part_text(column.normalized, 'UTC', escaped=false) }} as {{ column.sql }}{{ ',' if not loop.last }}
                {% endfor %}
            from {{ input_cte }}
        {% endcall %}
    {% endif %}
    {% do return(input_cte ~ '_normalized' if normalized_columns else input_cte) %}
{% endmacro %}


{# Returns a key as one value that is equal in every table that has the key. It is NULL for a missing natural key. #}
{% macro get_key_value(key, normalization) %}
    {% do return(key[0].sql if key | length == 1 and key[0].surrogate else hubsat.get_natural_key_text(key, normalization)) %}
{% endmacro %}


{# Returns a condition that key equality implies and that an index on the natural key columns can serve, or none if there is none. #}
{% macro get_index_entry_condition(key, left, right) %}
    {% set conditions = [] %}
    {% for column in key if column.natural %}
        {% set get_index_entry = hubsat.get_primitive('get_index_entry') %}
        {% set left_entry, right_entry = get_index_entry(left ~ '.' ~ column.sql, column.kind),
            get_index_entry(right ~ '.' ~ column.sql, column.kind) %}
        {% do conditions.append(left_entry ~ ' = ' ~ right_entry) if left_entry %}
    {% endfor %}
    {% do return(conditions | join('\nand ') or none) %}
{% endmacro %}


{# Returns whether a key's text is `case_sensitive`, and whether to `trim` it. #}
{% macro get_normalization(key) %}
    {% set key = key if key is mapping else {} %}
    {% do return({'case_sensitive': key.get('case_sensitive') == true, 'trim': key.get('trim') != false}) %}
{% endmacro %}
