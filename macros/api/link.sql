{# Loads a link: one row for each combination of hub keys and child keys, from its first occurrence. #}
{% macro link(source=none, key=none, hubs=none, child_key=[], extra=[], where=none, sequence=none, virtual=false) %}
    {{- hubsat.load_table('link', {
        'source': source, 'key': key, 'hubs': hubs, 'child_key': child_key, 'extra': extra, 'where': where,
        'sequence': sequence, 'virtual': virtual,
    }, {'key': 'key' if sequence else 'key!', 'hubs': 'names!', 'child_key': 'key' if sequence else 'names',
    'sequence': 'name'}, kwargs) -}}
{% endmacro %}
