{# Returns the table spec of a multi-source satellite. Each source's history is in a metadata table, which is an ordinary satellite.
   So every source type and late-arriving record works as it does elsewhere, and the target only merges their timelines. #}
{% macro resolve_multi_source_table(declared, arguments, target, is_stored, is_loading) %}
    {% do hubsat.validate_source_payloads(arguments) %}
    {% set satellites = hubsat.resolve_source_satellites(declared, arguments, target, is_stored, is_loading) %}
    {% set key, columns, ctes = [], [], [] %}
    {% for table in satellites %}
        {% do columns.extend(table.columns | reject('in', table.key + [table.joined_load_ts]) | list) %}
    {% endfor %}
    {% for name in hubsat.convert_to_list(declared.key) %}
        {% set sources = [] %}
        {% for table in satellites %}
            {# The key has the types that the source satellites store, even if their sources have it as text. #}
            {% set source, stored_key = table.sources[0], table.key[key | length] %}
            {% set source_column = dict(source.reads[stored_key.name], type=stored_key.type, kind=stored_key.kind) %}
            {% do sources.append(dict(source, reads={}, by_name={source.renames.get(name | lower, name): source_column})) %}
        {% endfor %}
        {% do key.append(hubsat.resolve_table_column(sources, none, name, 'key')) %}
    {% endfor %}
    {% do hubsat.add_source_satellite_ctes(ctes, hubsat.get_system_columns(key + columns), satellites, key) %}
    {% set source_type = dict(hubsat.get_versioned_source_type(), append_only=true) %}
    {% set source = {
        'relation': 'part_rows', 'rows': none, 'ctes': ctes, 'node': hubsat.get_target_node(),
        'name': satellites | map(attribute='source_name') | join(' and '),
        'source_type': dict(source_type, changes_only=not satellites | rejectattr('source_type.changes_only') | list),
        'columns': none if (key + columns) | rejectattr('type') | list else key + columns + hubsat.get_audit_columns(source_type),
        'satellites': satellites, 'parts': {}, 'renames': {}, 'number': 1, 'suffix': '', 'reads': {},
    } %}
    {% do return(hubsat.resolve_table(dict(declared, where=none), {}, target, is_stored, is_loading, [source])) %}
{% endmacro %}


{# Returns the table spec of each source satellite, with its `source_name`. #}
{% macro resolve_source_satellites(declared, arguments, target, is_stored, is_loading) %}
    {% set satellites, is_unit_test = [], hubsat.get_run_mode() == 'unit_test' %}
    {# The source satellites survive a drop of the target, and reload it. #}
    {% set keeps_satellites = is_stored or not (declared.virtual or is_unit_test or should_full_refresh()) %}
    {% for item in hubsat.convert_to_list(arguments.source) %}
        {% set node = hubsat.find_relation_node(item.source) %}
        {% set name = node.name if node else item.source.identifier %}
        {% if name in satellites | map(attribute='source_name') %}
            {% set message %}
                {{ name }} is listed twice in source. List all of its columns in one item.
            {% endset %}
            {% do hubsat.raise_error('duplicate_source', message) %}
        {% endif %}
        {% set relation = none if is_unit_test else hubsat.get_metadata_relation(target, 'from_' ~ name) %}
        {% set conditions = [] %}
        {% for condition in [declared.where, item.get('where')] if condition %}
            {% do conditions.append(hubsat.parenthesize_user_sql(condition)) %}
        {% endfor %}
        {% set source_declaration = dict(declared, parts=false, is_part=true, source=none, payload=item.payload, extra=item.get('extra'),
            end_dates=false, zero_records=false, where=conditions | join(' and ') or none) %}
        {% set table = hubsat.resolve_table(source_declaration, {'source': {'source': item.source, 'columns': item.get('columns')}},
            relation, keeps_satellites and relation is not none and hubsat.is_existing_relation(relation), is_loading) %}
        {% do satellites.append(dict(table, source_name=name)) %}
    {% endfor %}
    {% do return(satellites) %}
{% endmacro %}


{% macro validate_source_payloads(arguments) %}
    {% set column_names = hubsat.get_lowercase_names(arguments.key.columns if arguments.key is mapping else arguments.key) %}
    {% for item in hubsat.convert_to_list(arguments.source) %}
        {% set item = hubsat.validate_argument_item('an item of source', item,
            {'source': 'relation!', 'payload': 'names!', 'extra': 'names', 'columns': 'dict', 'where': 'sql'}) %}
        {% for name in hubsat.convert_to_list(item.payload) + hubsat.convert_to_list(item.get('extra')) %}
            {% if name | lower in column_names %}
                {% set message %}
                    The column '{{ name }}' is listed twice among key and the items of source.
                    Load it from one source only, or rename it with 'columns': {'<new name>': '{{ name }}'}.
                {% endset %}
                {% do hubsat.raise_error('duplicate_column', message) %}
            {% endif %}
            {% do column_names.append(name | lower) %}
        {% endfor %}
    {% endfor %}
    {% for name in ['payload', 'extra', 'link', 'driver'] if arguments[name] %}
        {% set message %}
            A multi-source satellite takes no top-level {{ name }} argument.
            {{ 'Pass it in the item of its source.' if name in ['payload', 'extra'] else 'Use a single source with a driver.' }}
        {% endset %}
        {% do hubsat.raise_error('conflicting_arguments', message) %}
    {% endfor %}
{% endmacro %}
