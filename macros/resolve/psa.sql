{# A PSA is a stage and a satellite in one model. Returns the stage as a source, with the `ctes` that compute its rows. #}
{% macro resolve_psa_source(relation, declared) %}
    {% set stage, system_names = hubsat.resolve_stage(relation, declared), hubsat.get_system_column_names() %}
    {% set source_type = stage.source_type %}
    {% if source_type.changes_only %}
        {% set message %}The source {{ stage.relation_name }} of this PSA already derives from a PSA. Pass the raw source.{% endset %}
        {% do hubsat.raise_error('wrong_model_type', message) %}
    {% elif stage.output_columns is none and not hubsat.is_compile_only() %}
        {% set message %}
            A PSA stores every column of {{ stage.relation_name }}, but dbt cannot list the columns of an ephemeral model or in a unit test.
            Pass a table or a view.
        {% endset %}
        {% do hubsat.raise_error('ephemeral_columns_unknown', message) %}
    {% endif %}
    {% do hubsat.validate_reserved_names(stage, declared) %}

    {% set columns, parts = hubsat.exclude_system_columns(stage.output_columns or []), [] %}
    {% for column in stage.hash_keys %}
        {% do columns.append(hubsat.make_column(column.name, hubsat.get_hash_type())) %}
    {% endfor %}
    {% for role in ['key', 'extra'] %}
        {% for name in hubsat.convert_to_list(declared[role]) %}
            {% set column = hubsat.resolve_column(none if stage.output_columns is none else columns, name, role, stage.relation_name) %}
            {% do columns.append(column) if not hubsat.find_column(columns, column.name) %}
        {% endfor %}
    {% endfor %}
    {% for part in hubsat.expand_key_parts(hubsat.get_target_node(), declared.key, declared.normalization) %}
        {% do parts.append(dict(part, column=hubsat.resolve_column(none if stage.output_columns is none else columns, part.column, 'key',
            stage.relation_name ~ ', less what is excluded,'))) %}
    {% endfor %}
    {% set roles = hubsat.get_psa_column_roles(declared, columns) %}

    {% set ctes = [] %}
    {% call hubsat.add_cte(ctes, 'stage_rows', [], is_inlined=true) %}{{ hubsat.get_stage_sql(stage) }}{% endcall %}
    {% set content = hubsat.exclude_columns(roles.payload, stage.hash_keys)
        + ([hubsat.get_audit_columns(source_type)[0]] if source_type.kind == 'versions' else []) %}
    {% do ctes.append(hubsat.build_identified_rows(parts, content, stage.timezone)) %}

    {% set audit_columns = [] %}
    {% for column in hubsat.get_audit_columns(source_type) %}
        {% do audit_columns.append(hubsat.make_column(column.name, stage.order[0].type if stage.order | length == 1
            else hubsat.get_text_type()) if column.name == system_names.order and stage.output_columns is not none else column) %}
    {% endfor %}
    {# A row that has only its key, its timestamps and its delete flag is a key-only delete. #}
    {% set non_key_columns = [] %}
    {% for column in hubsat.exclude_columns(roles.payload, stage.hash_keys) if not hubsat.has_identifier(declared.deleted, column.name) %}
        {% do non_key_columns.append(column) %}
    {% endfor %}
    {% do return({
        'relation': 'identified',
        'rows': '(' ~ hubsat.render_query(ctes, 'select * from identified', ['identified']) ~ ') as probed',
        'ctes': ctes, 'node': hubsat.get_target_node(), 'name': stage.relation_name, 'source_type': source_type,
        'is_ephemeral': relation.is_cte,
        'columns': columns + audit_columns + [hubsat.make_column(system_names.key_hash, hubsat.get_hash_type())],
        'non_key_columns': non_key_columns, 'content': content, 'parts': {system_names.key_hash: parts},
        'renames': {}, 'number': 1, 'suffix': '', 'reads': {},
    }) %}
{% endmacro %}


{% macro build_identified_rows(parts, content, zone) %}
    {% set ctes = [] %}
    {% call hubsat.add_cte(ctes, 'identified', ['stage_rows'], 'A row without a key is identified by its content.', is_inlined=true) %}
        select
            *,
            {{ hubsat.get_row_key(parts, content, zone) }} as {{ hubsat.get_system_columns().key_hash }}
        from stage_rows
    {% endcall %}
    {% do return(ctes[0]) %}
{% endmacro %}


{# Rebuilds the CTE `identified` to hash the content in the stored types, so that a row without a key keeps its dv_key_hash when a column
   arrives as text. #}
{% macro use_converted_content(source) %}
    {% set content = [] %}
    {% for column in source.content %}
        {% set source_column = source.reads.get(column.name, column) %}
        {% do content.append(source_column if column.kind == 'text' else column) %}
    {% endfor %}
    {% if content != source.content %}
        {% do source.update(ctes=source.ctes[:-1]
            + [hubsat.build_identified_rows(source.parts.values() | first, content, source.source_type.timezone)]) %}
    {% endif %}
{% endmacro %}


{# A PSA stores no source column that has a system column name. Raises an error unless an argument reads or excludes each such column, or
   hubsat generated the source. #}
{% macro validate_reserved_names(stage, declared) %}
    {% set columns, system_names = (stage.source_columns or []) + stage.derived, hubsat.get_system_column_names() %}
    {% if hubsat.find_columns(columns, [system_names.valid_from, system_names.load_ts, system_names.record_source]) %}
        {% do return(none) %}
    {% endif %}
    {% set time_and_order_columns = stage.times.values() | list + stage.order %}
    {% set sql = ([stage.record_source if not declared.record_source, stage.upstream_deleted, (stage.deleted or {}).sql]
        + stage.derived | map(attribute='expression') | list + hubsat.convert_to_list(declared.exclude)) | select | join(' ') %}
    {% for column in hubsat.exclude_columns(columns, hubsat.exclude_system_columns(columns) + time_and_order_columns)
        if not hubsat.has_identifier(sql, column.name) %}
        {% set message %}
            The column '{{ column.name }}' of {{ stage.relation_name }} would not be stored, because hubsat reserves that name.
            Rename it with columns={'<new name>': '{{ column.name }}'}, or list it in exclude.
        {% endset %}
        {% do hubsat.raise_error('reserved_column', message) %}
    {% endfor %}
{% endmacro %}
