{# Loads a status satellite: I when a key is inserted, U when its payload changes and D when it is deleted. #}
{% macro status_satellite(source=none, key=none, payload=[], extra=[], where=none, max_deleted=none, virtual=false) %}
    {{- hubsat.load_table('status_satellite', {
        'source': source, 'key': key, 'payload': payload, 'extra': extra, 'where': where, 'max_deleted': max_deleted,
        'virtual': virtual,
    }, {'payload': 'names', 'max_deleted': 'fraction'}, kwargs) -}}
{% endmacro %}
