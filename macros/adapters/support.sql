{# Rejects a dbt release, an adapter or a profile on which hubsat cannot load correctly. Every public macro calls this first.
   dbt v2 evaluates some Jinja differently and has no `model` in an operation, so its branch calls no other macro. #}
{% macro validate_platform() %}
    {% if execute and dbt_version.split('.')[0] | int >= 2 %}
        {% do exceptions.raise_compiler_error('hubsat [unsupported_dbt_version]: cannot run on dbt ' ~ dbt_version
            ~ ', which does not keep a load in one transaction and can lose tables. Use dbt-core 1.11.2 or a later 1.x release.') %}
    {% elif execute %}
        {# dbt falls back to the macros of the adapter that this one extends, as from Redshift to Postgres. #}
        {% set dialect_name = hubsat.get_primitive('get_types').get_name().rpartition('__')[0] %}
        {% if dialect_name != adapter.type() %}
            {% do hubsat.raise_unsupported_adapter_error(dialect_name) %}
        {% elif target.get('disable_transactions') %}
            {% do hubsat.raise_transactions_disabled_error() %}
        {% endif %}
    {% endif %}
{% endmacro %}


{% macro raise_unsupported_adapter_error(dialect_name) %}
    {% set message %}
        Cannot run on the adapter {{ adapter.type() }}, which has no macro {{ adapter.type() }}__get_types
        {{- ' and only inherits the dialect of ' ~ dialect_name if dialect_name != 'default' }}.
        hubsat has dialects for DuckDB, Postgres, Spark and Trino. To add one, see "Adding a dialect" in docs/engines.md.
    {% endset %}
    {% do hubsat.raise_error('unsupported_adapter', message) %}
{% endmacro %}


{% macro raise_transactions_disabled_error() %}
    {% set message %}
        The target {{ target.name }} sets disable_transactions: true, so a failed load would leave rows without their load metadata.
        Remove disable_transactions from the profile.
    {% endset %}
    {% do hubsat.raise_error('transactions_disabled', message) %}
{% endmacro %}
