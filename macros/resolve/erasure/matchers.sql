{# A matcher specifies how a table's row is compared with the erased keys of a hub. It has the table's columns as `names`, and one of
   is_hash_key      its one column is the hub's hash key. In a stage it may have `parts` too
   parts            each part of the hub's key, as {'column': name} or {'constant': SQL}. Over a PSA they may be the result
                    of `transforms` (see resolve/lineage/paths.sql) over its columns `input_names`. A row that passes one of
                    the transforms in `exemptions` is another hub's, and does not match
   is_business_key  its columns are the hub's business key
   parent           the hub or link whose key it is, with `matchers` for that table
   `is_proved` is false if a matching row may be another entity's. #}

{# Returns the matchers of `hub` among the columns `names` of a table. #}
{% macro find_matchers(hub, node, names) %}
    {% set references, matchers = hubsat.find_table_references(node, names), [] %}
    {% set hub_key_names = references | selectattr('entity.unique_id', 'eq', hub.unique_id) | map(attribute='names') | list %}
    {% for reference in references %}
        {% if reference.entity.unique_id == hub.unique_id %}
            {% set is_proved = reference.is_proved and not hubsat.is_part_of_other_hub_key(reference, references) %}
            {% do matchers.append(hubsat.get_hub_matcher(hub, dict(reference, is_proved=is_proved))) %}
        {% elif reference.entity.unique_id != node.unique_id and reference.names not in hub_key_names %}
            {% do matchers.extend(hubsat.get_parent_matchers(hub, reference)) %}
        {% endif %}
    {% endfor %}
    {% set unclaimed_names = names | reject('in', references | map(attribute='names') | sum(start=[])) | list %}
    {% do return(matchers + hubsat.find_unproved_matchers(hub, node, unclaimed_names)) %}
{% endmacro %}


{# Returns whether the columns of `reference` are part of a longer hub key, as a customer number may be in the natural key of an
   account. #}
{% macro is_part_of_other_hub_key(reference, references) %}
    {% for other in references if hubsat.get_declaration(other.entity).kind == 'hub' and other.names | length > reference.names | length
        and not reference.names | reject('in', other.names) | list %}
        {% do return(true) %}
    {% endfor %}
    {% do return(false) %}
{% endmacro %}


{# Returns the columns by which `include` selects a matcher: those of its link, those that its transforms read, or its own. #}
{% macro get_matcher_names(matcher) %}
    {% set is_link_key = matcher.parent and hubsat.get_declaration(matcher.parent).kind != 'hub' %}
    {% do return(matcher.matchers[0].names if is_link_key else matcher.input_names or matcher.names) %}
{% endmacro %}


{% macro get_hub_matcher(hub, reference) %}
    {% set matcher = {'names': reference.names, 'origins': reference.origins, 'is_proved': reference.is_proved} %}
    {% if reference.surrogate == 'sequence' %}
        {% do return(dict(matcher, parent=hub, matchers=[hubsat.get_own_matcher(hub)])) %}
    {% endif %}
    {% do return(dict(matcher, is_hash_key=reference.surrogate == 'hash', parts=reference.get('layout'))) %}
{% endmacro %}


{# Returns the matcher of the hub's own table. #}
{% macro get_own_matcher(hub) %}
    {% set matcher = {'names': hubsat.get_identifying_names(hub), 'is_proved': true} %}
    {% do return(dict(matcher, is_hash_key=true) if hubsat.has_hash_key(hub) else dict(matcher, is_business_key=true)) %}
{% endmacro %}


{# Returns the matchers for the key of a link of `hub`, or of a second hub over the same values, which may be another entity. #}
{% macro get_parent_matchers(hub, reference) %}
    {% set parent, matchers = reference.entity, [] %}
    {% set declared = hubsat.get_declaration(parent) %}
    {% if declared.kind == 'hub' %}
        {% set names = (hubsat.get_identifying_names(parent) + hubsat.get_lowercase_names(declared.business_key)) | unique | list %}
        {% for hub_match in hubsat.find_table_references(parent, names) if hub_match.entity.unique_id == hub.unique_id
            and hub_match.is_proved %}
            {% do matchers.append(dict(reference, parent=parent, matchers=[hubsat.get_hub_matcher(hub, hub_match)], is_proved=false))
                if reference.names | length == hubsat.get_key_names(parent) | length %}
        {% endfor %}
    {% else %}
        {% for hub_match in hubsat.find_link_matchers(hub, parent) %}
            {% do matchers.append(dict(reference, parent=parent, matchers=[hub_match],
                is_proved=reference.is_proved and hub_match.is_proved)) %}
        {% endfor %}
    {% endif %}
    {% do return(matchers) %}
{% endmacro %}


{% macro find_link_matchers(hub, link) %}
    {% set cache, cache_key, declared = hubsat.get_cache('link matchers'), (hub.unique_id, link.unique_id), hubsat.get_declaration(link) %}
    {% if cache_key not in cache %}
        {% set names = hubsat.get_lowercase_names(declared.hubs) + hubsat.get_lowercase_names(declared.child_key) %}
        {% do cache.update({cache_key: hubsat.find_matchers(hub, link, names)}) %}
    {% endif %}
    {% do return(cache[cache_key]) %}
{% endmacro %}


{# Returns unproved matchers for columns that belong to no known key but may contain the hub's: those named like its key or a link's, and
   any hash key with the same number of parts. #}
{% macro find_unproved_matchers(hub, node, names) %}
    {% set candidates, matchers, part_counts = hubsat.get_business_key_names(hub), [], hubsat.get_part_counts(hub) %}
    {% for name in names %}
        {% do candidates.append([name]) if hubsat.has_hash_key(hub)
            and (hubsat.get_hash_key_definition(node, name) or []) | length in part_counts
            and hubsat.get_column_surrogate_type(node, name) == 'hash' %}
        {% for entry in hubsat.get_key_index().get(name, []) if not entry.names | reject('in', names) | list %}
            {% if entry.node.unique_id == hub.unique_id %}
                {% do candidates.append(entry.names) %}
            {% elif not hubsat.is_hub_or_link(hubsat.get_declaration(node).kind) %}
                {% do matchers.extend(hubsat.get_parent_matchers(hub, {'entity': entry.node, 'names': entry.names, 'is_proved': false})) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {% for key_names in candidates if not key_names | reject('in', names) | list %}
        {% for matcher in hubsat.get_named_matchers(hub, node, key_names) %}
            {% do hubsat.append_unique_item(matchers, dict(matcher, is_proved=false)) %}
        {% endfor %}
    {% endfor %}
    {% do return(matchers) %}
{% endmacro %}


{# Returns the numbers of parts that the hub's key has in its sources. #}
{% macro get_part_counts(hub) %}
    {% set definitions = hubsat.get_key_definitions(hub) %}
    {% do return((definitions.hash_key or definitions.business_key).recipes.values() | map('length') | list) %}
{% endmacro %}


{# Returns the names of the hub's business key: in the hub, and in each of its sources. #}
{% macro get_business_key_names(hub) %}
    {% set declared = hubsat.get_declaration(hub) %}
    {% set name_lists = [hubsat.get_lowercase_names(declared.business_key or declared.key)] %}
    {% for input in hubsat.get_table_inputs(hub) %}
        {% do name_lists.append(hubsat.rename_columns(name_lists[0], input.renames)) %}
    {% endfor %}
    {% do return(name_lists) %}
{% endmacro %}


{# Returns the matchers for the columns `names`, taken to contain the hub's key or business key. A plain model may hide which of the
   two. #}
{% macro get_named_matchers(hub, node, names) %}
    {% set matcher = {'names': names, 'is_proved': true} %}
    {% set staged_keys = hubsat.get_staged_keys(node, names) %}
    {% set surrogate = staged_keys | map(attribute='surrogate') | select | first %}
    {% if surrogate == 'sequence' %}
        {% do return([dict(matcher, parent=hub, matchers=[hubsat.get_own_matcher(hub)])]) %}
    {% elif surrogate == 'hash' %}
        {% do return([dict(matcher, is_hash_key=true)]) %}
    {% endif %}
    {% set matchers = [dict(matcher, is_business_key=true)] if names | length == hubsat.get_business_key_names(hub)[0] | length else [] %}
    {% if names | length == 1 and hubsat.has_hash_key(hub) and hubsat.is_loaded_from_model(node) %}
        {% do matchers.append(dict(matcher, is_hash_key=true, is_optional=true)) %}
    {% endif %}
    {% do return(matchers) %}
{% endmacro %}


{# Returns a table's `matcher` for the rows of one `source`, in a list. A link may lack a new relationship, so the hub's key is read from
   the stage if the stage has it. #}
{% macro get_staged_matchers(hub, matcher, source) %}
    {% set names = hubsat.rename_columns(matcher.names, source.renames) %}
    {% if matcher.transforms or not (matcher.is_hash_key or matcher.parent or source.renames) %}
        {% do return([matcher]) %}
    {% endif %}
    {% set visible_names, parts = [], [] %}
    {% for part in hubsat.get_key_parts(source.node, names) %}
        {% set is_visible = hubsat.is_column_visible(source, part.column) and not part.surrogate
            and hubsat.trace_column(source.node, part.column).origin == part.origin %}
        {% do visible_names.append(part.column) if is_visible %}
        {% if part.constant %}
            {% do parts.append({'constant': part.constant}) %}
        {% else %}
            {% do parts.append({'column': part.column} if is_visible else none) %}
        {% endif %}
    {% endfor %}
    {% if matcher.parent %}
        {% do return(hubsat.find_staged_parent_matchers(hub, matcher, source, visible_names) or [dict(matcher, names=names)]) %}
    {% elif matcher.is_hash_key %}
        {% do return([dict(matcher, names=names, parts=parts if none not in parts and not matcher.is_optional)]) %}
    {% endif %}
    {% set renamed_parts = [] %}
    {% for part in matcher.parts or [] %}
        {% do renamed_parts.append({'column': source.renames.get(part.column, part.column)} if part.column else part) %}
    {% endfor %}
    {% do return([dict(matcher, names=names, parts=renamed_parts)]) %}
{% endmacro %}


{% macro find_staged_parent_matchers(hub, matcher, source, part_names) %}
    {% set hub_matcher, input = matcher.matchers[0], {'node': source.node, 'renames': {}, 'filters': []} %}
    {% for names in [part_names, hub_matcher.names] %}
        {% for reference in hubsat.find_key_references(input, names) if reference.entity.unique_id == hub.unique_id
            and reference.surrogate != 'sequence' and reference.origins == (hub_matcher.origins or matcher.origins)
            and hubsat.is_column_visible(source, reference.names[0]) %}
            {% do return([hubsat.get_hub_matcher(hub, reference)]) %}
        {% endfor %}
    {% endfor %}
    {% do return([]) %}
{% endmacro %}


{# Returns whether `source` has the column `name`. dbt cannot list the columns of an ephemeral source, where only a stage's own keys and
   derived columns are certain. #}
{% macro is_column_visible(source, name) %}
    {% set columns = source.columns or hubsat.fetch_node_columns(source.node) %}
    {% do return((hubsat.find_column(columns, name) is not none) if columns else not hubsat.get_declaration(source.node).get('exclude')) %}
{% endmacro %}
