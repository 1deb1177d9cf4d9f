{# Returns the open and close rows that the next load of an effectivity satellite would insert. #}
{% macro effectivity_stage(source=none, link=none, key=none, driver=none, satellite=none, extra=[], where=none, max_deleted=none) %}
    {%- do hubsat.validate_platform() -%}
    {%- if execute -%}
        {%- set arguments = {'source': source, 'link': link, 'key': key, 'driver': driver, 'satellite': satellite,
            'extra': extra, 'where': where, 'max_deleted': max_deleted} -%}
        {%- do hubsat.validate_loader_arguments('effectivity_stage', arguments,
            {'link': 'relation!', 'driver': 'names!', 'satellite': 'name', 'max_deleted': 'fraction'}, kwargs) -%}
        {{ hubsat.preview_load('effectivity_satellite', arguments, satellite) }}
    {%- endif -%}
{% endmacro %}
