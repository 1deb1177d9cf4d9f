{# Returns the spec that hubsat.get_join_sql() renders: the arguments of psa_join, with each name validated and resolved to a column. #}
{% macro resolve_join(source, lookups, bidirectional) %}
    {% do hubsat.validate_not_unit_test('psa_join()') %}
    {% set node = hubsat.find_relation_node(source) %}
    {% set source_type, source_columns = hubsat.get_source_type(node), hubsat.fetch_required_columns(node) %}

    {% set columns = hubsat.exclude_columns(source_columns, hubsat.get_join_excluded_columns()) if source_columns
        else hubsat.get_source_type_columns(source_type) %}
    {% set join = {'name': model.name, 'source': source, 'source_type': source_type, 'lookups': []} %}
    {% set lookup_columns = [] %}
    {% for lookup in hubsat.convert_to_list(lookups) %}
        {% set resolved = hubsat.resolve_lookup(lookup, source_columns + lookup_columns if source_columns else none, node, bidirectional) %}
        {% do join.lookups.append(dict(resolved, suffix='_' ~ loop.index)) %}
        {% for column in resolved.foreign_key %}
            {% do columns.append(column) if not hubsat.find_column(columns + lookup_columns, column.name) %}
        {% endfor %}
        {% do lookup_columns.extend(resolved.columns) %}
    {% endfor %}

    {% if join.lookups | selectattr('drives') | list and (not source_type.psa or source_type.psa.filtered) %}
        {% set message %}
            A lookup with drives needs every row that {{ node.name }} ever had. Make the source a PSA, and filter after the join.
        {% endset %}
        {% do hubsat.raise_error('incomplete_join_source', message) %}
    {% elif join.lookups | selectattr('drives') | list and source_type.has_join %}
        {% set message %}
            A lookup has drives, but the source {{ node.name }} is a join, which does not output every key that its rows ever referenced.
            Put the lookups of both joins into one psa_join.
        {% endset %}
        {% do hubsat.raise_error('nested_driving_join', message) %}
    {% elif source_columns and hubsat.get_source_node(model).unique_id != node.unique_id and not hubsat.is_compile_only() %}
        {% set message %}
            Downstream models cannot determine that {{ node.name }} is the source of this join.
            Write its ref() before those of the lookups.
        {% endset %}
        {% do hubsat.raise_error('source_ref_order', message) %}
    {% endif %}
    {% do hubsat.validate_column_count(hubsat.exclude_system_columns(columns + lookup_columns) | length) %}

    {# marts/ identifies a system column by its SQL name, but the catalog may list it in another case. #}
    {% set dv, system_sql_names, join_columns = hubsat.get_system_columns(columns + lookup_columns), {}, [] %}
    {% for role, name in hubsat.get_system_column_names().items() %}
        {% do system_sql_names.update({hubsat.get_primitive('fold_identifier')(name): dv[role]}) %}
    {% endfor %}
    {% for column in columns %}
        {% do join_columns.append(dict(column, sql=system_sql_names.get(column.name, column.sql))) %}
    {% endfor %}
    {% do return(dict(join, columns=join_columns, dv=dv)) %}
{% endmacro %}


{# Returns the spec of one lookup. `columns` are those of the source and of the preceding lookups. #}
{% macro resolve_lookup(lookup, columns, source, bidirectional) %}
    {% do hubsat.validate_argument_item('a lookup', lookup, {
        'psa': 'relation!', 'on': 'name_pairs!', 'columns': 'name_pairs!', 'where': 'sql', 'drives': 'boolean', 'latest': 'boolean',
        'backdate': 'boolean',
    }) %}
    {% set node, psa_columns = hubsat.find_relation_node(lookup.psa), hubsat.fetch_input_columns(lookup.psa) %}
    {% if hubsat.get_declaration(node).get('kind') != 'psa' %}
        {% set message %}
            The lookup {{ node.name }} does not call hubsat.psa. Pass a PSA: only a PSA has the rows of every point in time.
        {% endset %}
        {% do hubsat.raise_error('wrong_model_type', message) %}
    {% elif lookup.latest and lookup.drives %}
        {% set message %}
            The lookup of {{ node.name }} has both latest, which ignores its history, and drives, which follows it. Keep one.
        {% endset %}
        {% do hubsat.raise_error('conflicting_arguments', message) %}
    {% endif %}

    {% set key, zone = hubsat.get_source_type(node).psa.key, hubsat.get_source_type(node).timezone %}
    {% set resolved = {
        'name': node.name, 'relation': lookup.psa, 'where': lookup.get('where'), 'latest': lookup.latest == true,
        'drives': (lookup.drives == true or bidirectional) and not lookup.latest,
        'backdate': lookup.backdate if lookup.backdate is boolean
        else hubsat.has_source_timeline(source) and not hubsat.has_source_timeline(node),
        'foreign_key': [], 'referenced_key': [], 'normalizations': [], 'columns': [],
    } %}
    {% for local_name, psa_name in hubsat.get_name_pairs(lookup.on) %}
        {% set column = hubsat.resolve_column(psa_columns, psa_name, 'on', node.name, node) %}
        {% do resolved.foreign_key.append(dict({'zone': hubsat.get_source_type(source).timezone},
            **hubsat.resolve_column(columns, local_name, 'on', source.name ~ ', with the lookups before,', source))) %}
        {% do resolved.referenced_key.append(dict(column, zone=zone,
            surrogate=hubsat.get_surrogate_type(hubsat.get_hash_key_definition(node, column.name)))) %}
        {% do resolved.normalizations.append(hubsat.get_normalization(key | selectattr('column', 'eq', column.name | lower) | first)) %}
    {% endfor %}
    {% for local_name, psa_name in hubsat.get_name_pairs(lookup.columns) %}
        {% set column = hubsat.resolve_column(psa_columns, psa_name, 'the columns of a lookup', node.name, node) %}
        {% set output_column = hubsat.make_generated_column(local_name, column.type) if lookup.columns is mapping else column %}
        {% if hubsat.find_column((columns or []) + resolved.columns, output_column.name)
            or not hubsat.exclude_system_columns([output_column]) %}
            {% set message %}
                The column name '{{ output_column.name }}' from the lookup {{ node.name }} is already in use.
                Rename it with 'columns': {'<new name>': '{{ psa_name }}'}.
            {% endset %}
            {% do hubsat.raise_error('duplicate_column', message) %}
        {% endif %}
        {% do resolved.columns.append(dict(output_column, value=column.sql, zone=zone)) %}
    {% endfor %}
    {% do return(dict(resolved,
        by_key=resolved.referenced_key | map(attribute='name') | map('lower') | sort == key | map(attribute='column') | sort)) %}
{% endmacro %}


{# Returns whether the effective timestamps of `node` come from the source. Those of a PSA without a time column are only its run times. #}
{% macro has_source_timeline(node) %}
    {% set source_type = hubsat.get_source_type(node) %}
    {% if not source_type.psa %}
        {% do return(hubsat.has_source_timestamps(source_type)) %}
    {% endif %}
    {% set upstream_node = hubsat.get_node(source_type.psa.node) %}
    {% set declared = hubsat.get_declaration(upstream_node) %}
    {% do return(hubsat.has_source_timeline(hubsat.get_source_node(upstream_node)) if declared.kind == 'psa_join'
        else hubsat.has_source_timestamps(hubsat.get_stage_source_type(hubsat.get_stage_arguments(upstream_node, declared)))) %}
{% endmacro %}
