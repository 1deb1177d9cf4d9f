{# Returns a stage's arguments, completed from the system columns of its source. `inherited` lists the completed arguments, and
   `upstream_type` is the upstream source type. #}
{% macro get_stage_arguments(node, declared) %}
    {% set parent, system_names, system_columns = hubsat.get_source_node(node), hubsat.get_system_column_names(), {} %}
    {% set stage = hubsat.add_dbt_snapshot_arguments(declared, parent) %}
    {% set columns = hubsat.fetch_node_columns(parent) %}
    {% if columns is none and hubsat.is_compile_only() and hubsat.get_source_type(parent, strict=false) %}
        {# Nothing has been built yet, so the parent is assumed to have the columns of its source type. #}
        {% set columns = hubsat.get_source_type_columns(hubsat.get_source_type(parent, strict=false)) %}
    {% endif %}
    {% set roles = dict(zip(system_names.values(), system_names)) %}
    {% for column in (columns or []) | map(attribute='name') | reject('in', hubsat.convert_to_list(stage.exclude)) | list
        + (stage.columns or {}) | list if column in roles or column | lower in roles %}
        {% do system_columns.update({roles.get(column) or roles[column | lower]: column}) %}
    {% endfor %}
    {% do return(hubsat.inherit_arguments(stage, parent, system_columns) if system_columns else stage) %}
{% endmacro %}


{# Fills in the unset arguments of `stage` and returns it. `system_columns` has the names of the source's system columns, by role. #}
{% macro inherit_arguments(stage, parent, system_columns) %}
    {# An upstream stage defines the meaning of its system columns. Any other source that has them is treated as versioned. #}
    {% set parent_type = hubsat.get_source_type(parent, strict=false) %}
    {% set upstream_type = parent_type or hubsat.get_versioned_source_type() %}
    {% if upstream_type.psa and (system_columns.valid_to or not system_columns.key_hash or not system_columns.revision) %}
        {% set upstream_type = dict(upstream_type, psa=none) %}
    {% endif %}
    {% set upstream_type = dict(upstream_type, joined=upstream_type.joined and 'source_load_ts' in system_columns) %}
    {% do hubsat.apply_psa_arguments(stage, upstream_type.psa, parent, system_columns) if upstream_type.psa %}
    {% do stage.update(timezone=upstream_type.timezone) if stage.timezone == 'UTC' %}
    {% set inherits_time = 'valid_from' in system_columns and not stage.valid_from and not stage.snapshot %}
    {% set orders_by_revision = not parent_type or (upstream_type.changes_only and hubsat.get_declaration(parent).get('kind') != 'stage') %}
    {% set snapshot = system_columns.valid_from if upstream_type.own_time else true %}
    {% if orders_by_revision %}
        {% set order_by = (system_columns.revision or system_columns.order) if inherits_time %}
    {% else %}
        {% set order_by = system_columns.order %}
    {% endif %}
    {% set inherited = {
        'load_ts': system_columns.load_ts if upstream_type.own_load_ts or system_columns.load_ts in (stage.columns or {}),
        'record_source_column': system_columns.record_source if not stage.record_source,
        'valid_from': system_columns.valid_from if inherits_time and upstream_type.kind == 'versions',
        'snapshot': snapshot if inherits_time and upstream_type.kind == 'snapshot',
        'valid_to': system_columns.valid_to if inherits_time and upstream_type.kind == 'versions'
        and not hubsat.get_declaration(parent).get('end_dates'),
        'order_by': order_by,
        'deleted': hubsat.quote_identifier(system_columns.deleted)
        if system_columns.deleted and (upstream_type.deletes or system_columns.deleted in (stage.columns or {})),
        'deleted_at': system_columns.valid_from if upstream_type.psa and not inherits_time and upstream_type.psa.deletes
        else system_columns.deleted_at,
        'append_only': hubsat.get_declaration(parent).get('kind') == 'psa' and not stage.load_ts,
    } %}
    {% do stage.update(inherited=[], upstream_type=upstream_type, upstream_deleted=inherited.deleted if stage.deleted) %}
    {% for name, value in inherited.items() if value and not stage.get(name) %}
        {% do stage.update({name: value}) %}
        {% do stage.inherited.append(name) %}
    {% endfor %}
    {% do return(stage) %}
{% endmacro %}


{# A PSA has already applied its time and order arguments. A stage over it may repeat them, or define a new timeline with valid_from. On
   that timeline, the PSA's effective timestamps determine the latest row and the time of a delete. #}
{% macro apply_psa_arguments(stage, psa, parent, system_columns) %}
    {% for name, value in psa.times.items() if value and stage[name] | string | lower == value | string | lower %}
        {% do stage.update({name: none}) %}
    {% endfor %}
    {% for name in ['snapshot', 'deleted_at'] + ([] if stage.valid_from else ['order_by', 'valid_to']) if stage[name] %}
        {% set message %}
            A stage over {{ parent.name }} cannot take {{ name }}: its rows are changes that a PSA has already ordered.
            Pass {{ name }} to the PSA instead.
        {% endset %}
        {% do hubsat.raise_error('argument_belongs_to_psa', message) %}
    {% endfor %}
    {% do stage.update(order_by=[system_columns.valid_from, system_columns.revision] + hubsat.convert_to_list(stage.order_by))
        if stage.valid_from %}
{% endmacro %}
