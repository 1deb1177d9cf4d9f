{# Loads a point-in-time table: for each key and date, the active row of each satellite. #}
{% macro pit(hub=none, satellites=none, as_of=none) %}
    {%- do hubsat.validate_platform() -%}
    {%- do hubsat.configure_as_of_table('pit') -%}
    {%- if execute -%}
        {%- do hubsat.validate_arguments('pit()', {'hub': hub, 'satellites': satellites, 'as_of': as_of},
            {'hub': 'relation!', 'satellites': 'satellites!', 'as_of': 'relation!'}, kwargs) -%}
        {{ hubsat.load_as_of_table(hubsat.resolve_pit(hub, satellites), as_of, hubsat.build_pit_query) }}
    {%- endif -%}
{% endmacro %}
