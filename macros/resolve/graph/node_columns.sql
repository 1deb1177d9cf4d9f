{# Returns the columns of `node` as built. Those of an ephemeral stage or join come from its declaration, without the types that require a
   query. None if they cannot be determined. #}
{% macro fetch_node_columns(node) %}
    {% set declared, relation = hubsat.get_declaration(node), hubsat.find_built_relation(node) if node else none %}
    {% if relation %}
        {% do return(hubsat.fetch_input_columns(relation)) %}
    {% endif %}
    {% do return(hubsat.get_declared_columns(node, declared) if declared.get('kind') in ['stage', 'psa_join'] else none) %}
{% endmacro %}


{% macro get_declared_columns(node, declared) %}
    {% set source_columns, source_type, system_names = hubsat.fetch_node_columns(hubsat.get_source_node(node)),
        hubsat.get_source_type(node), hubsat.get_system_column_names() %}
    {% if source_columns is none %}
        {% do return(none) %}
    {% endif %}
    {% set generated_columns, excluded_columns = [], hubsat.get_join_excluded_columns() if declared.lookups else [] %}
    {% for lookup in hubsat.convert_to_list(declared.lookups or none) %}
        {% for local_name, psa_name in hubsat.get_name_pairs(lookup.columns) %}
            {% do generated_columns.append(hubsat.make_generated_column(local_name)) %}
        {% endfor %}
    {% endfor %}
    {% for name in (declared.columns or {}) | list + (declared.get('keys') or {}) | list %}
        {% do generated_columns.append(hubsat.make_generated_column(name)) %}
    {% endfor %}
    {% for name in hubsat.convert_to_list(declared.exclude or none)
        + ([system_names.revision] if source_type.changes_only and not source_type.psa else []) %}
        {% do excluded_columns.append({'name': name}) %}
    {% endfor %}
    {% set audit_columns = hubsat.get_audit_columns(dict(source_type, ordered=source_type.ordered and not source_type.psa)) %}
    {% do return(hubsat.exclude_columns(hubsat.exclude_columns(source_columns, generated_columns) + generated_columns,
        excluded_columns + audit_columns) + audit_columns) %}
{% endmacro %}


{% macro get_join_excluded_columns() %}
    {% set system_names = hubsat.get_system_column_names() %}
    {% do return([{'name': system_names.hashdiff}, {'name': system_names.load_id}, {'name': system_names.inferred}]) %}
{% endmacro %}


{# Returns the columns of `node` for a model that passes all of them through. Raises an error if they are unknown, except in `dbt
   compile`. #}
{% macro fetch_required_columns(node) %}
    {% set columns = hubsat.fetch_node_columns(node) %}
    {% if columns is none and not hubsat.is_compile_only() %}
        {% set message %}
            Cannot list the columns of {{ node.name }}, because it or its source is ephemeral. Materialize the ephemeral model as a view.
        {% endset %}
        {% do hubsat.raise_error('ephemeral_columns_unknown', message) %}
    {% endif %}
    {% do return(columns) %}
{% endmacro %}


{# Returns the audit columns of a stage with this `source_type`. The order column has no fixed type. #}
{% macro get_audit_columns(source_type) %}
    {% set columns, system_names, timestamp_type = [], hubsat.get_system_column_names(), hubsat.get_timestamp_type() %}
    {% for role, type in {
        'valid_from': timestamp_type, 'valid_to': timestamp_type, 'order': none, 'deleted_at': timestamp_type, 'deleted': 'boolean',
        'load_ts': timestamp_type, 'source_load_ts': timestamp_type, 'record_source': hubsat.get_text_type(),
    }.items() if source_type.get({'order': 'ordered', 'source_load_ts': 'joined'}.get(role, role), true) %}
        {% do columns.append(hubsat.make_column(system_names[role], type)) %}
    {% endfor %}
    {% do return(columns) %}
{% endmacro %}


{# Returns the audit columns, plus the key hash and revision columns for a PSA. #}
{% macro get_source_type_columns(source_type) %}
    {% set system_names = hubsat.get_system_column_names() %}
    {% do return(hubsat.get_audit_columns(source_type)
        + ([hubsat.make_column(system_names.key_hash), hubsat.make_column(system_names.revision)] if source_type.psa else [])) %}
{% endmacro %}
