{# Returns a dimension: one row for each period in which a key's values were unchanged in all of its satellites, and an unknown member. #}
{% macro dimension(hub=none, satellites=none, scd1=[], backdate=false) %}
    {%- do hubsat.validate_platform() -%}
    {%- if execute -%}
        {%- do hubsat.validate_arguments('dimension()', {'hub': hub, 'satellites': satellites, 'scd1': scd1, 'backdate': backdate},
            {'hub': 'relation!', 'satellites': 'satellites!', 'scd1': 'names', 'backdate': 'boolean'}, kwargs) -%}
        {{ hubsat.get_dimension_sql(hubsat.resolve_dimension(hub, satellites, scd1, backdate)) }}
    {%- endif -%}
{% endmacro %}
