{# dbt run-operation hubsat.undo_load --args '{load_id: id}': reverts the newest loads in all tables of the vault. #}
{% macro undo_load(load_id=none, apply=false) %}
    {% do hubsat.validate_platform() %}
    {% set ids = hubsat.convert_to_list(load_id) | map('string') | list if load_id is integer or load_id is string or load_id is sequence
        else load_id %}
    {% do hubsat.validate_arguments('--args', {'load_id': ids, 'apply': apply}, {'load_id': 'ids', 'apply': 'boolean'}, kwargs) %}
    {% do hubsat.end_operation(apply) if hubsat.undo_loads(ids or [], apply) %}
{% endmacro %}
