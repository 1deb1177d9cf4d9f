{# Returns a primitive of the current engine: hubsat.get_primitive('get_digest')(...). defaults.sql has the fallbacks. This macro and
   get_capabilities are called so often that they read the invocation cache without calling get_cache. #}
{% macro get_primitive(primitive) %}
    {# dbt's parser fails on a direct call of adapter.dispatch whose name is a variable. #}
    {% set dispatcher, cache = adapter, graph['hubsat'] and graph['hubsat'][invocation_id, 'dialect'] or hubsat.get_cache('dialect') %}
    {% do return(cache[primitive] or cache.setdefault(primitive, dispatcher.dispatch(primitive, 'hubsat'))) %}
{% endmacro %}


{# Returns the capabilities and type names of the current engine: the defaults, overridden by its get_capabilities primitive. #}
{% macro get_capabilities() %}
    {% set capabilities = graph['hubsat'] and graph['hubsat'][invocation_id, 'engine'] or hubsat.get_cache('engine') %}
    {% do capabilities.update(dict(hubsat.default__get_capabilities(), **hubsat.get_primitive('get_capabilities')())) if not capabilities %}
    {% do return(capabilities) %}
{% endmacro %}
