{# An erased key is stored as a digest, with the definition by which that was computed. So it can be recognized under any later definition
   that still has its parts. A definition has an `algorithm`, and in `recipes` the key parts for each source of the hub. Its role is
   'hash_key' or 'business_key'. The digest of a business key is an MD5, regardless of the hash vars. A definition that was read from the
   hub's table also has `types`: the type of each part that the hub stores, by part name. #}

{# Returns the definitions that the hub's models declare, by role. #}
{% macro get_key_definitions(hub) %}
    {% set cache = hubsat.get_cache('key definitions') %}
    {% do return(cache.get(hub.unique_id) or cache.setdefault(hub.unique_id, hubsat.resolve_key_definitions(hub))) %}
{% endmacro %}


{% macro resolve_key_definitions(hub) %}
    {% set declared, hash_parts, business_parts = hubsat.get_declaration(hub), {}, {} %}
    {% set business_names = hubsat.get_business_key_names(hub)[0] %}
    {% for input in hubsat.get_table_inputs(hub) or hubsat.get_source_items(hub) %}
        {% set staged_name = hubsat.rename_columns(hubsat.get_identifying_names(hub), input.renames)[0] %}
        {% set source_name = (input.node.name ~ '.' ~ staged_name) | lower %}
        {% set key_parts = hubsat.trace_column(input.node, staged_name).parts or hubsat.get_hash_key_definition(input.node, staged_name) %}
        {% do hash_parts.update({source_name: hubsat.serialize_key_parts(key_parts)}) if hubsat.has_hash_key(hub) and key_parts %}
        {% set parts = [] %}
        {% for name, staged_column_name in zip(business_names, hubsat.rename_columns(business_names, input.renames)) %}
            {% set expression = hubsat.trace_column(input.node, staged_column_name).expression %}
            {% do parts.append(dict(hubsat.get_key_normalization(hub), column=name, expression=expression)) %}
        {% endfor %}
        {% do business_parts.update({source_name: hubsat.serialize_key_parts(parts)}) %}
    {% endfor %}
    {% set definitions = {'business_key': {'algorithm': 'md5', 'recipes': business_parts}} %}
    {% do definitions.update(hash_key={'algorithm': hubsat.get_model_hash_settings().algorithm, 'recipes': hash_parts}) if hash_parts %}
    {% do return(definitions) %}
{% endmacro %}


{# Returns key parts as an __erased table stores them. These JSON keys are part of the stored format. #}
{% macro serialize_key_parts(parts) %}
    {% set serialized = [] %}
    {% for part in parts %}
        {% do serialized.append({
            'column': part.column | lower, 'expression': part.expression or none, 'case_sensitive': part.case_sensitive, 'trim': part.trim,
            'qualifies': part.qualifies or none, 'profile': part.profile or none, 'bare': part.bare == true,
        }) %}
    {% endfor %}
    {% do return(serialized) %}
{% endmacro %}


{# Returns the definitions under which the hub's rows at `relation` were loaded. Its __loads table has no derived columns, so those are
   taken from the models. #}
{% macro fetch_stored_key_definitions(hub, relation) %}
    {% set definitions, loads = hubsat.get_key_definitions(hub), hubsat.get_metadata_relation(relation, 'loads') %}
    {% set rows = hubsat.fetch_rows('select declaration from ' ~ loads ~ ' order by load_number desc limit 1', in_transaction=false)
        if hubsat.is_existing_relation(loads) else [] %}
    {% if not rows %}
        {% do return(definitions) %}
    {% endif %}
    {% set declaration, hash_parts = hubsat.deserialize_declaration(rows[0][0]), {} %}
    {% set current_by_source = definitions.get('hash_key', {}).get('recipes', {}) %}
    {% for source_name, key_parts in declaration.key_definitions.get(declaration.key[0], {}).items() %}
        {% set current_parts, parts = current_by_source.get(source_name, []), [] %}
        {% for part in key_parts %}
            {% do parts.append(dict(part, expression=current_parts | selectattr('column', 'eq', part.column)
                | map(attribute='expression') | first)) %}
        {% endfor %}
        {% do hash_parts.update({source_name: hubsat.serialize_key_parts(parts)}) %}
    {% endfor %}

    {% set normalization = hubsat.get_normalization((hash_parts.values() | first)[-1]) if hash_parts else {
        'case_sensitive': 'case-sensitive' in declaration.key_normalization, 'trim': 'trimmed' in declaration.key_normalization} %}
    {% set business_parts = {} %}
    {% for source_name, key_parts in definitions.business_key.recipes.items() %}
        {% for part in key_parts %}
            {% do business_parts.setdefault(source_name, []).append(dict(part, **normalization)) %}
        {% endfor %}
    {% endfor %}
    {% set types = hubsat.fetch_business_key_types(hub, relation) %}
    {% set stored_definitions = {'business_key': {'algorithm': 'md5', 'recipes': business_parts, 'types': types}} %}
    {% do stored_definitions.update(hash_key={'algorithm': declaration.hash.algorithm, 'recipes': hash_parts, 'types': types})
        if hash_parts %}
    {% do return(stored_definitions) %}
{% endmacro %}


{# Returns the stored type of each business key column, under its name in the hub and in each of its sources. #}
{% macro fetch_business_key_types(hub, relation) %}
    {% set name_lists, types = hubsat.get_business_key_names(hub), {} %}
    {% set columns = hubsat.fetch_columns(relation.render(), in_transaction=false) if hubsat.is_existing_relation(relation) else [] %}
    {% for names in name_lists %}
        {% for name, column in zip(names, hubsat.find_columns(columns, name_lists[0])) %}
            {% do types.setdefault(name, column.type | lower) %}
        {% endfor %}
    {% endfor %}
    {% do return(types) %}
{% endmacro %}


{# Returns whether two definitions give each key the same digest. Sources may have been added, removed or renamed. #}
{% macro is_same_definition(recorded, current) %}
    {% if not current or recorded.algorithm != current.algorithm %}
        {% do return(false) %}
    {% endif %}
    {% for source_name, parts in recorded.recipes.items() if current.recipes.get(source_name, parts) != parts %}
        {% do return(false) %}
    {% endfor %}
    {% do return(recorded.recipes.values() | select('in', current.recipes.values() | list) | list != []) %}
{% endmacro %}


{# Returns the part lists of the `recorded` definition, with each part's `column` taken from `columns`, which are the parts of the
   `current` definition in one source. Empty if `current` lacks a recorded part, or derives it differently. #}
{% macro map_recorded_definitions(recorded, current, columns) %}
    {% set mapped_lists = [] %}
    {% for source_name, recorded_parts in recorded.recipes.items() %}
        {% set identities, covering_lists = hubsat.get_part_identities(recorded_parts), [] %}
        {% for current_parts in ([current.recipes[source_name]] if source_name in current.recipes else current.recipes.values()) %}
            {% set current_identities, parts = hubsat.get_part_identities(current_parts), [] %}
            {% if not identities | reject('in', current_identities) | list %}
                {% do covering_lists.append(current_parts) %}
                {% for part, identity in zip(recorded_parts, identities) if current_parts | length == columns | length %}
                    {% do parts.append(dict(part, column=columns[current_identities.index(identity)],
                        recorded_type=recorded.get('types', {}).get(part.column))) %}
                {% endfor %}
                {% do mapped_lists.append(parts) if parts %}
            {% endif %}
        {% endfor %}
        {% if not covering_lists and source_name in current.recipes %}
            {% do return([]) %}
        {% endif %}
    {% endfor %}
    {% do return(mapped_lists) %}
{% endmacro %}


{% macro get_part_identities(parts) %}
    {% do return(zip(parts | map(attribute='column'), parts | map(attribute='expression')) | list) %}
{% endmacro %}


{# Returns mapped `parts` with each column converted to its recorded type, or none if no key text depends on that. Text, integers and
   uuids have the same key text in any type that they change to. #}
{% macro convert_to_recorded_types(parts, zone) %}
    {% set converted_parts = [] %}
    {% for part in parts %}
        {% set is_convertible = part.recorded_type and part.column.type
            and hubsat.get_type_kind(part.recorded_type) not in ['text', 'integer', 'uuid'] %}
        {% do converted_parts.append(dict(part, column=hubsat.get_hashed_column(part.column, part.recorded_type,
            {'part': part, 'zone': zone})) if is_convertible else part) %}
    {% endfor %}
    {% do return(converted_parts if converted_parts != parts else none) %}
{% endmacro %}
