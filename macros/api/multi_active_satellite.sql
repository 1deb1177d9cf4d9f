{# Loads a multi-active satellite: a key's whole set of rows, each time that the set changes. #}
{% macro multi_active_satellite(
    source=none, key=none, payload=none, child_key=[], extra=[], where=none, max_deleted=none, virtual=false
) %}
    {{- hubsat.load_table('multi_active_satellite', {
        'source': source, 'key': key, 'payload': payload, 'child_key': child_key, 'extra': extra, 'where': where,
        'max_deleted': max_deleted, 'virtual': virtual,
    }, {'payload': 'names!', 'child_key': 'names', 'max_deleted': 'fraction'}, kwargs) -}}
{% endmacro %}
