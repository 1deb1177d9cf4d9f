{# Returns the invocation cache `cache_name`, a dict. `graph` is the one object that a model and its hooks share, and dbt would persist
   its contents at parse time. Threads share it, so a value is stored only when it is complete. #}
{% macro get_cache(cache_name) %}
    {% do return(graph.setdefault('hubsat', {}).setdefault((invocation_id, cache_name), {}) if execute else {}) %}
{% endmacro %}
