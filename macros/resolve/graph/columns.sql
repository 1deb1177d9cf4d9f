{# Raises an error if `column_count` user columns plus a reserve for system columns exceed the engine's limit. #}
{% macro validate_column_count(column_count) %}
    {% set max_column_count = hubsat.get_capabilities()['max_column_count'] %}
    {% if max_column_count and column_count > max_column_count - 30 %}
        {% set limit = max_column_count - 30 %}
        {% set message %}
            The model has {{ column_count }} columns, but the limit on {{ adapter.type() }} is {{ limit }}, excluding system columns.
            Exclude some columns, or split them over several models.
        {% endset %}
        {% do hubsat.raise_error('too_many_columns', message) %}
    {% endif %}
{% endmacro %}


{% macro fetch_columns(relation_sql, in_transaction=true) %}
    {% set rows, columns, cache = hubsat.fetch_rows(hubsat.get_primitive('get_describe_sql')(relation_sql), in_transaction), [],
        hubsat.get_cache('quoted names') %}
    {% for row, kind in zip(rows, hubsat.get_type_kinds(rows | map(attribute='1') | list)) %}
        {% set sql = cache.get(row[0]) or cache.setdefault(row[0], hubsat.quote_identifier(row[0])) %}
        {% do columns.append({'name': row[0], 'sql': sql, 'type': row[1], 'kind': kind}) %}
    {% endfor %}
    {% do return(columns) %}
{% endmacro %}


{# Returns the columns of a model's input, or none if it is ephemeral. An input is already built, so the result is cached for the
   invocation. `node` is required for a relation that the model does not ref. #}
{% macro fetch_input_columns(relation, node=none) %}
    {% if relation.is_cte %}
        {% do return(none) %}
    {% endif %}
    {% set cache, name = hubsat.get_cache('columns'), relation.render() %}
    {% if name not in cache %}
        {% set node = node or hubsat.find_relation_node(relation) %}
        {% if node and node.resource_type != 'source' and not (hubsat.is_existing_relation(relation) or hubsat.find_built_relation(node)) %}
            {# `dbt compile` on a project that has never run. #}
            {% do return(none) %}
        {% endif %}
        {% do cache.update({name: hubsat.fetch_columns(name, in_transaction=false)}) %}
    {% endif %}
    {% do return(cache[name]) %}
{% endmacro %}


{# Returns the column that `argument` refers to as `name`, or raises an error. `columns` are those of `node`, or none to skip validation. #}
{% macro resolve_column(columns, name, argument, relation_name, node=none) %}
    {% set column = hubsat.find_column(columns, name) if columns is not none %}
    {% if column %}
        {% do return(column) %}
    {% elif columns is not none and not hubsat.can_gain_column(node, name) %}
        {% set message %}
            Cannot use '{{ name }}' in {{ argument }}: {{ relation_name }} has no such column.
            {{ hubsat.get_name_suggestion(name, columns | map(attribute='name') | list) }}
        {% endset %}
        {% do hubsat.raise_error('unknown_column', message) %}
    {% endif %}
    {% do return(hubsat.make_generated_column(name)) %}
{% endmacro %}


{% macro resolve_columns(columns, names, argument, relation_name, node=none) %}
    {% set resolved_columns = [] %}
    {% for name in hubsat.convert_to_list(names) %}
        {% do resolved_columns.append(hubsat.resolve_column(columns, name, argument, relation_name, node)) %}
    {% endfor %}
    {% do return(resolved_columns) %}
{% endmacro %}


{# Returns whether the next build of `node` could add the column `name`. `dbt compile` may see an input as built before an edit. #}
{% macro can_gain_column(node, name) %}
    {% if not node or node.resource_type == 'source' or not hubsat.is_compile_only() %}
        {% do return(false) %}
    {% endif %}
    {% set declared = hubsat.get_declaration(node) %}
    {% if declared.get('kind') != 'stage' or hubsat.get_hash_key_definition(node, name) or name in (declared.columns or {})
        or name in hubsat.get_system_column_names().values() %}
        {% do return(true) %}
    {% endif %}
    {% set parent = hubsat.get_parent_nodes(node)[0] %}
    {% set parent_relation = hubsat.find_built_relation(parent) %}
    {% do return(not parent_relation or hubsat.find_column(hubsat.fetch_input_columns(parent_relation), name)
        or hubsat.can_gain_column(parent, name)) %}
{% endmacro %}


{# Returns whether `name` is a stage's system column that a table of this `kind` always stores. Raises an error for the other system column
   names of that kind, which are reserved. #}
{% macro is_system_column(kind, name, argument) %}
    {% set system_names = hubsat.get_system_column_names() %}
    {% set role = system_names.items() | selectattr('1', 'in', [name, name | lower]) | map('first') | first %}
    {% set kind_by_role = {'status': 'status_satellite', 'start_ts': 'effectivity_satellite', 'end_ts': 'effectivity_satellite',
        'as_of': 'pit', 'checksum': 'pit', 'version_key': 'dimension'} %}
    {% if role in ['valid_from', 'load_ts', 'record_source'] or (role in ['deleted', 'order'] and not hubsat.is_insert_once(kind)) %}
        {% do return(true) %}
    {% elif role and kind_by_role.get(role, kind) == kind %}
        {% set message %}
            The column name '{{ name }}' in {{ argument }} is reserved for a system column.
            Derive the column under another name in the stage.
        {% endset %}
        {% do hubsat.raise_error('reserved_column', message) %}
    {% endif %}
    {% do return(false) %}
{% endmacro %}
