{# Returns {role: name} for the system columns, with the var hubsat_columns applied: {'load_ts': 'dv_load_ts', ...}. #}
{% macro get_system_column_names() %}
    {% set roles = [
        'load_ts', 'valid_from', 'record_source', 'load_id', 'hashdiff', 'deleted', 'deleted_at', 'revision', 'order',
        'inferred', 'key_hash', 'source_load_ts', 'start_ts', 'end_ts', 'status', 'valid_to', 'is_current', 'updated_by',
        'as_of', 'checksum', 'version_key',
    ] %}
    {% set names, overrides = dict(zip(roles, ('dv_' ~ roles | join(' dv_')).split())), hubsat.get_setting('columns') %}
    {% do return(hubsat.rename_system_columns(names, overrides) if overrides else names) %}
{% endmacro %}


{% macro rename_system_columns(names, overrides) %}
    {% set default_names = names.values() | list %}
    {% do hubsat.validate_arguments('the var', {'hubsat_columns': overrides}, {'hubsat_columns': 'dict'}) %}
    {% do hubsat.validate_argument_item('the var hubsat_columns', overrides, dict.fromkeys(default_names, 'name')) %}
    {% for default_name, name in overrides.items() %}
        {% do names.update({default_name[3:]: hubsat.get_primitive('fold_identifier')(name)}) %}
    {% endfor %}
    {% if names.values() | unique | list | length < names | length %}
        {% do hubsat.raise_error('duplicate_column', 'The var hubsat_columns gives two system columns one name. Use unique names.') %}
    {% endif %}
    {% do return(names) %}
{% endmacro %}


{# Returns the system column with `role` among `columns`, or none. #}
{% macro find_system_column(columns, role) %}
    {% do return(hubsat.find_column(columns or [], hubsat.get_system_column_names()[role])) %}
{% endmacro %}


{# Returns `columns` without the system columns that hubsat adds in stages and loaders. #}
{% macro exclude_system_columns(columns) %}
    {% set system_columns = [] %}
    {% for role, name in hubsat.get_system_column_names().items() if role not in ['as_of', 'checksum', 'version_key'] %}
        {% do system_columns.append({'name': name}) %}
    {% endfor %}
    {% do return(hubsat.exclude_columns(columns, system_columns)) %}
{% endmacro %}


{# Returns {role: SQL name} for the system columns and for the internal columns of the generated SQL. An internal name is padded with
   underscores so that it collides with none of `user_columns`. #}
{% macro get_system_columns(user_columns=[], system_names=none) %}
    {% set dv, reserved_names = {}, user_columns | map(attribute='name') | list %}
    {% for role, name in (system_names or hubsat.get_system_column_names()).items() %}
        {% do dv.update({role: name if name == 'dv_' ~ role else reserved_names.append(name) or hubsat.quote_identifier(name)}) %}
    {% endfor %}
    {% set reserved_names = reserved_names | join('\n') | lower %}
    {% for role in [
        'origin', 'row_number', 'changed', 'was_deleted', 'is_implied', 'next_ts', 'match_ts', 'source', 'part', 'load_number',
        'is_key_delete', 'set_number', 'set_digest', 'member_text', 'previous_from', 'version_from', 'record_from', 'is_selected',
        'previous_origin', 'named', 'joined_load_ts', 'normalized', 'min_ts', 'live', 'ended', 'join', 'erased',
    ] %}
        {% set conflict_lengths = modules.re.findall('(?m)^dv_' ~ role ~ '(?![a-z]).*', reserved_names) | map('length') | list
            if 'dv_' ~ role in reserved_names %}
        {% do dv.update({role: ('dv_' ~ role).ljust(conflict_lengths | max + 1 if conflict_lengths else 0, '_')}) %}
    {% endfor %}
    {% do return(dv) %}
{% endmacro %}
