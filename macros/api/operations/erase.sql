{# dbt run-operation hubsat.erase --args '{hub: name, key: value}': deletes a business key's data and excludes it from later loads. #}
{% macro erase(hub=none, key=none, keep=[], include={}, apply=false, reapply=false) %}
    {% do hubsat.validate_platform() %}
    {% do hubsat.validate_arguments('--args',
        {'hub': hub, 'key': key, 'keep': keep, 'include': include, 'reapply': reapply, 'apply': apply},
        {'hub': 'name!', 'key': 'values' if reapply else 'values!', 'keep': 'models', 'include': 'dict', 'reapply': 'boolean',
        'apply': 'boolean'}, kwargs) %}
    {% set node = hubsat.get_loader_node(hub) %}
    {% if hubsat.get_declaration(node).kind != 'hub' %}
        {% do hubsat.raise_error('wrong_model_type', hub ~ ' is not a hub. Set hub to the hub of the business key.') %}
    {% elif reapply and key is not none %}
        {% do hubsat.raise_error('conflicting_arguments', 'reapply acts on all erased keys, and takes no key. Remove one of the two.') %}
    {% endif %}
    {% set decisions = hubsat.resolve_decisions(node, keep, include) %}
    {% do hubsat.reapply_erasures(node, decisions, apply) if reapply else hubsat.erase_key(node, key, decisions, apply) %}
    {% do hubsat.end_operation(apply) %}
{% endmacro %}
