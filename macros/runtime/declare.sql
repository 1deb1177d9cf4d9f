{# Stores a model's declaration in its `meta` config, where downstream models read it, and returns it. #}
{% macro declare_model(kind, arguments) %}
    {% set declared = hubsat.build_declaration(kind, arguments) %}
    {% do config(meta={'hubsat': declared}) %}
    {% do return(declared) %}
{% endmacro %}


{# Returns `arguments` without their relations, not yet validated. A natural key's dict becomes its column names and a
   `normalization`. A multi-source satellite gets `parts` = true and the columns of all its sources. #}
{% macro build_declaration(kind, arguments) %}
    {% set declared = dict(hubsat.remove_relations(arguments), kind=kind, normalization=hubsat.get_normalization(none)) %}
    {% for role in ['key', 'business_key', 'child_key'] if declared.get(role) is mapping %}
        {% do declared.update({'normalization': hubsat.get_normalization(declared[role]), role: declared[role].get('columns')}) %}
    {% endfor %}
    {% if kind == 'satellite' and hubsat.is_multi_source(arguments.source) %}
        {% do declared.update(parts=true, payload=[], extra=[]) %}
        {% for item in hubsat.convert_to_list(declared.source) if item is mapping %}
            {% do declared.payload.extend(hubsat.convert_to_list(item.get('payload'))) %}
            {% do declared.extra.extend(hubsat.convert_to_list(item.get('extra'))) %}
        {% endfor %}
    {% endif %}
    {% do return(declared) %}
{% endmacro %}


{% macro is_multi_source(source) %}
    {% for item in hubsat.convert_to_list(source) if item is mapping and not hubsat.is_relation(item) and 'payload' in item %}
        {% do return(true) %}
    {% endfor %}
    {% do return(false) %}
{% endmacro %}
