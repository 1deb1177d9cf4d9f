{# Returns the spec of a loaded satellite for marts/, from its declaration. `columns` are those of its table, or none if unknown. #}
{% macro resolve_satellite(relation, node, columns, link=none) %}
    {% set declared = hubsat.get_declaration(node) %}
    {% set table = {'kind': declared.kind, 'target': relation, 'link': link, 'columns': [], 'driver': [], 'link_columns': []} %}
    {% set system_names = hubsat.get_system_column_names() %}
    {% set driving_key_names = hubsat.get_lowercase_names(declared.get('driver')) %}
    {% set declared = dict(declared, **hubsat.get_psa_arguments(declared, columns or [])) if declared.kind == 'psa' else declared %}
    {% for role in ['key', 'passthrough_columns', 'child_key', 'payload', 'extra', 'times'] %}
        {% do table.update({role: []}) %}
        {% for name in hubsat.convert_to_list(declared.get(role)) if (role == 'key' or name | lower not in driving_key_names)
            and (name == system_names.key_hash or not hubsat.is_system_column(declared.kind, name, role)) %}
            {% set stored_column = hubsat.resolve_column(columns, name, role ~ ' of ' ~ node.name, 'its table as last built', node) %}
            {% if role != 'key' %}
                {% set surrogate = false %}
            {% elif link %}
                {% set surrogate = link.key[0].surrogate %}
            {% else %}
                {% set surrogate = 'hash' if name == system_names.key_hash else hubsat.get_column_surrogate_type(node, name) %}
            {% endif %}
            {% set column = dict(stored_column, surrogate=surrogate) %}
            {% if column.name not in table.columns | map(attribute='name') %}
                {% do table[role].append(column) %}
                {% do table.columns.append(column) %}
            {% endif %}
        {% endfor %}
    {% endfor %}

    {% set dv = hubsat.get_system_columns(table.columns + (link.hubs + link.child_key if link else [])) %}
    {% if link %}
        {% do hubsat.validate_link_key(table.key, link) %}
        {% for column in link.hubs + link.child_key if not hubsat.find_column(table.columns, column.name) %}
            {% do table.link_columns.append(column) %}
        {% endfor %}
        {% do table.update(driver=hubsat.resolve_driving_key(link, declared.driver, dv) if declared.kind == 'satellite' else []) %}
    {% endif %}
    {% set has_order_column = columns and hubsat.find_column(columns, system_names.order) %}
    {% do table.update(
        dv=dv,
        partition_key=table.driver or table.key,
        zero_columns=hubsat.get_zero_key_columns(table),
        compared=(table.key if table.driver else []) + table.child_key + table.payload,
        audit_columns=[dv.load_ts, dv.record_source, dv.load_id, dv.hashdiff, dv.revision] + ([dv.order] if has_order_column else []),
        zero_records=declared.get('zero_records') == true,
    ) %}
    {% do return(table) %}
{% endmacro %}


{# Returns resolve_satellite() with the link that the satellite loads with. #}
{% macro resolve_satellite_with_link(relation, node, columns) %}
    {% set link = hubsat.find_link_node(node) %}
    {% do return(hubsat.resolve_satellite(relation, node, columns, hubsat.resolve_link(hubsat.get_node_relation(link), link) if link
        else none)) %}
{% endmacro %}
