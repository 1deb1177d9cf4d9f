{# A PSA has no hash key of the hub. A row belongs to an erased key if the downstream stages compute that key from it. #}

{# Returns the scope of an erasure in a PSA: see resolve_erasure_scope. If the PSA's key is the hub's, the rows of that key are erased.
   Otherwise it describes another entity, as a PSA of orders does, and rows are erased by default only if it is upstream of an erased
   table. #}
{% macro resolve_psa_scope(hub, psa, decisions, names) %}
    {% set scope, paths = hubsat.get_empty_scope(psa), hubsat.find_matching_paths(hub, psa, decisions, names) %}
    {% set erased_paths = paths | selectattr('is_own_key') | list or paths | selectattr('is_upstream') | list %}
    {% for path in paths %}
        {% if path in erased_paths %}
            {% do hubsat.append_unique_item(scope.matchers, path.matcher) %}
            {% do scope.update(has_foreign_partition=true) if path.has_foreign_part and not path.is_own_key %}
        {% endif %}
        {% if hubsat.has_derivation_after_filter(path.matcher.transforms) %}
            {# The expression may fail on the rows that the filter excludes. #}
            {% do hubsat.append_unique_item(scope.suspects, path.matcher) %}
            {% do scope.update(unknown={'reason': 'a stage derives the key from ' ~ path.matcher.input_names | join(', ')
                ~ ' after a where, so the rows that it hides cannot be tested'}) %}
        {% elif path.unfiltered_matcher not in scope.matchers %}
            {% do hubsat.append_unique_item(scope.suspects, path.unfiltered_matcher) %}
        {% endif %}
    {% endfor %}

    {% set untraced_names, traced_origins = [], paths | map(attribute='origins') | sum(start=[]) %}
    {% for name in names if hubsat.trace_column(psa, name).origin not in traced_origins %}
        {% do untraced_names.append(name) %}
    {% endfor %}
    {% for matcher in hubsat.find_matchers(hub, psa, untraced_names) %}
        {% set is_own_key = not hubsat.get_key_names(psa) | reject('in', matcher.names) | list %}
        {% do (scope.matchers if is_own_key and matcher.is_proved else scope.suspects).append(matcher) %}
    {% endfor %}
    {% do return(scope) %}
{% endmacro %}


{# Returns each path from the PSA's rows to a key that is, or may be, the hub's: its `matcher`, `unfiltered_matcher`, the `origins` that
   it reads, and whether it is the PSA's own key, leads to an erased table, or has a part outside the PSA's key. #}
{% macro find_matching_paths(hub, psa, decisions, names) %}
    {% set psa_key_origins, paths = hubsat.get_staged_keys(psa, hubsat.get_key_names(psa))[0].origins, [] %}
    {% set tables = hubsat.get_erased_tables(hub, decisions) %}
    {% set part_counts = {false: hubsat.get_part_counts(hub), true: [hubsat.get_business_key_names(hub)[0] | length]} %}
    {% for role, staged_keys in {'upstream': tables.staged_keys, 'hub': hubsat.get_hub_keys(hub), 'suspect': tables.suspect_keys}.items() %}
        {% for staged_key in staged_keys if staged_key.parts | length in part_counts[staged_key.is_business_key == true] %}
            {% set path = hubsat.find_psa_path(psa, staged_key) %}
            {% set matcher = hubsat.get_path_matcher(staged_key, path, names) if path %}
            {% if matcher %}
                {% set origins = hubsat.get_path_origins(psa, staged_key, path) %}
                {% set exemptions = hubsat.find_exemptions(hub, psa, staged_key) if matcher.transforms | selectattr('where') | list %}
                {% do paths.append({
                    'matcher': matcher,
                    'unfiltered_matcher': dict(matcher, transforms=hubsat.remove_filters(matcher.transforms), exemptions=exemptions or []),
                    'origins': origins,
                    'is_own_key': role != 'suspect' and psa_key_origins | select('in', origins | join) | list == psa_key_origins,
                    'is_upstream': role == 'upstream',
                    'has_foreign_part': hubsat.has_foreign_part(origins, psa_key_origins),
                }) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {% do return(paths) %}
{% endmacro %}


{% macro has_derivation_after_filter(transforms) %}
    {% for transform in transforms if transform.where %}
        {% for later_transform in transforms[transforms.index(transform) + 1:] %}
            {% for sql in later_transform.columns.values() if not hubsat.is_column_sql(sql | string)
                and not hubsat.is_constant_sql(sql | string) %}
                {% do return(true) %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {% do return(false) %}
{% endmacro %}


{% macro append_unique_item(items, item) %}{% do items.append(item) if item not in items %}{% endmacro %}


{# Returns the origins of the PSA's values that a key is made of. Those of a lookup are its `on` columns. #}
{% macro get_path_origins(psa, staged_key, path) %}
    {% set origins = staged_key.parts | rejectattr('constant') | map(attribute='origin') | list %}
    {% if path.is_lookup %}
        {% do return(hubsat.get_key_parts(psa, path.transforms[-1].columns.values()) | map(attribute='origin') | list) %}
    {% endif %}
    {% do return(origins) %}
{% endmacro %}


{# Returns whether a part of the hub's key reads no column of the PSA's own key. #}
{% macro has_foreign_part(origins, psa_key_origins) %}
    {% for origin in origins if not psa_key_origins | select('in', origin) | list %}
        {% do return(true) %}
    {% endfor %}
    {% do return(false) %}
{% endmacro %}


{# Returns the matcher that reads a staged key through a path, or none if the PSA's columns `names` do not give every part. #}
{% macro get_path_matcher(staged_key, path, names) %}
    {% set parts, aliases = [], [] %}
    {% for part in staged_key.parts %}
        {% do parts.append({'constant': part.constant} if part.constant else {'column': hubsat.get_part_alias(loop.index0)}) %}
        {% do aliases.append(parts[-1].column) if not part.constant %}
    {% endfor %}
    {% set transforms = hubsat.prune_transforms(path.transforms, aliases) %}
    {% set defined_names = (transforms or []) | map(attribute='columns') | map('list') | sum(start=[]) %}
    {% if transforms is none or aliases | reject('in', defined_names) | list or staged_key.parts | selectattr('surrogate') | list %}
        {% do return(none) %}
    {% endif %}
    {% set input_names = [] %}
    {% set key_sql = hubsat.prune_transforms(hubsat.remove_filters(transforms), aliases) | map(attribute='columns')
        | map('items') | map('map', 'last') | map('join', ' ') | join(' ') %}
    {% for name in names if hubsat.has_identifier(key_sql, name) %}
        {% do input_names.append(name) %}
    {% endfor %}
    {% do return({'names': aliases, 'parts': parts, 'transforms': transforms, 'input_names': input_names, 'exemptions': [],
        'is_business_key': staged_key.is_business_key == true, 'is_proved': true}) %}
{% endmacro %}


{# Returns the transforms with only the derived columns that `names` and the filters read. None if `names` read an opaque column. A filter
   that reads one cannot be evaluated, and so proves no row. #}
{% macro prune_transforms(transforms, names) %}
    {% set key_sql, filter_sql, pruned, unknown_filters = names[:], [], [], [] %}
    {% for transform in transforms | reverse %}
        {% do filter_sql.append(transform.where) if transform.where %}
        {% for name in transform.opaque_names or [] %}
            {% if hubsat.has_identifier(key_sql | join(' '), name) %}
                {% do return(none) %}
            {% endif %}
            {% do unknown_filters.append(name) if hubsat.has_identifier(filter_sql | join(' '), name) %}
        {% endfor %}
        {% set columns = {} %}
        {% for readers in [key_sql, filter_sql] %}
            {% set reader_text = readers | join(' ') %}
            {% for name, sql in (transform.columns or {}).items() if hubsat.has_identifier(reader_text, name) %}
                {% do columns.update({name: sql}) %}
                {% do readers.append(sql | string) %}
            {% endfor %}
        {% endfor %}
        {% do pruned.insert(0, {'columns': columns, 'where': transform.where or none}) if columns or transform.where %}
    {% endfor %}
    {% if unknown_filters %}
        {% do return(hubsat.prune_transforms(hubsat.remove_filters(transforms), names) + [{'columns': {}, 'where': '1 = 0'}]) %}
    {% endif %}
    {% do return(pruned) %}
{% endmacro %}


{% macro remove_filters(transforms) %}
    {% set unfiltered = [] %}
    {% for transform in transforms if transform.columns or transform.opaque_names %}
        {% do unfiltered.append(dict(transform, where=none)) %}
    {% endfor %}
    {% do return(unfiltered) %}
{% endmacro %}


{# Returns the filters by which other hubs load the same values from the PSA, such as a supplier hub and a customer hub. #}
{% macro find_exemptions(hub, psa, staged_key) %}
    {% set origins, exemptions = staged_key.parts | rejectattr('constant') | map(attribute='origin') | list, [] %}
    {% for other_key in hubsat.get_entity_keys() if other_key.entity.unique_id != hub.unique_id
        and hubsat.get_declaration(other_key.entity).kind == 'hub' and other_key.filters | reject('in', staged_key.filters) | list
        and other_key.parts | rejectattr('constant') | map(attribute='origin') | list == origins %}
        {% set path = hubsat.find_psa_path(psa, other_key) %}
        {% do exemptions.append(hubsat.prune_transforms(path.transforms, [])) if path %}
    {% endfor %}
    {% do return(exemptions | reject('none') | list) %}
{% endmacro %}
