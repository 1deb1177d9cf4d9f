{# Loads a hub: one row for each business key, from its first occurrence. #}
{% macro hub(source=none, key=none, business_key=none, extra=[], where=none, sequence=none, virtual=false) %}
    {{- hubsat.load_table('hub', {
        'source': source, 'key': key, 'business_key': business_key, 'extra': extra, 'where': where, 'sequence': sequence,
        'virtual': virtual,
    }, {'key': 'key' if sequence else 'key!', 'business_key': 'key!' if sequence else 'names', 'sequence': 'name'}, kwargs) -}}
{% endmacro %}
