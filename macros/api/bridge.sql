{# Loads a bridge: for each date, every path from a hub along a chain of links that was open on that date. #}
{% macro bridge(hub=none, path=none, as_of=none) %}
    {%- do hubsat.validate_platform() -%}
    {%- do hubsat.configure_as_of_table('bridge') -%}
    {%- if execute -%}
        {%- do hubsat.validate_arguments('bridge()', {'hub': hub, 'path': path, 'as_of': as_of},
            {'hub': 'relation!', 'path': 'path!', 'as_of': 'relation!'}, kwargs) -%}
        {{ hubsat.load_as_of_table(hubsat.resolve_bridge(hub, path), as_of, hubsat.build_bridge_query) }}
    {%- endif -%}
{% endmacro %}
