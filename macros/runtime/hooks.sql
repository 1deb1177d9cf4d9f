{# The hooks of a loader. The model's body leaves them its table spec, and its SQL, in the cache 'loads'. #}

{% macro run_load_pre_hook() %}
    {% set loads = hubsat.get_cache('loads') %}
    {% set load = loads.get(model.unique_id) %}
    {% do hubsat.clone_erasure_lists() if execute and flags.WHICH == 'clone' %}
    {% if load %}
        {% do hubsat.validate_model_sql(load.table.kind, load.sql) %}
        {% do loads.update({model.unique_id: dict(load, plan=hubsat.begin_load(load.table))}) %}
        {% do hubsat.execute_statements([hubsat.get_insert_sql(load.table)]) if load.inserts_itself %}
    {% endif %}
    {% do return('') %}
{% endmacro %}


{% macro run_load_post_hook() %}
    {% set load = hubsat.get_cache('loads').pop(model.unique_id, none) %}
    {% do hubsat.log_load_counts(hubsat.finish_load(load.plan)) if load %}
    {% do return('') %}
{% endmacro %}


{# Validates a view when it is built, since it has no load. Drops the metadata tables of any table that the view replaces. #}
{% macro run_view_pre_hook() %}
    {% set load = hubsat.get_cache('loads').pop(model.unique_id, none) %}
    {% if load %}
        {% do hubsat.execute_statements(hubsat.get_primitive('get_begin_load_statements')(this.render())
            + hubsat.get_primitive('get_hash_joins_only_statements')(true)) %}
        {% for table in load.table.source_satellites + [load.table] %}
            {% do hubsat.validate_view(table) %}
            {% do hubsat.execute_statements(hubsat.get_drop_metadata_statements(table)) %}
        {% endfor %}
    {% endif %}
    {% do return('') %}
{% endmacro %}
