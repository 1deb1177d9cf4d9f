{# Resolves the effect of an erasure on each table. `decisions` has the `keep` and `include` of the operation erase. #}

{# Returns the scope of an erasure in one table, or none if it is kept.
   matchers          those of the rows that are erased
   suspects          those of rows that may belong to the erased key, and need a decision
   unknown           the `reason` why the table may have the key's data in rows that no matcher finds, and whether that `stops_load`
   has_foreign_partition  its history is partitioned by another key, as that of orders is when a customer is erased
   is_included       `include` names it
   `psa_names` are the columns of a PSA, in lower case. #}
{% macro resolve_erasure_scope(hub, node, decisions, psa_names=[]) %}
    {% if node.name in decisions.keep %}
        {% do return(none) %}
    {% endif %}
    {% set is_psa = hubsat.get_declaration(node).kind == 'psa' %}
    {% set scope = hubsat.resolve_psa_scope(hub, node, decisions, psa_names) if is_psa else hubsat.resolve_table_scope(hub, node) %}
    {% if node.name in decisions.include %}
        {% set included = hubsat.get_included_matchers(hub, scope, decisions.include[node.name]) %}
        {% set is_own_key = not hubsat.get_matcher_names(included[0]) | reject('in', hubsat.get_timeline_names(node)) | list
            or (included[0].parent and not hubsat.get_declaration(node).get('driver')) %}
        {% do return(dict(scope, matchers=scope.matchers + included, suspects=[], unknown=none, is_included=true,
            has_foreign_partition=scope.has_foreign_partition or (not is_own_key and hubsat.can_store_erasure_as_delete(node)))) %}
    {% endif %}
    {% set orphaned = hubsat.find_orphaned_includes(hub, node, decisions, psa_names or hubsat.get_declared_names(node)) %}
    {% set unknown = hubsat.find_unknown_lineage(hub, node, decisions) if not scope.matchers %}
    {% do return(dict(scope, suspects=scope.suspects + orphaned, unknown=unknown or scope.unknown)) %}
{% endmacro %}


{% macro get_empty_scope(node) %}
    {% do return({'node': node, 'matchers': [], 'suspects': [], 'unknown': none, 'has_foreign_partition': false, 'is_included': false}) %}
{% endmacro %}


{# Returns the scope of an erasure in any table but a PSA. Other tables reference the rows of hubs and links, and a relationship also
   belongs to other keys. So those have no erased rows by default, and are suspect only if they store more than keys. #}
{% macro resolve_table_scope(hub, node) %}
    {% set declared, key_names = hubsat.get_declaration(node), hubsat.get_identifying_names(node) %}
    {% set scope = hubsat.get_empty_scope(node) %}
    {% set value_names = hubsat.get_value_names(node) %}
    {% if hubsat.is_key_table(node) and not value_names %}
        {% do return(scope) %}
    {% endif %}

    {% set key_matchers = hubsat.find_link_matchers(hub, node) if declared.get('hubs') else hubsat.find_matchers(hub, node, key_names) %}
    {% set driving_key = hubsat.get_lowercase_names(declared.get('driver')) %}
    {% for matcher in key_matchers %}
        {% set is_about_hub = not hubsat.is_key_table(node) and not driving_key | reject('in', hubsat.get_matcher_names(matcher)) | list %}
        {% do (scope.matchers if matcher.is_proved and is_about_hub else scope.suspects).append(matcher) %}
    {% endfor %}
    {# A reference to another key in the payload of the hub's satellite, such as a manager's, is not a record of that key. #}
    {% do scope.suspects.extend(hubsat.find_matchers(hub, node, value_names)) if not scope.matchers %}
    {% if not key_matchers and not hubsat.is_key_table(node) and hubsat.is_key_made_from(node, hub) %}
        {% do scope.update(unknown={'reason': 'its key is made from the erased one, and belongs to no hub or link'}) %}
    {% endif %}
    {% do return(scope) %}
{% endmacro %}


{% macro is_key_table(node) %}
    {% set kind = hubsat.get_declaration(node).kind %}
    {% do return(hubsat.is_hub_or_link(kind) or kind == 'effectivity_satellite') %}
{% endmacro %}


{# Returns the names of the non-key columns that a table stores. #}
{% macro get_value_names(node) %}
    {% set declared, link = hubsat.get_declaration(node), hubsat.find_link_node(node) %}
    {% set names = hubsat.get_lowercase_names(declared.get('payload')) + hubsat.get_lowercase_names(declared.get('extra')) %}
    {% if declared.kind == 'multi_active_satellite' %}
        {% do names.extend(hubsat.get_lowercase_names(declared.child_key)) %}
    {% endif %}
    {% do return(names | reject('in', hubsat.get_lowercase_names(hubsat.get_declaration(link).get('hubs'))) | unique | list) %}
{% endmacro %}


{% macro get_declared_names(node) %}{% do return(hubsat.get_key_names(node) + hubsat.get_value_names(node)) %}{% endmacro %}


{% macro get_timeline_names(node) %}
    {% do return(hubsat.get_lowercase_names(hubsat.get_declaration(node).get('driver')) or hubsat.get_key_names(node)) %}
{% endmacro %}


{% macro can_store_erasure_as_delete(node) %}
    {% set declared = hubsat.get_declaration(node) %}
    {% do return(declared.kind in ['psa', 'satellite', 'status_satellite'] and not declared.get('parts')) %}
{% endmacro %}


{% macro is_key_made_from(node, hub) %}
    {% set is_unattached = not hubsat.find_table_references(node, hubsat.get_key_names(node)) %}
    {% for staged_key in (hubsat.get_staged_keys(node, hubsat.get_key_names(node)) if is_unattached else []) %}
        {% for hub_key in hubsat.get_hub_keys(hub) if not hub_key.origins | reject('in', staged_key.origins) | list %}
            {% do return(true) %}
        {% endfor %}
    {% endfor %}
    {% do return(false) %}
{% endmacro %}


{% macro get_hub_keys(hub) %}
    {% do return(hubsat.get_entity_keys() | selectattr('entity.unique_id', 'eq', hub.unique_id) | list) %}
{% endmacro %}


{# Returns the tables other than PSAs that have erased rows: their `nodes` by id, and the `staged_keys` by which the hub's key reaches
   them. `suspect_keys` are the staged keys that may be the hub's. #}
{% macro get_erased_tables(hub, decisions) %}
    {% set cache, cache_key = hubsat.get_cache('erased tables'), (hub.unique_id, decisions | string) %}
    {% if cache_key not in cache %}
        {% set nodes, staged_keys, suspect_keys = {}, [], [] %}
        {% for node in hubsat.list_loader_nodes() if hubsat.get_declaration(node).kind != 'psa' and node.name not in decisions.keep %}
            {% set scope = hubsat.resolve_table_scope(hub, node) %}
            {% set included = hubsat.get_included_matchers(hub, scope, decisions.include[node.name])
                if node.name in decisions.include else [] %}
            {% for matcher in scope.matchers + included %}
                {% do nodes.update({node.unique_id: node}) %}
                {% do staged_keys.extend(hubsat.get_matched_keys(node, matcher)) %}
            {% endfor %}
            {% for matcher in (hubsat.find_link_matchers(hub, node) if hubsat.get_declaration(node).get('hubs') else scope.suspects) %}
                {% do suspect_keys.extend(hubsat.get_matched_keys(node, matcher)) %}
            {% endfor %}
        {% endfor %}
        {% do cache.update({cache_key: {'nodes': nodes, 'staged_keys': staged_keys, 'suspect_keys': suspect_keys}}) %}
    {% endif %}
    {% do return(cache[cache_key]) %}
{% endmacro %}


{# Returns, for each input of a table, the staged key of the hub that `matcher` reads, with only the parts of the hub's key. #}
{% macro get_matched_keys(node, matcher) %}
    {% set matched_keys, origins = [], (matcher.matchers[0].origins if matcher.parent else none) or matcher.origins %}
    {% for staged_key in hubsat.get_staged_keys(node, matcher.names) %}
        {% set parts, parts_by_origin = [], dict(zip(staged_key.origins, staged_key.parts)) %}
        {% for origin in origins or [] %}
            {% do parts.append(parts_by_origin.get(origin) or hubsat.get_constant_part(origin)) %}
        {% endfor %}
        {% if parts and none not in parts %}
            {% do matched_keys.append(dict(staged_key, parts=parts, origins=origins)) %}
        {% elif not matcher.parent and not matcher.is_optional %}
            {% do matched_keys.append(dict(staged_key, is_business_key=matcher.is_business_key)) %}
        {% endif %}
    {% endfor %}
    {% do return(matched_keys) %}
{% endmacro %}


{% macro get_constant_part(origin) %}
    {% do return({'origin': origin, 'constant': origin} if hubsat.is_constant_sql(origin) else none) %}
{% endmacro %}
