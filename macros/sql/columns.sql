{# Returns a column: a dict of its exact `name`, its `sql`, its `type` and the type's `kind`. The last two are none where dbt cannot
   introspect: in an ephemeral model or a unit test. #}
{% macro make_column(name, type=none) %}
    {% do return({'name': name, 'sql': hubsat.quote_identifier(name), 'type': type,
        'kind': hubsat.get_type_kind(type) if type else none}) %}
{% endmacro %}


{# Returns a column that hubsat generates, with `name` in the case that the engine gives an unquoted identifier. #}
{% macro make_generated_column(name, type=none) %}
    {% set max_length = hubsat.get_capabilities()['max_identifier_length'] %}
    {% if hubsat.get_byte_count(name) > max_length %}
        {% set message %}
            The column name '{{ name }}' is longer than {{ max_length }} bytes, so {{ adapter.type() }} would
            truncate it. Use a shorter name.
        {% endset %}
        {% do hubsat.raise_error('identifier_too_long', message) %}
    {% endif %}
    {% do return(hubsat.make_column(hubsat.get_primitive('fold_identifier')(name), type)) %}
{% endmacro %}


{% macro exclude_columns(columns, excluded_columns) %}
    {% set excluded_names, remaining_columns = excluded_columns | map(attribute='name') | map('lower') | list, [] %}
    {% for column in columns if column.name | lower not in excluded_names %}
        {% do remaining_columns.append(column) %}
    {% endfor %}
    {% do return(remaining_columns) %}
{% endmacro %}


{# Returns the column named exactly `name`, else one whose name differs only in case or surrounding spaces, else none. #}
{% macro find_column(columns, name) %}
    {% set names = columns | map(attribute='name') | list %}
    {% set search_name = name if name in names else name | lower %}
    {% set names = names if search_name in names else names | map('lower') | map('trim') | list %}
    {% do return(columns[names.index(search_name)] if search_name in names else none) %}
{% endmacro %}


{# Returns the column for each of `names`, or an empty list if any is missing. #}
{% macro find_columns(columns, names) %}
    {% set matched_columns = [] %}
    {% for name in names %}
        {% do matched_columns.append(hubsat.find_column(columns, name)) %}
    {% endfor %}
    {% do return([] if none in matched_columns else matched_columns) %}
{% endmacro %}


{# Returns {exact name: column}, for tables so wide that a linear search for each column would be slow. #}
{% macro index_by_name(columns) %}{% do return(dict(zip(columns | map(attribute='name'), columns)) if columns else {}) %}{% endmacro %}


{# Returns the columns that are zero in a row that belongs to no timeline. If the driving key has hub keys, its child keys are ignored. #}
{% macro get_zero_key_columns(table) %}
    {% do return(table.driver | rejectattr('normalization', 'defined') | list or table.driver or table.key) %}
{% endmacro %}
