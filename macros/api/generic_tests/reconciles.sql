{# Returns the rows that a load would insert if it rescanned the whole stage. #}
{% test reconciles(model, stages=[]) %}
    {%- do hubsat.validate_platform() -%}
    {%- if execute -%}
        {{ hubsat.get_unloaded_rows_sql(stages, kwargs) }}
    {%- endif -%}
{% endtest %}
