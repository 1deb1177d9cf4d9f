{# Converts rows of a hub into erasures: see resolve/erasure/lists.sql. #}

{# Returns the condition that selects the hub's one row for the business key `key`. #}
{% macro get_hub_row_condition(hub, relation, key) %}
    {% set names = hubsat.resolve_business_key(hub) | map(attribute='name') | list %}
    {% set columns, conditions = hubsat.fetch_node_columns(hub), [] %}
    {% set hub_key = hubsat.resolve_key_columns(hub, columns, hubsat.get_key_names(hub), 'its key') %}
    {% if key is not mapping and hubsat.convert_to_list(key) | length != names | length %}
        {% set message %}
            key needs one value for each column of the business key of {{ hub.name }}: {{ names | join(', ') }}.
        {% endset %}
        {% do hubsat.raise_error('invalid_argument', message) %}
    {% endif %}
    {% for name, value in (key.items() if key is mapping else zip(names, hubsat.convert_to_list(key))) %}
        {% set column, normalization = hubsat.resolve_column(columns, name, 'key', hub.name), hubsat.get_key_normalization(hub) %}
        {% if column.kind == 'text' and (value is number or value is boolean) %}
            {% set message %}
                key has the unquoted value {{ value }} for the text column {{ column.name }}.
                Put it in quotes: YAML reads 007 as 7, and no as false.
            {% endset %}
            {% do hubsat.raise_error('unquoted_key_value', message) %}
        {% endif %}
        {% set literal = {'sql': hubsat.get_string_literal(value.isoformat() if value.isoformat is defined else value), 'kind': 'text'} %}
        {% if value is none %}
            {% do conditions.append(column.sql ~ ' is null') %}
        {% elif hubsat.get_column_surrogate_type(hub, column.name) == 'hash' %}
            {% do conditions.append(hubsat.get_hash_hex(column.sql, column.type) ~ ' = '
                ~ hubsat.get_string_literal(value | lower | replace('-', ''))) %}
        {% else %}
            {% do conditions.append(hubsat.get_natural_key_text([column], normalization) ~ ' = '
                ~ hubsat.get_natural_key_text([literal], normalization)) %}
        {% endif %}
    {% endfor %}
    {% set condition = (conditions + ['not ' ~ hubsat.get_zero_key_condition(hub_key)]) | join(' and ') %}
    {% set row_count = hubsat.fetch_row_count(relation, condition) %}
    {% if row_count > 1 %}
        {% set message %}
            key matches {{ row_count }} keys in {{ hub.name }}. Select one with key: {{ '{' ~ hub_key[0].name }}: <its value>}.
        {% endset %}
        {% do hubsat.raise_error('ambiguous_business_key', message) %}
    {% elif not row_count %}
        {% do hubsat.raise_error('business_key_not_found',
            'key matches no row of ' ~ hub.name ~ '. Check its spelling, or load the hub first.') %}
    {% endif %}
    {% do return(condition) %}
{% endmacro %}


{# Returns the erasure, in one `role`, of the hub rows that the query `hub_rows` selects with dv_erased_by and dv_erased_at. #}
{% macro get_hub_erasure(hub, role, definitions, decisions, hub_rows) %}
    {% set columns = hubsat.fetch_columns(hubsat.get_node_relation(hub).render()) %}
    {% set hub_key = hubsat.find_columns(columns, hubsat.get_key_names(hub)) | first if definitions.hash_key %}
    {% set digest = hubsat.get_hash_hex(hub_key.sql, hub_key.type) if role == 'hash_key'
        else hubsat.get_business_key_digest(hub, columns, definitions.business_key) %}
    {% set rows = '(select ' ~ (hub_key.sql ~ ' as hub_key, ' if hub_key else '') ~ digest
        ~ ' as digest, dv_erased_by as load_id, dv_erased_at as erased_at from (' ~ hub_rows ~ ') as hub_rows)' %}
    {% set erasure = hubsat.get_erasure(hub, role, definitions[role], decisions, 'hash_key' in definitions) %}
    {% do return(dict(erasure, rows=rows, list=hubsat.get_own_list(hub), hub_key_type=hub_key.type if hub_key)) %}
{% endmacro %}


{% macro get_business_key_digest(hub, columns, definition) %}
    {% set business_key = hubsat.find_columns(columns, hubsat.get_business_key_names(hub)[0]) %}
    {% set normalization = hubsat.get_normalization((definition.recipes.values() | first)[0]) %}
    {% do return(hubsat.get_digest(hubsat.get_natural_key_text(business_key, normalization), {'algorithm': 'md5', 'type': 'hex'})) %}
{% endmacro %}


{# Returns the erasures, one for each role, of the hub's row for `key`. #}
{% macro get_new_erasures(hub, relation, key, decisions) %}
    {% set definitions, erasures = hubsat.fetch_stored_key_definitions(hub, relation), [] %}
    {% set hub_rows = 'select *, ' ~ hubsat.cast_to_text(hubsat.get_load_id()) ~ ' as dv_erased_by, ' ~ hubsat.get_run_start()
        ~ ' as dv_erased_at from ' ~ relation ~ ' where ' ~ hubsat.get_hub_row_condition(hub, relation, key) %}
    {% for role in definitions %}
        {% do erasures.append(hubsat.get_hub_erasure(hub, role, definitions, decisions, hub_rows)) %}
    {% endfor %}
    {% do return(erasures) %}
{% endmacro %}


{# Returns those `erasures` whose definition differs from that of the hub's table, recomputed under the table's. They keep their load_id
   and erased_at, which identify them as the same keys. A key that is missing from the hub is omitted. #}
{% macro get_renewed_erasures(hub, relation, erasures) %}
    {% set definitions, renewed = hubsat.fetch_stored_key_definitions(hub, relation), [] %}
    {% set columns = hubsat.fetch_columns(relation.render()) %}
    {% set key = hubsat.find_columns(columns, hubsat.get_key_names(hub)) | first %}
    {% for erasure in erasures if erasure.role in definitions
        and erasure.definition != definitions[erasure.role]
        and erasure.has_hash_key == ('hash_key' in definitions) and (erasure.hub_key_type or not erasure.has_hash_key) %}
        {% set condition = hubsat.get_hash_hex('stored_rows.' ~ key.sql, key.type) ~ ' = '
            ~ hubsat.get_hash_hex('erased_keys.hub_key', erasure.hub_key_type) if erasure.has_hash_key
            else hubsat.get_business_key_digest(hub, columns, erasure.definition) ~ ' = erased_keys.digest' %}
        {% set hub_rows = 'select stored_rows.*, erased_keys.load_id as dv_erased_by, erased_keys.erased_at as dv_erased_at from '
            ~ relation ~ ' as stored_rows inner join ' ~ erasure.rows ~ ' as erased_keys on ' ~ condition %}
        {% do renewed.append(dict(hubsat.get_hub_erasure(hub, erasure.role, definitions, erasure.options, hub_rows),
            decisions=erasure.decisions)) %}
    {% endfor %}
    {% do return(renewed) %}
{% endmacro %}


{# After rehash, also lists a hub's erased keys under its new definitions. The old entries remain, and still match the variants of a key
   that the old definitions normalized. #}
{% macro renew_erasure_list(table) %}
    {% set erasure_list = hubsat.fetch_erasure_list(table.erased) %}
    {% for erasure in hubsat.get_renewed_erasures(table.node, table.target, erasure_list.erasures if erasure_list else []) %}
        {% do hubsat.write_erasure(erasure) %}
    {% endfor %}
{% endmacro %}


{# Raises an error if an erased key is missing from the hub. The list stores only digests, so rehash needs the hub's row. #}
{% macro validate_hub_has_erased_keys(table) %}
    {% set erasure_list, definitions = hubsat.fetch_erasure_list(table.erased),
        hubsat.fetch_stored_key_definitions(table.node, table.target) %}
    {% for erasure in (erasure_list.erasures if erasure_list else []) if erasure.role == 'hash_key'
        and hubsat.is_same_definition(erasure.definition, definitions.get('hash_key')) %}
        {% set missing_count = hubsat.fetch_row_count(erasure.rows ~ ' as erased_keys',
            'hub_key not in (select ' ~ table.spec.key[0].sql ~ ' from ' ~ table.target ~ ')') %}
        {% if missing_count %}
            {% set message %}
                {{ table.name }} lacks {{ missing_count }} of the keys in {{ table.erased.identifier }}, so erased data could be loaded
                again after rehash. Delete the rows of those keys from {{ table.erased.identifier }}.
                If the source still has the keys, then also load under the old vars and keys, and erase them again.
            {% endset %}
            {% do hubsat.raise_error('erased_key_not_in_hub', message) %}
        {% endif %}
    {% endfor %}
{% endmacro %}
