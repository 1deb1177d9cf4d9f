{# Returns the definition of each hash key of a stage: {key: [part, ...]}. A part has a `column` name, `case_sensitive` and `trim`. A prefix
   also has `qualifies`, the number of following parts that it applies to. With the var hubsat_hash_profile, each part has the `profile`,
   and `bare`, which is true for an AutomateDV key given as a scalar instead of a list. #}
{% macro parse_hash_key_definitions(keys) %}
    {% set key_definitions, profile = {}, hubsat.get_hash_profile() if keys %}
    {% for name, key in (keys or {}).items() %}
        {% set key = key if key is mapping else {'columns': key} %}
        {% do hubsat.validate_argument_item('the key ' ~ name, key,
            {'columns': 'names!', 'case_sensitive': 'boolean', 'trim': 'boolean', 'prefix': 'name'}) %}
        {% set normalization, parts = hubsat.get_normalization(dict({'case_sensitive': profile == 'datavault4dbt_1'}, **key)), [] %}
        {% do normalization.update(profile=profile, bare=profile == 'automate_dv' and key.columns is string) if profile %}
        {% for column in hubsat.convert_to_list(key.columns) %}
            {% do parts.extend(key_definitions.get(column | lower) or [dict(normalization, column=column)]) %}
        {% endfor %}
        {% if key.get('prefix') %}
            {% do parts.insert(0, dict(normalization, column=key.prefix, qualifies=parts | length)) %}
        {% endif %}
        {% do key_definitions.update({name | lower: parts}) %}
    {% endfor %}
    {% do return(key_definitions) %}
{% endmacro %}


{# Returns {lowercase name: parts} of the hash keys that are defined in `node` or upstream. A sequence key has the single part
   {'sequence': true}. #}
{% macro get_hash_key_definitions(node) %}
    {% set cache = hubsat.get_cache('hash key definitions') %}
    {% if node and node.unique_id not in cache %}
        {% set key_definitions, declared = {}, hubsat.get_declaration(node) %}
        {% for ancestor in hubsat.find_upstream_declarations(node) %}
            {% do key_definitions.update(hubsat.get_hash_key_definitions(ancestor)) %}
        {% endfor %}
        {% do key_definitions.update(hubsat.parse_hash_key_definitions(declared.get('keys'))) %}
        {% do key_definitions.update({declared.sequence | lower: [{'sequence': true}]} if declared.sequence else {}) %}
        {% for item in hubsat.convert_to_list(declared.get('tables')) if item %}
            {% for stored_name, local_name in (item.columns or {}).items() %}
                {% set parts = key_definitions.get(stored_name | lower) %}
                {% do key_definitions.update({local_name | lower: parts}) if hubsat.get_surrogate_type(parts) == 'sequence' %}
            {% endfor %}
        {% endfor %}
        {% do cache.update({node.unique_id: key_definitions}) %}
    {% endif %}
    {% do return(cache[node.unique_id] if node else {}) %}
{% endmacro %}


{% macro get_hash_key_definition(node, name) %}{% do return(hubsat.get_hash_key_definitions(node).get(name | lower)) %}{% endmacro %}


{# Returns the parts of the key `names`, which may mix hash keys of `node` and natural columns. #}
{% macro expand_key_parts(node, names, normalization) %}
    {% set parts = [] %}
    {% for name in hubsat.convert_to_list(names) %}
        {% set key_definition = hubsat.get_hash_key_definition(node, name) %}
        {% do parts.extend(key_definition if hubsat.get_surrogate_type(key_definition) == 'hash' else [dict(normalization, column=name)]) %}
    {% endfor %}
    {% do return(parts) %}
{% endmacro %}


{# Returns the type of key that `key_definition` defines: 'hash' or 'sequence', or none for a natural column. #}
{% macro get_surrogate_type(key_definition) %}
    {% if not key_definition %}
        {% do return(none) %}
    {% endif %}
    {% do return('sequence' if key_definition[0].sequence else 'hash') %}
{% endmacro %}


{# Returns the surrogate type of a loaded table's column, looked up by `name` or by the name that a source item maps it to. #}
{% macro get_column_surrogate_type(node, name) %}
    {% set names = [name] %}
    {% for item in hubsat.convert_to_list(hubsat.get_declaration(node).get('source')) if item %}
        {% do names.append((item.columns or {}).get(name, name)) %}
    {% endfor %}
    {% for name in names if hubsat.get_hash_key_definition(node, name) %}
        {% do return(hubsat.get_surrogate_type(hubsat.get_hash_key_definition(node, name))) %}
    {% endfor %}
    {% do return(none) %}
{% endmacro %}


{# Returns {lowercase key name: its parts, with their columns} for the hash keys that a loader can compute itself, for only the rows that
   it needs. `node` must be a view that consists only of the stage call and outputs the parts. #}
{% macro find_visible_key_parts(node, columns) %}
    {% set declared, key_parts = hubsat.get_declaration(node), {} %}
    {% if not columns or declared.kind != 'stage' or not hubsat.is_plain_view(node) %}
        {% do return({}) %}
    {% endif %}
    {% set key_names = hubsat.get_lowercase_names(declared.get('keys')) %}
    {% set replaced_names = key_names + hubsat.get_system_column_names().values() | map('lower') | list %}
    {% for name, key_definition in hubsat.get_hash_key_definitions(node).items() if name in key_names %}
        {% set parts = [] %}
        {% for part in key_definition %}
            {% set column = hubsat.find_column(columns, part.column) %}
            {% do parts.append(dict(part, column=column)) if column and column.name | lower not in replaced_names
                and column.kind not in ['timestamp', 'document', 'other'] and not (part.profile and column.kind in ['decimal', 'float']) %}
        {% endfor %}
        {% do key_parts.update({name: parts}) if parts | length == key_definition | length %}
    {% endfor %}
    {% do return(key_parts) %}
{% endmacro %}
