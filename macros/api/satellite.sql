{# Loads a satellite: one row for each change of a key's payload. #}
{% macro satellite(
    source=none, key=none, payload=none, link=none, driver=none, end_dates=false, zero_records=false, extra=[],
    where=none, max_deleted=none, virtual=false
) %}
    {{- hubsat.load_table('satellite', {
        'source': source, 'key': key, 'payload': payload, 'link': link, 'driver': driver, 'end_dates': end_dates,
        'zero_records': zero_records, 'extra': extra, 'where': where, 'max_deleted': max_deleted, 'virtual': virtual,
    }, {'payload': 'names' if hubsat.is_multi_source(source) else 'names!', 'link': 'relation', 'driver': 'names',
    'end_dates': 'boolean', 'zero_records': 'boolean', 'max_deleted': 'fraction'}, kwargs) -}}
{% endmacro %}
