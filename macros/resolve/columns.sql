{# Adds the columns of `table`, by role. A column that several arguments name gets only its first role. #}
{% macro add_table_columns(table, declared) %}
    {% set columns_by_name, system_names = {}, table.system_names %}
    {% set psa_key_name, reserved_names = system_names.key_hash if table.kind == 'psa', system_names.values() | list %}
    {% for source in table.sources %}
        {% do source.update(by_name=hubsat.index_by_name(source.columns), key_definitions=hubsat.get_hash_key_definitions(source.node)) %}
    {% endfor %}
    {% do table.update(stored_by_name=hubsat.index_by_name(table.stored_columns)) %}
    {% set driving_key_names = hubsat.get_lowercase_names(declared.get('driver')) %}
    {% for role in ['key', 'passthrough_columns', 'business_key', 'hubs', 'child_key', 'payload', 'extra', 'times'] %}
        {% do table.update({role: []}) %}
        {% for name in (hubsat.get_names(declared[role]) if declared[role] else [])
            if (role == 'key' or name | lower not in driving_key_names)
            and (name == psa_key_name or (name not in reserved_names and name | lower not in reserved_names)
            or not hubsat.is_system_column(table.kind, name, role)) %}
            {% set column = hubsat.resolve_table_column(table.sources, table, name, role) %}
            {% do column.update(surrogate='hash', natural=false) if name == psa_key_name %}
            {% if column.name not in columns_by_name %}
                {% do table[role].append(columns_by_name.setdefault(column.name, column)) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {% do table.update(dv=hubsat.get_system_columns(columns_by_name.values(), system_names), columns=columns_by_name.values() | list) %}
{% endmacro %}


{# Returns the table column that `argument` refers to as `name`, and records its source column in the `reads` of each source. #}
{% macro resolve_table_column(sources, table, name, argument) %}
    {% set source_columns, key_definitions = [], {} %}
    {% for source in sources %}
        {% set name_in_source = source.renames.get(name | lower, name) %}
        {% set column = source.by_name.get(name_in_source)
            or hubsat.resolve_column(source.columns, name_in_source, argument, source.name, source.node) %}
        {% do source_columns.append(column) %}
        {% set key_definition = source.key_definitions.get(column.name | lower) %}
        {% do key_definitions.update({source.name ~ '.' ~ column.name | lower: key_definition} if key_definition else {}) %}
    {% endfor %}
    {% set named_column = hubsat.make_generated_column(name) if name | lower in sources[0].renames else source_columns[0] %}
    {% set stored_column = table.stored_by_name.get(named_column.name) or hubsat.find_column(table.stored_columns, named_column.name)
        if table and table.stored_columns else none %}
    {# A change of type makes a hash key a different key, for which the load raises its own error. #}
    {% set relation_columns = zip(sources | map(attribute='rows'), source_columns) | list
        + ([(table.target, stored_column)] if stored_column and not key_definitions and name != table.system_names.key_hash
        else []) %}
    {% set relation_columns = hubsat.exclude_converted_text(relation_columns, stored_column)
        if stored_column and stored_column.kind != 'text' and not key_definitions and 'text' in source_columns | map(attribute='kind')
        else relation_columns %}
    {% set types = relation_columns | map(attribute='1.type') | list %}
    {% set type = hubsat.get_common_type(types)
        or hubsat.resolve_column_type(name, relation_columns, table.type_conflicts if stored_column and table.loading else none)
        if none not in types else none %}
    {# Document types have no equality operator, so a key stores them as text. #}
    {% set kind = hubsat.get_type_kinds([type])[0] if type else none %}
    {% set type, kind = (hubsat.get_text_type(), 'text') if kind == 'document' and argument not in ['payload', 'extra'] else (type, kind) %}
    {% set column_name = (stored_column or named_column).name %}
    {% set column = {
        'name': column_name, 'sql': stored_column.sql if stored_column else hubsat.quote_identifier(column_name), 'type': type,
        'kind': kind, 'key_definitions': key_definitions, 'natural': type is string and not key_definitions,
        'surrogate': hubsat.get_surrogate_type(key_definitions.values() | first) if key_definitions else none,
    } %}
    {% for source in sources %}
        {% do source.reads.update({column.name: source_columns[loop.index0]}) %}
    {% endfor %}
    {% do return(column) %}
{% endmacro %}


{% macro raise_incompatible_types_error(name, types) %}
    {% set message %}
        The column '{{ name }}' occurs as {{ types | map('lower') | unique | join(' and as ') }}, and no type holds both without loss.
        {%- if name == hubsat.get_system_column_names().order %}
        If the meaning of order_by has changed, drop that column from the table and from its __repeats table.
        {%- else %}
        Cast it in the columns argument of the stage, or give the column with the new type a new name.
        {%- endif %}
    {% endset %}
    {% do hubsat.raise_error('incompatible_types', message) %}
{% endmacro %}


{# Returns the type that holds every value of the column losslessly, or raises an error. `relation_columns` are (relation, column) pairs. If
   their types have no common type, the values decide: a seed types a column of NULLs, or of whole numbers, as integer. If `conflicts` is a
   list, the error's arguments are appended to it instead. #}
{% macro resolve_column_type(name, relation_columns, conflicts=none) %}
    {% set types = relation_columns | map(attribute='1.type') | list %}
    {% set common_type = hubsat.get_common_type(types) %}
    {% if common_type %}
        {% do return(common_type) %}
    {% endif %}
    {% for relation, column in relation_columns | reverse %}
        {% set type = hubsat.get_primitive('get_types')().float[0] if column.kind == 'float' else hubsat.get_common_type([column.type]) %}
        {% set loss_flags = [] %}
        {% for rows, other_column in relation_columns if hubsat.get_common_type([other_column.type, type]) != type %}
            {% set cast_column = dict(hubsat.make_column(name, type), sql=hubsat.cast_to_stored_type(other_column, type)) %}
            {% set loss_condition = hubsat.get_canonical_text(other_column) ~ ' <> ' ~ hubsat.get_canonical_text(cast_column)
                if column.kind == 'float' and other_column.kind in ['integer', 'decimal', 'float'] else other_column.sql ~ ' is not null' %}
            {% do loss_flags.append(not rows or hubsat.fetch_rows('select 1 from ' ~ rows ~ ' where ' ~ loss_condition ~ ' limit 1',
                in_transaction=false) | length > 0) %}
        {% endfor %}
        {% if true not in loss_flags %}
            {% do return(type) %}
        {% endif %}
    {% endfor %}
    {% do hubsat.raise_incompatible_types_error(name, types) if conflicts is none else conflicts.append((name, types)) %}
    {% do return(types[0]) %}
{% endmacro %}
