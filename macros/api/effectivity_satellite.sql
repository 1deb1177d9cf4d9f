{# Loads an effectivity satellite: when each relationship of a link opened and closed, by the driving key `driver`. #}
{% macro effectivity_satellite(
    source=none, link=none, key=none, driver=none, extra=[], where=none, max_deleted=none, virtual=false
) %}
    {{- hubsat.load_table('effectivity_satellite', {
        'source': source, 'link': link, 'key': key, 'driver': driver, 'extra': extra, 'where': where,
        'max_deleted': max_deleted, 'virtual': virtual,
    }, {'link': 'relation!', 'driver': 'names!', 'max_deleted': 'fraction'}, kwargs) -}}
{% endmacro %}
