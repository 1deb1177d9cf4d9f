{# Resolves the arguments of pit and dimension into the specs that marts/ renders. #}

{% macro resolve_pit(hub, items) %}
    {% set parent, satellites, system_names = hubsat.resolve_parent('pit()', hub), [], hubsat.get_system_column_names() %}
    {% set used_columns = parent.key[:] %}
    {% for item, satellite in hubsat.resolve_satellite_items(parent, items, {'name': 'name'}) %}
        {% set prefix, output_columns = (item.name or satellite.name) ~ '_', [] %}
        {% for column in satellite.key %}
            {% do output_columns.append(dict(hubsat.make_output_column(column, prefix ~ ('key' if loop.length == 1 else column.name)),
                ghost=hubsat.get_zero_key(column) if column.surrogate)) %}
        {% endfor %}
        {% for role, type, ghost_value in [('valid_from', hubsat.get_timestamp_type(), hubsat.get_low_date()),
            ('revision', 'integer', '-1')]
            if role != 'revision' or satellite.kind != 'record_tracking_satellite' %}
            {% do output_columns.append(dict(hubsat.make_output_column(dict(hubsat.make_column(system_names[role], type),
                sql=satellite.dv[role]), prefix ~ role), ghost=ghost_value)) %}
        {% endfor %}
        {% do hubsat.reserve_column_names(used_columns, output_columns, satellite.name,
            "Give its columns another prefix with {'satellite': ref(...), 'name': '<prefix>'}.") %}
        {% do satellites.append(dict(satellite, output_columns=output_columns, tracked_columns=output_columns)) %}
    {% endfor %}
    {% do return({'kind': 'pit', 'parent': dict(parent, business_columns=[]), 'satellites': satellites,
        'dv': hubsat.get_system_columns(used_columns), 'structure': []}) %}
{% endmacro %}


{% macro resolve_dimension(hub, items, scd1, backdate) %}
    {% set parent, satellites = hubsat.resolve_parent('dimension()', hub), [] %}
    {% set used_columns, attribute_columns = parent.key + parent.business_columns, [] %}
    {% for item, satellite in hubsat.resolve_satellite_items(parent, items,
        {'columns': 'names', 'rename': 'name_pairs', 'backdate': 'boolean'}) %}
        {% if satellite.kind in ['multi_active_satellite', 'record_tracking_satellite'] %}
            {% set message %}
                dimension() cannot read {{ satellite.name }}, which has no single payload for a key and time. Reference it in a pit().
            {% endset %}
            {% do hubsat.raise_error('wrong_model_type', message) %}
        {% endif %}
        {% set output_columns = hubsat.resolve_dimension_attributes(satellite, item) %}
        {% do hubsat.reserve_column_names(used_columns, output_columns, satellite.name,
            "Rename it with {'satellite': ref(...), 'rename': {'<new name>': '<its name>'}}, "
            ~ "or list only the required columns in 'columns'.") %}
        {% do attribute_columns.extend(output_columns) %}
        {% do satellites.append(dict(satellite, output_columns=output_columns, backdate=item.get('backdate', backdate))) %}
    {% endfor %}
    {% set scd1_columns = hubsat.resolve_columns(attribute_columns, scd1, 'scd1', 'the dimension') %}
    {% for satellite in satellites %}
        {% do satellite.update(scd1=satellite.output_columns | select('in', scd1_columns) | list,
            tracked_columns=satellite.output_columns | reject('in', scd1_columns) | list) %}
    {% endfor %}
    {% do return({'parent': parent, 'satellites': satellites, 'backdate': backdate, 'dv': hubsat.get_system_columns(used_columns)}) %}
{% endmacro %}


{# Returns the output columns of `satellite` in a dimension. A status satellite's payload exists only for change detection, so it is omitted
   by default. #}
{% macro resolve_dimension_attributes(satellite, item) %}
    {% set stored_columns, output_names, output_columns = satellite.payload + satellite.extra, {}, [] %}
    {% set selected_columns = stored_columns[:] if item.get('columns') is none and satellite.kind != 'status_satellite'
        else hubsat.resolve_columns(stored_columns, item.get('columns'), 'columns', 'the payload of ' ~ satellite.name) %}
    {% for output_name, stored_name in hubsat.get_name_pairs(item.get('rename')) %}
        {% set column = hubsat.resolve_column(stored_columns, stored_name, 'rename', 'the payload of ' ~ satellite.name) %}
        {% do output_names.setdefault(column.name, []).append(output_name) %}
        {% do selected_columns.append(column) %}
    {% endfor %}
    {% for column in hubsat.deduplicate_columns(selected_columns) %}
        {% for name in output_names.get(column.name, [none]) %}
            {% do output_columns.append(dict(hubsat.make_output_column(column, name), compared=column in satellite.payload)) %}
        {% endfor %}
    {% endfor %}
    {% do return(output_columns) %}
{% endmacro %}


{# Returns an (item, satellite) pair for each item of the argument `satellites`. `argument_types` has an item's other allowed keys. #}
{% macro resolve_satellite_items(parent, items, argument_types) %}
    {% set pairs = [] %}
    {% for item in hubsat.convert_to_list(items) %}
        {% set item = hubsat.validate_argument_item('an item of satellites', item,
            dict({'satellite': 'relation!', 'key': 'names'}, **argument_types)) %}
        {% do pairs.append((item, dict(hubsat.resolve_child_satellite(parent, item.satellite, item.get('key')),
            suffix='_' ~ loop.index))) %}
    {% endfor %}
    {% do return(pairs) %}
{% endmacro %}


{# Returns a stored column as an output column, renamed to `name` if that is set. `stored_column` is the stored column. #}
{% macro make_output_column(column, name=none) %}
    {% do return(dict(column, stored_column=column, **(hubsat.make_generated_column(name, column.type) if name else {}))) %}
{% endmacro %}


{% macro reserve_column_names(used_columns, columns, origin, remedy) %}
    {% set used_names = used_columns | map(attribute='name') | map('lower') | list
        + hubsat.get_system_column_names().values() | map('lower') | list %}
    {% for column in columns %}
        {% if column.name | lower in used_names %}
            {% set message %}The column name '{{ column.name }}' from {{ origin }} is already in use. {{ remedy }}{% endset %}
            {% do hubsat.raise_error('duplicate_column', message) %}
        {% endif %}
        {% do used_names.append(column.name | lower) %}
    {% endfor %}
    {% do used_columns.extend(columns) %}
{% endmacro %}
