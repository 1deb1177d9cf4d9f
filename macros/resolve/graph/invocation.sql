{# Returns how dbt is processing this model: parse, unit_test, load, or preview (compile, show, docs, --empty). #}
{% macro get_run_mode() %}
    {% if not execute %}
        {% do return('parse') %}
    {% elif model.resource_type == 'unit_test' %}
        {% do return('unit_test') %}
    {% endif %}
    {% do return('load' if flags.WHICH in ['run', 'build'] and not invocation_args_dict.get('empty') else 'preview') %}
{% endmacro %}


{% macro validate_not_unit_test(macro_name) %}
    {% if hubsat.get_run_mode() == 'unit_test' %}
        {% set message %}
            {{ macro_name }} reads the declarations of other models, which are unavailable in a unit test. Test a model that reads this one.
        {% endset %}
        {% do hubsat.raise_error('unit_test_unsupported', message) %}
    {% endif %}
{% endmacro %}


{% macro is_compile_only() %}{% do return(flags.WHICH not in ['run', 'build', 'show', 'test', 'run-operation']) %}{% endmacro %}


{% macro is_sample() %}{% do return(invocation_args_dict.get('sample') is not none) %}{% endmacro %}


{% macro get_run_start() %}
    {% do return(hubsat.get_timestamp_literal(run_started_at.strftime('%Y-%m-%d %H:%M:%S.%f')[:26])) %}
{% endmacro %}


{% macro get_load_id() %}
    {% do return(hubsat.get_string_literal(env_var('HUBSAT_LOAD_ID', '') or invocation_id)) %}
{% endmacro %}
