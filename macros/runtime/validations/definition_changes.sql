{# Returns the settings that a table's stored rows depend on, and a digest of all others that determine what a batch loads.
   resolve/stored_declaration.sql maps the keys to their stored names. #}
{% macro get_table_definition(table) %}
    {% set key_definitions, hash_settings = {}, {'algorithm': table.hash.algorithm, 'type': table.hash.type} %}
    {% for column in (table.columns if table.kind == 'psa' else table.key + table.hubs) if column.key_definitions %}
        {% do key_definitions.update({column.name | lower: fromjson(tojson(column.key_definitions) | lower)}) %}
    {% endfor %}
    {% do return({
        'format': 1,
        'kind': table.kind,
        'key': ([table.sequence] if table.sequence else []) | map(attribute='name') | map('lower') | list
        + (table.passthrough_columns or table.key) | map(attribute='name') | map('lower') | list,
        'key_normalization': ('case-sensitive' if table.normalization.case_sensitive else 'upper-cased')
        ~ (' and trimmed' if table.normalization.trim else ''),
        'hash': hash_settings,
        'key_definitions': key_definitions,
        'driver': table.driver | map(attribute='link_column.name') | map('lower') | sort,
        'source_type': hubsat.get_stored_source_type_name(table) if table.partition_key else none,
        'digest': hubsat.get_declaration_digest(table, hash_settings),
    }) %}
{% endmacro %}


{# Raises an error for a change of definition that would make new rows incompatible with the stored rows. #}
{% macro validate_definition_changes(stored_definition, current_definition) %}
    {% if stored_definition['format'] > current_definition['format'] %}
        {% do hubsat.raise_error('unsupported_metadata_version', 'A later release of hubsat loaded this table. Upgrade the package.') %}
    {% endif %}
    {% for name in ['kind', 'key', 'key_normalization', 'driver', 'source_type'] if stored_definition[name] != current_definition[name] %}
        {% set message %}
            The {{ name | replace('_', ' ') }} changed from {{ hubsat.convert_to_list(stored_definition[name]) | join(', ') or 'none' }} to
            {{- ' ' ~ (hubsat.convert_to_list(current_definition[name]) | join(', ') or 'none') }}, so the stored rows would be misread.
            Revert the change, {{ hubsat.get_full_refresh_hint() }}
        {% endset %}
        {% do hubsat.raise_error('table_definition_changed', message) %}
    {% endfor %}

    {% for key in current_definition.key_definitions if current_definition.kind == 'psa' and key not in stored_definition.key_definitions %}
        {% set message %}
            The hash key {{ key }} is new, so the stored rows of the PSA would lack it. Define it in a stage over the PSA.
        {% endset %}
        {% do hubsat.raise_error('psa_hash_key_added', message) %}
    {% endfor %}
    {% set changed = ['the vars hubsat_hash_algorithm and hubsat_hash_type'] if stored_definition.hash != current_definition.hash
        else hubsat.find_changed_key_definitions(stored_definition, current_definition).values() | list %}
    {% if changed %}
        {% set message %}
            The stored hash keys were computed with another definition, so new keys would not match them: see {{ changed[0] }}.
            Migrate the vault to the new keys with dbt run-operation hubsat.rehash,
            revert the change (the columns argument of the stage can give a renamed column its old name),
            {{ hubsat.get_full_refresh_hint() }}
        {% endset %}
        {% do hubsat.raise_error('key_definition_changed', message) %}
    {% endif %}
{% endmacro %}


{# Returns a dict from each hash key whose definition changed to the key or var that changed it. #}
{% macro find_changed_key_definitions(stored_definition, current_definition) %}
    {% set changed = {} %}
    {% for key, key_definitions in current_definition.key_definitions.items() if key in stored_definition.key_definitions %}
        {% set stored_key_definitions = stored_definition.key_definitions[key] %}
        {% for source, key_definition in key_definitions.items() if stored_key_definitions.get(source, key_definition) != key_definition
            or not key_definitions.values() | select('in', stored_key_definitions.values() | list) | list %}
            {% do changed.setdefault(key, 'the key ' ~ source
                if key_definition[0].profile == (stored_key_definitions.values() | first)[0].profile
                else 'the var hubsat_hash_profile') %}
        {% endfor %}
    {% endfor %}
    {% do return(changed) %}
{% endmacro %}


{% macro get_full_refresh_hint() %}
    {% do return("load a model with a different name, or rebuild this one with --full-refresh --vars '{hubsat_allow_full_refresh: ["
        ~ model.name ~ "]}'.") %}
{% endmacro %}
