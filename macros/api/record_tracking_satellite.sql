{# Loads a record-tracking satellite: every timestamp at which a key was observed. #}
{% macro record_tracking_satellite(source=none, key=none, extra=[], where=none) %}
    {{- hubsat.load_table('record_tracking_satellite', {
        'source': source, 'key': key, 'extra': extra, 'where': where,
    }, {}, kwargs) -}}
{% endmacro %}
