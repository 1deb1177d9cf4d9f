{# Returns a satellite's history: one row for each period in which a key had one payload, or a relationship was open. #}
{% macro history(model=none, link=none, zero_records=false, scd1=[]) %}
    {%- do hubsat.validate_platform() -%}
    {%- if execute -%}
        {%- do hubsat.validate_arguments('history()', {'model': model, 'link': link, 'zero_records': zero_records, 'scd1': scd1},
            {'model': 'relation!', 'link': 'relation', 'zero_records': 'boolean', 'scd1': 'names'}, kwargs) -%}
        {%- set table = hubsat.resolve_history_satellite('history()', model, link) -%}
        {{ hubsat.get_history_sql(table, hubsat.resolve_zero_records(table, zero_records), hubsat.resolve_scd1_columns(table, scd1)) }}
    {%- endif -%}
{% endmacro %}
