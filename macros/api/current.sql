{# Returns a satellite's rows as of the time at which the query runs. #}
{% macro current(model=none, link=none) %}
    {%- do hubsat.validate_platform() -%}
    {%- if execute -%}
        {%- do hubsat.validate_arguments('current()', {'model': model, 'link': link},
            {'model': 'relation!', 'link': 'relation'}, kwargs) -%}
        {%- set table = hubsat.resolve_history_satellite('current()', model, link) -%}
        {{ hubsat.get_history_sql(table, table.zero_records, at=hubsat.get_current_timestamp()) }}
    {%- endif -%}
{% endmacro %}
