{# dbt run-operation hubsat.scaffold --args '{source: crm.accounts, business_keys: [account_id]}': prints model files for a table. #}
{% macro scaffold(
    source=none, business_keys=none, load_ts=none, valid_from=none, valid_to=none, snapshot=none, order_by=none, deleted=none,
    deleted_at=none
) %}
    {% do hubsat.validate_platform() %}
    {% set stage_arguments = {'load_ts': load_ts, 'valid_from': valid_from, 'valid_to': valid_to, 'snapshot': snapshot,
        'order_by': order_by, 'deleted': deleted, 'deleted_at': deleted_at} %}
    {% set argument_types = dict(hubsat.get_stage_argument_types().items() | selectattr('0', 'in', stage_arguments), source='name!',
        business_keys='key!') %}
    {% do hubsat.validate_arguments('--args', dict(stage_arguments, source=source, business_keys=business_keys), argument_types, kwargs) %}
    {% do hubsat.validate_stage(dict(stage_arguments, timezone='UTC'), none) %}
    {% do print(hubsat.get_scaffold_text(source, business_keys, dict(stage_arguments.items() | selectattr('1')))) %}
{% endmacro %}
