{# Returns a PSA's columns by role. Its declared key is in `passthrough_columns`, since the partition key is dv_key_hash. #}
{% macro get_psa_column_roles(declared, columns) %}
    {% set remaining_columns, roles = hubsat.exclude_system_columns(columns), {} %}
    {% set times = [declared.load_ts, declared.valid_from, declared.valid_to, declared.snapshot, declared.deleted_at] %}
    {% for role, names in {
        'passthrough_columns': hubsat.convert_to_list(declared.key),
        'times': times | select('string') | list + hubsat.convert_to_list(declared.order_by),
        'extra': hubsat.convert_to_list(declared.extra),
    }.items() %}
        {% do roles.update({role: []}) %}
        {% for name in names if hubsat.find_column(remaining_columns, name) %}
            {% do roles[role].append(remaining_columns.pop(remaining_columns.index(hubsat.find_column(remaining_columns, name)))) %}
        {% endfor %}
    {% endfor %}
    {% do return(dict(roles, payload=remaining_columns)) %}
{% endmacro %}


{# Returns the names of a PSA's columns by role, as the arguments of a satellite. #}
{% macro get_psa_arguments(declared, columns) %}
    {% set names = {'key': [hubsat.get_system_column_names().key_hash]} %}
    {% for role, role_columns in hubsat.get_psa_column_roles(declared, columns).items() %}
        {% do names.update({role: role_columns | map(attribute='name') | list}) %}
    {% endfor %}
    {% do return(names) %}
{% endmacro %}
