{# Returns the spec of a dbt snapshot, from its config: the names of its meta columns by role, and
   has_delete_records   a hard delete adds a copy of the last row, with the `is_deleted` column set
   has_hard_deletes     a hard delete closes the last row
   has_source_times     `valid_from` is the source's updated_at, so a restored row may start before its delete
   open_end             the SQL value of an open `valid_to`, or none #}
{% macro get_dbt_snapshot_spec(node) %}
    {% set config, spec = node.config, {} %}
    {% for role in ['valid_from', 'valid_to', 'updated_at', 'is_deleted'] %}
        {% do spec.update({role: ((config.get('snapshot_meta_column_names') or {}).get('dbt_' ~ role) or 'dbt_' ~ role) | lower}) %}
    {% endfor %}
    {# Existing delete records remain after a change of config. #}
    {% set has_delete_records = config.get('hard_deletes') == 'new_record'
        or hubsat.find_column(hubsat.fetch_node_columns(node) or [], spec.is_deleted) is not none %}
    {% do return(dict(spec,
        name=node.name,
        has_delete_records=has_delete_records,
        has_hard_deletes=has_delete_records or config.get('hard_deletes') == 'invalidate' or config.get('invalidate_hard_deletes') == true,
        has_source_times=config.get('updated_at') is string,
        open_end=config.get('dbt_valid_to_current'),
        unique_key=hubsat.convert_to_list(config.get('unique_key')),
    )) %}
{% endmacro %}


{# Returns the specs of the dbt snapshots that `node` is, or reads through plain models. Each spec has those `models`, and `is_only_input`
   if they read nothing else. #}
{% macro find_dbt_snapshots(node, visited_ids) %}
    {% set specs = [] %}
    {% if node.resource_type == 'snapshot' %}
        {% do specs.append(dict(hubsat.get_dbt_snapshot_spec(node), models=[], is_only_input=true)) %}
    {% elif node.resource_type == 'model' and not hubsat.get_declaration(node) and node.unique_id not in visited_ids %}
        {% do visited_ids.append(node.unique_id) %}
        {% set parents = hubsat.get_parent_nodes(node) %}
        {% for parent in parents %}
            {% for spec in hubsat.find_dbt_snapshots(parent, visited_ids) %}
                {% do specs.append(dict(spec, models=spec.models + [node], is_only_input=spec.is_only_input and parents | length == 1)) %}
            {% endfor %}
        {% endfor %}
    {% endif %}
    {% do return(specs) %}
{% endmacro %}


{# Returns a stage's arguments, completed from the dbt snapshot whose meta columns its source has. `dbt_snapshot` is then that spec, with
   `is_timeline` if valid_from is the snapshot's, and `has_flag` if the delete flag applies. `unflagged_snapshot` is the spec of a snapshot
   whose delete records arrive without a flag. #}
{% macro add_dbt_snapshot_arguments(declared, parent) %}
    {% set specs = hubsat.find_dbt_snapshots(parent, []) if parent and parent.resource_type in ['model', 'snapshot'] else [] %}
    {% do return(hubsat.apply_dbt_snapshot_specs(declared, parent, specs) if specs else dict(declared)) %}
{% endmacro %}


{% macro apply_dbt_snapshot_specs(declared, parent, specs) %}
    {% set stage, argument_text = dict(declared), tojson(declared) | lower %}
    {% for spec in specs %}
        {% set columns, visible_roles = hubsat.fetch_node_columns(parent), [] %}
        {% for role in ['valid_from', 'valid_to', 'is_deleted']
            if spec[role] not in hubsat.get_lowercase_names(stage.columns) and (not spec.models
            or (spec[role] in argument_text if columns is none else hubsat.find_column(columns, spec[role]))) %}
            {% do visible_roles.append(role) %}
        {% endfor %}
        {% if not (spec.models or stage.valid_from or stage.snapshot or stage.load_ts or stage.order_by
            or spec.valid_to in stage.where | lower) %}
            {% do stage.update(valid_from=spec.valid_from, valid_to=stage.valid_to or spec.valid_to) %}
        {% endif %}
        {% set has_times = 'valid_from' in visible_roles and 'valid_to' in visible_roles and stage.valid_from | lower == spec.valid_from %}
        {% do stage.update(valid_to=spec.valid_to) if has_times and spec.has_hard_deletes and not stage.valid_to %}
        {% set is_timeline = has_times and stage.valid_to | lower == spec.valid_to %}
        {% set has_flag = spec.has_delete_records and 'is_deleted' in visible_roles and (is_timeline or spec.is_only_input) %}
        {% if (is_timeline or spec.is_only_input) and not (stage.dbt_snapshot and stage.dbt_snapshot.has_flag) %}
            {% do stage.update(dbt_snapshot=dict(spec, is_timeline=is_timeline, has_flag=has_flag)) %}
        {% endif %}
        {% if spec.has_delete_records and not has_flag and (stage.valid_from or stage.snapshot)
            and spec.is_deleted not in argument_text and not hubsat.is_delete_flag_handled(spec, stage) %}
            {% do stage.update(unflagged_snapshot=spec) %}
        {% endif %}
    {% endfor %}
    {% do return(stage) %}
{% endmacro %}


{# Returns whether a plain model reads the snapshot's delete flag. If it only renames the flag, the stage must set deleted or where. #}
{% macro is_delete_flag_handled(spec, stage) %}
    {% set code = modules.re.sub('(?s)--[^\\n]*|/[*].*?[*]/|[{]#.*?#[}]', '',
        spec.models | map(attribute='raw_code') | join('\n') | lower) %}
    {% set alias_pattern = modules.re.escape(spec.is_deleted) ~ '\\s+as\\s+\\w+\\b(?!\\s*[)])' %}
    {% do return(spec.is_deleted in (code if stage.deleted or stage.where else modules.re.sub(alias_pattern, '', code))) %}
{% endmacro %}
