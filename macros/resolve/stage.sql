{# Returns the spec that hubsat.get_stage_sql() renders: the stage's arguments, with each name validated and resolved to a column. #}
{% macro resolve_stage(source, declared) %}
    {% set node = hubsat.find_relation_node(source) %}
    {% set input_columns = hubsat.fetch_node_columns(node) if source.is_cte else hubsat.fetch_input_columns(source) %}
    {% set stage = hubsat.get_stage_arguments(hubsat.get_target_node(), declared) %}
    {% do hubsat.validate_stage(stage, node if source.is_cte and input_columns is none else none) %}
    {% if not node %}
        {% set relation_name = source.identifier | replace('__dbt__cte__', '') %}
    {% elif node.resource_type == 'source' %}
        {% set relation_name = node.source_name ~ '.' ~ node.name %}
    {% else %}
        {% set relation_name = node.name %}
    {% endif %}

    {% set derived_columns, expressions = [], [] %}
    {% for expression in (stage.columns or {}).values() %}
        {% do expressions.append(hubsat.resolve_column_or_sql(input_columns, expression).sql) %}
    {% endfor %}
    {% set types = hubsat.fetch_rows(hubsat.get_derived_types_sql(source, expressions), in_transaction=false)[0]
        if input_columns and expressions and not source.is_cte %}
    {% for name, expression in zip(stage.columns or {}, expressions) %}
        {% set type = types[loop.index0] if types %}
        {% do derived_columns.append(dict(hubsat.make_generated_column(name, type or none), expression=expression)) %}
    {% endfor %}
    {% set source_columns = none if input_columns is none else hubsat.exclude_columns(input_columns, derived_columns) %}
    {% set columns = none if input_columns is none else source_columns + derived_columns %}
    {% do hubsat.validate_column_count((columns or []) | length
        + (stage['keys'] or {}) | length - hubsat.convert_to_list(stage.exclude) | length) %}

    {% set hash_keys, key_definitions = [], hubsat.parse_hash_key_definitions(stage['keys']) %}
    {% for name in stage['keys'] or {} %}
        {% set parts = [] %}
        {% for part in key_definitions[name | lower] %}
            {% do parts.append(dict(part, column=hubsat.resolve_column(columns, part.column, 'the key ' ~ name, relation_name, node))) %}
        {% endfor %}
        {% do hash_keys.append(dict(hubsat.make_generated_column(name), parts=parts)) %}
    {% endfor %}

    {% set times, excluded_columns = {}, hubsat.resolve_columns(columns, stage.exclude, 'exclude', relation_name, node) %}
    {% for argument in ['load_ts', 'valid_from', 'valid_to', 'snapshot', 'deleted_at'] if stage[argument] is string %}
        {% set zone = 'UTC' if argument in stage.get('inherited', []) else stage.timezone %}
        {% do times.update({argument: dict(hubsat.resolve_column(columns, stage[argument], argument, relation_name, node), zone=zone)}) %}
    {% endfor %}

    {% set replaced_columns, source_type = [], hubsat.get_stage_source_type(stage) %}
    {% for role, name in hubsat.get_system_column_names().items()
        if role in ['valid_from', 'valid_to', 'order', 'deleted', 'deleted_at', 'load_ts', 'record_source']
        or (role == 'revision' and source_type.changes_only and not source_type.psa) %}
        {% do replaced_columns.append({'name': name}) %}
    {% endfor %}
    {% set resolved = {
        'name': model.name,
        'relation_name': relation_name,
        'source_type': source_type,
        'source': source,
        'source_columns': source_columns,
        'can_have_ghosts': stage.upstream_type is defined and hubsat.can_have_ghost_records(node, input_columns),
        'derived': derived_columns,
        'output_columns': none if input_columns is none
        else hubsat.exclude_columns(columns | reject('in', excluded_columns) | list, hash_keys + replaced_columns),
        'hash_keys': hash_keys,
        'times': times,
        'order': hubsat.resolve_columns(columns, stage.order_by, 'order_by', relation_name, node),
        'snapshot': stage.snapshot,
        'deleted': hubsat.resolve_column_or_sql(columns, stage.deleted) if stage.deleted else none,
        'upstream_deleted': stage.upstream_deleted,
        'where': stage.where,
        'timezone': stage.timezone,
        'record_source': hubsat.quote_identifier(stage.record_source_column) if stage.record_source_column
        else hubsat.get_string_literal(stage.record_source or relation_name),
        'run_start': hubsat.get_run_start(),
        'dv': hubsat.get_system_columns(),
        'hash': hubsat.get_model_hash_settings() if hash_keys,
    } %}
    {% do hubsat.raise_unflagged_snapshot_error(stage.unflagged_snapshot, relation_name) if stage.unflagged_snapshot %}
    {% do hubsat.apply_dbt_snapshot(resolved, stage.dbt_snapshot) if stage.dbt_snapshot %}
    {% do return(resolved) %}
{% endmacro %}


{# Returns whether `node` may be a vault table: it has the audit columns, but no stage or PSA provides them. #}
{% macro can_have_ghost_records(node, columns) %}
    {% set audit_columns = [hubsat.find_system_column(columns, 'record_source'), hubsat.find_system_column(columns, 'load_ts')] %}
    {% do return(audit_columns | select | map(attribute='kind') | list == ['text', 'timestamp']
        and not hubsat.get_source_type(node, strict=false)) %}
{% endmacro %}


{# Validates the arguments in `stage`. `node` is the source node if it is ephemeral and its columns are unknown, or else none. #}
{% macro validate_stage(stage, node) %}
    {% if stage.valid_from and stage.snapshot %}
        {% set message %}
            Both valid_from and snapshot are set.
            Keep snapshot if each of its values identifies a full extract of the source, and valid_from if rows have their own timestamps.
        {% endset %}
        {% do hubsat.raise_error('conflicting_arguments', message) %}
    {% elif stage.valid_to and not stage.valid_from %}
        {% set message %}valid_to requires valid_from. Name the column with the start of each version: valid_from='<column>'.{% endset %}
        {% do hubsat.raise_error('missing_argument', message) %}
    {% endif %}
    {% do hubsat.validate_timezone(stage.timezone) if stage.timezone != 'UTC' %}
    {% for name, expression in (stage.columns or {}).items() if expression is not string and expression is not number %}
        {% set message %}The derived column '{{ name }}' has the invalid expression {{ expression }}. Give its SQL in quotes.{% endset %}
        {% do hubsat.raise_error('invalid_argument', message) %}
    {% endfor %}
    {% do hubsat.validate_ephemeral_source(stage, node) if node %}
{% endmacro %}


{% macro validate_ephemeral_source(stage, node) %}
    {% if stage.exclude %}
        {% set message %}
            Cannot exclude columns of {{ node.name }}, because dbt cannot list the columns of an ephemeral model.
            Make it a view, or omit the columns in that model.
        {% endset %}
        {% do hubsat.raise_error('ephemeral_columns_unknown', message) %}
    {% elif not (stage.valid_from or stage.snapshot or stage.load_ts)
        and (hubsat.get_declaration(node) or hubsat.find_upstream_declarations(node)) %}
        {% set message %}
            Cannot determine whether {{ node.name }} selects the dv_ columns, because it is ephemeral.
            Make it a view, or set valid_from, snapshot or load_ts.
        {% endset %}
        {% do hubsat.raise_error('ephemeral_columns_unknown', message) %}
    {% endif %}
{% endmacro %}


{% macro get_stage_argument_types() %}
    {% do return({
        'source': 'relation!', 'keys': 'dict', 'load_ts': 'name', 'valid_from': 'name', 'valid_to': 'name',
        'snapshot': 'name_or_true', 'order_by': 'names', 'deleted': 'sql', 'deleted_at': 'name', 'timezone': 'text!',
        'record_source': 'text', 'columns': 'dict', 'exclude': 'names', 'where': 'sql', 'append_only': 'boolean',
    }) %}
{% endmacro %}
