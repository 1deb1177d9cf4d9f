{# Returns the type that stores values of all `types` without loss, or none. #}
{% macro get_common_type(types) %}
    {% set storage_types, cache = {}, hubsat.get_cache('storage types') %}
    {% for type in types %}
        {% if type not in cache %}
            {% set kind = hubsat.get_type_kind(type) %}
            {% do cache.update({type: {hubsat.get_primitive('get_storage_type')(type, kind): kind}}) %}
        {% endif %}
        {% do storage_types.update(cache[type]) %}
    {% endfor %}
    {% do return(storage_types | first if storage_types | length == 1 else hubsat.get_widest_type(storage_types)) %}
{% endmacro %}


{# Returns the common type of several `storage_types`, given as {type: kind}, or none. #}
{% macro get_widest_type(storage_types) %}
    {% set kinds = storage_types.values() | list %}
    {% if not kinds | reject('in', ['integer', 'decimal']) | list %}
        {% do return(hubsat.get_primitive('get_wider_numeric_type')(storage_types | list)) %}
    {% endif %}
    {% for widest_kind, narrower_kinds
        in {'text': ['integer', 'decimal', 'uuid', 'boolean', 'date', 'document'], 'timestamp': ['date']}.items()
        if kinds.count(widest_kind) == 1 and not kinds | reject('in', narrower_kinds + [widest_kind]) | list %}
        {% do return((storage_types | list)[kinds.index(widest_kind)]) %}
    {% endfor %}
    {% do return(none) %}
{% endmacro %}


{# Returns the kind of `type`: text, integer, decimal, float, date, timestamp, timestamptz, binary, ... or other. A document has no
   equality operator, and is compared as text. #}
{% macro get_type_kind(type) %}
    {% do return(hubsat.get_type_kinds([type])[0]) %}
{% endmacro %}


{% macro get_type_kinds(types) %}
    {% set kinds, cache = [], hubsat.get_cache('kinds') %}
    {% if not cache %}
        {% set kind_by_name = {} %}
        {% for kind, names in hubsat.get_primitive('get_types')().items() %}
            {% do kind_by_name.update(dict.fromkeys(names, kind)) %}
        {% endfor %}
        {% do cache.update(kind_by_name) %}
    {% endif %}
    {% for type in types %}
        {% do kinds.append(cache.get(modules.re.sub('\\(.*\\)|<.*>| collate .*', '', type | lower), 'other')) %}
    {% endfor %}
    {% do return(kinds) %}
{% endmacro %}


{# Returns the type of an array's elements, or none. #}
{% macro get_element_type(type) %}
    {% set match = modules.re.match('(.*)\\[\\d*]$|array[(<](.*)[)>]$', type or '') %}
    {% do return(match.group(1) or match.group(2) if match else none) %}
{% endmacro %}


{% macro get_text_type() %}{% do return(hubsat.get_capabilities()['text']) %}{% endmacro %}


{# Returns the timestamp type without a time zone, as the catalog names it. #}
{% macro get_timestamp_type() %}{% do return(hubsat.get_primitive('get_types')().timestamp[0]) %}{% endmacro %}
