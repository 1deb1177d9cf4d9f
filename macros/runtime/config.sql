{# Sets the model's config. The hooks are constants: dbt renders them as Jinja again, and partial parsing would cache a run's values. #}
{% macro configure_loader(virtual) %}
    {% if virtual %}
        {% do config(materialized='view', pre_hook='{{ hubsat.run_view_pre_hook() }}') %}
    {% else %}
        {% do config(
            materialized='incremental',
            incremental_strategy='append',
            on_schema_change='append_new_columns',
            full_refresh=none if hubsat.is_model_listed('allow_full_refresh') else false,
            pre_hook='{{ hubsat.run_load_pre_hook() }}',
            post_hook='{{ hubsat.run_load_post_hook() }}',
        ) %}
    {% endif %}
{% endmacro %}


{# Raises an error for a user's config that would overwrite stored rows. #}
{% macro validate_config(is_virtual) %}
    {% set is_invalid = {
        'materialized': config.get('materialized') != ('view' if is_virtual else 'incremental'),
        'unique_key': config.get('unique_key'),
        'incremental_strategy': not is_virtual and config.get('incremental_strategy') != 'append',
        'on_schema_change': not is_virtual and config.get('on_schema_change') in ['sync_all_columns', 'ignore'],
    } %}
    {% for name in is_invalid if is_invalid[name] %}
        {% set message %}
            The config {{ name }}='{{ config.get(name) }}' could overwrite or lose history.
            Remove it: a loader sets its own materialization and only inserts.
        {% endset %}
        {% do hubsat.raise_error('invalid_config', message) %}
    {% endfor %}
    {% do hubsat.validate_history_kept(is_virtual) if (is_virtual or should_full_refresh())
        and not hubsat.is_model_listed('allow_full_refresh') %}
{% endmacro %}


{# Raises an error if a full refresh, or a view, would replace a loaded table. #}
{% macro validate_history_kept(is_virtual) %}
    {% set allow_option = "--vars '{hubsat_allow_full_refresh: [" ~ model.name ~ "]}'" %}
    {% if not is_virtual %}
        {% set message %}
            The config full_refresh would delete the table's history.
            Remove it, or to rebuild the table intentionally, pass --full-refresh {{ allow_option }}.
        {% endset %}
        {% do hubsat.raise_error('full_refresh_not_allowed', message) %}
    {% endif %}
    {% set relation = load_relation(this) if flags.WHICH in ['run', 'build'] %}
    {% if relation and relation.is_table and hubsat.fetch_rows('select 1 from ' ~ relation ~ ' limit 1', in_transaction=false) %}
        {% set message %}
            The model is a loaded table, which virtual=true would drop with its history.
            If its PSA holds all of that history, run once with {{ allow_option }}.
        {% endset %}
        {% do hubsat.raise_error('virtual_drops_history', message) %}
    {% endif %}
{% endmacro %}
