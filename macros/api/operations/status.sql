{# dbt run-operation hubsat.status: prints each table's kind, row count and last load. #}
{% macro status() %}
    {% do hubsat.validate_platform() %}
    {% do hubsat.validate_arguments('--args', {}, {}, kwargs) %}
    {% do print(hubsat.get_status_text()) %}
{% endmacro %}
