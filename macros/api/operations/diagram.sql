{# dbt run-operation hubsat.diagram: prints the vault, or the tables in `around` and their neighbours, as a Mermaid flowchart. #}
{% macro diagram(around=none) %}
    {% do hubsat.validate_platform() %}
    {% do hubsat.validate_arguments('--args', {'around': around}, {'around': 'models'}, kwargs) %}
    {% do print(hubsat.get_diagram_text(hubsat.convert_to_list(around))) %}
{% endmacro %}
