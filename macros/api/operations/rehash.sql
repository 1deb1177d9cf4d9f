{# dbt run-operation hubsat.rehash: recomputes the vault's hash keys as its stages and vars now define them. #}
{% macro rehash(apply=false, keep=[], include={}) %}
    {% do hubsat.validate_platform() %}
    {% do hubsat.validate_arguments('--args', {'apply': apply, 'keep': keep, 'include': include},
        {'apply': 'boolean', 'keep': 'models', 'include': 'dict'}, kwargs) %}
    {% for name in hubsat.convert_to_list(keep) %}
        {% do hubsat.get_loader_node(name) %}
    {% endfor %}
    {% do hubsat.validate_transaction_support('Load the vault again, from its PSAs, into another schema.') %}
    {% do hubsat.end_operation(apply) if hubsat.rehash_vault(hubsat.resolve_key_owners(include), hubsat.convert_to_list(keep), apply) %}
{% endmacro %}
