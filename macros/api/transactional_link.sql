{# Loads a transactional link: one row for each event, with an immutable payload. #}
{% macro transactional_link(source=none, key=none, hubs=none, payload=none, child_key=[], extra=[], where=none, virtual=false) %}
    {{- hubsat.load_table('transactional_link', {
        'source': source, 'key': key, 'hubs': hubs, 'payload': payload, 'child_key': child_key, 'extra': extra, 'where': where,
        'virtual': virtual,
    }, {'hubs': 'names!', 'payload': 'names!', 'child_key': 'names'}, kwargs) -}}
{% endmacro %}
