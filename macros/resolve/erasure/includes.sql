{# Returns the matchers for an `item` of `include`, which names the key columns in the table or in its link. It may be a dict with those
   `columns`, a `where` for a PSA, and `holds` for a hub with a sequence. #}
{% macro get_included_matchers(hub, scope, item) %}
    {% set item = item if item is mapping else {'columns': item} %}
    {% set names, traced_matchers, matchers = hubsat.get_lowercase_names(item.columns), [], [] %}
    {% for matcher in scope.suspects + scope.matchers if hubsat.get_matcher_names(matcher) | sort == names | sort
        and not matcher.is_business_key and not matcher.is_optional %}
        {% do traced_matchers.append(matcher) %}
    {% endfor %}
    {% for matcher in traced_matchers or hubsat.get_untraced_matchers(hub, scope.node, item) %}
        {% do matchers.append(dict(matcher, transforms=[{'where': item.where}] + (matcher.transforms or [])) if item.where else matcher) %}
    {% endfor %}
    {% do return(matchers or hubsat.raise_included_columns_error(hub, scope.node, names)) %}
{% endmacro %}


{# Returns the matchers for columns that no declaration traces. They may be all parts of a hash key, with SQL literals for its
   constants. #}
{% macro get_untraced_matchers(hub, node, item) %}
    {% set names, parts = hubsat.get_lowercase_names(item.columns), [] %}
    {% if item.holds == 'sequence' %}
        {% do return([{'names': names, 'is_proved': true, 'parent': hub, 'matchers': [hubsat.get_own_matcher(hub)]}]) %}
    {% elif names | length == hubsat.get_business_key_names(hub)[0] | length or not hubsat.has_hash_key(hub)
        or names | length not in hubsat.get_part_counts(hub) or names | length == 1 %}
        {% do return(hubsat.get_named_matchers(hub, node, names)) %}
    {% endif %}
    {% for name in item.columns %}
        {% do parts.append({'constant': name} if hubsat.is_constant_sql(name) else {'column': name | lower}) %}
    {% endfor %}
    {% do return([{'names': parts | selectattr('column') | map(attribute='column') | list, 'parts': parts, 'is_proved': true}]) %}
{% endmacro %}


{# Raises an error for a new item of `include` whose columns could also match another key of the hub. #}
{% macro validate_included_matchers(hub, scope, item) %}
    {% set matchers = hubsat.get_included_matchers(hub, scope, item) | selectattr('is_business_key') | list %}
    {% set hub_keys = hubsat.get_staged_keys(hub, hubsat.get_identifying_names(hub)) %}
    {% set other_parts = [] %}
    {% for staged_key in hub_keys if matchers and hubsat.has_hash_key(hub) %}
        {% set column_count = staged_key.parts | rejectattr('constant') | list | length %}
        {% do hubsat.append_unique_item(other_parts, staged_key.parts | selectattr('constant') | map(attribute='constant') | list) %}
        {% if column_count > matchers[0].names | length or other_parts | length > 1 %}
            {% do hubsat.raise_included_columns_error(hub, scope.node, matchers[0].names) %}
        {% endif %}
    {% endfor %}
    {% if matchers and hubsat.get_declaration(hub).sequence and matchers[0].names | length == 1
        and hubsat.is_loaded_from_model(scope.node) and not (item is mapping and item.holds) %}
        {% do hubsat.raise_included_columns_error(hub, scope.node, matchers[0].names) %}
    {% endif %}
{% endmacro %}


{% macro raise_included_columns_error(hub, node, names) %}
    {% set message %}
        include gives {{ node.name }} the columns {{ names }}, which do not identify one key of {{ hub.name }}.
        {%- if hubsat.get_declaration(hub).sequence %}
        Say what they hold, with {columns: ..., holds: sequence} or {columns: ..., holds: business_key}.
        {%- else %}
        Name the column with its hash key, or every part of the key in order: any prefix, and {{ hubsat.get_business_key_names(hub)[0] }}.
        Write a constant part as a SQL literal, as in ["'crm'", customer_id].
        {%- endif %}
    {% endset %}
    {% do hubsat.raise_error('erasure_include_mismatch', message) %}
{% endmacro %}


{# Returns suspect matchers for included models that no longer exist. Each may have been renamed to any model that has its columns. #}
{% macro find_orphaned_includes(hub, node, decisions, names) %}
    {% set model_names, suspects = hubsat.list_declaring_nodes() | map(attribute='name') | list if decisions.include, [] %}
    {% set available_names = names + hubsat.get_lowercase_names(hubsat.get_declaration(hubsat.find_link_node(node)).get('hubs')) %}
    {% for name, item in decisions.include.items() if name not in model_names %}
        {% for matcher in hubsat.get_untraced_matchers(hub, node, item if item is mapping else {'columns': item})
            if not matcher.names | reject('in', available_names) | list %}
            {% do suspects.append(dict(matcher, is_orphaned=true)) %}
        {% endfor %}
    {% endfor %}
    {% do return(suspects) %}
{% endmacro %}
