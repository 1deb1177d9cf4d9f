{# Returns the `algorithm` and `type` of this model's hashes, and the SQL for its `zero` key. #}
{% macro get_model_hash_settings() %}
    {# Vars are scoped by package, and a unit test may override them. #}
    {% set cache, scope = hubsat.get_cache('hashing'), model.package_name if model.resource_type == 'model' else model.unique_id %}
    {% do return(cache[scope] or cache.setdefault(scope, hubsat.add_zero_key(hubsat.resolve_hash_settings()))) %}
{% endmacro %}


{# Returns the hash `algorithm` and `type`. With a hash profile, the default type is the one that its package stores. uuid falls back to
   binary if the digest exceeds 16 bytes or the engine has no uuid type. #}
{% macro resolve_hash_settings() %}
    {% set default_type = {none: 'uuid', 'automate_dv': 'binary'}.get(hubsat.get_hash_profile(), 'hex') %}
    {% set algorithm = hubsat.get_choice_setting('hash_algorithm', ['md5', 'sha256']) %}
    {% set type = hubsat.get_choice_setting('hash_type', ['uuid', 'hex', 'binary'], default_type) %}
    {% do return({'algorithm': algorithm,
        'type': 'binary' if type == 'uuid' and (algorithm == 'sha256' or not hubsat.get_capabilities()['has_uuid']) else type}) %}
{% endmacro %}


{% macro add_zero_key(hash) %}
    {% set zeros = '0' * hubsat.get_hash_length(hash) %}
    {% if hash.type == 'uuid' %}
        {% set zero_key = "cast('00000000-0000-0000-0000-000000000000' as uuid)" %}
    {% elif hash.type == 'hex' %}
        {% set zero_key = "'" ~ zeros ~ "'" %}
    {% else %}
        {% set zero_key = hubsat.get_primitive('get_binary_literal')(zeros) %}
    {% endif %}
    {% do return(dict(hash, zero=zero_key)) %}
{% endmacro %}


{% macro get_digest(text, hash=none) %}
    {% set hash = hash or hubsat.get_model_hash_settings() %}
    {% do return(hubsat.get_primitive('get_digest')(text, hash.algorithm, hash.type)) %}
{% endmacro %}


{% macro get_hash_type(hash=none) %}
    {% do return(hubsat.get_primitive('get_types')()[(hash or hubsat.get_model_hash_settings()).type | replace('hex', 'text')][0]) %}
{% endmacro %}


{% macro get_hash_length(hash=none) %}
    {% do return(32 if (hash or hubsat.get_model_hash_settings()).algorithm == 'md5' else 64) %}
{% endmacro %}


{# Returns the hex digits of a hash of any type. #}
{% macro get_hash_hex(sql, type=none) %}
    {% set type = type or hubsat.get_hash_type() %}
    {% do return('lower(replace(' ~ hubsat.get_canonical_text({'sql': sql, 'type': type, 'kind': hubsat.get_type_kind(type)})
        ~ ", '-', ''))") %}
{% endmacro %}
