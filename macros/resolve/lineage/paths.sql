{# The path from a staged key to its lineage root, by which the transforms of the downstream stages are applied to a PSA's rows. #}

{# Returns one level for each node upstream of a staged key, and for each PSA that is looked up by it: the `node`, and the `transforms`
   that convert its rows into the key's rows, with the key's parts as the columns dv_key_part_0, dv_key_part_1, ... A transform derives
   `columns` and then applies `where`. `opaque_names` are the columns that it adds in any other way. #}
{% macro get_key_path(staged_key) %}
    {% set transforms = [] %}
    {% for condition in staged_key.where %}
        {% do transforms.append({'where': condition}) %}
    {% endfor %}
    {% do return(hubsat.get_path_levels(staged_key.node, staged_key.parts, transforms)) %}
{% endmacro %}


{% macro get_path_levels(node, parts, later_transforms) %}
    {% set declared, aliases = hubsat.get_traceable_declaration(node), {} %}
    {% for part in parts %}
        {% do aliases.update({hubsat.get_part_alias(loop.index0): part.column}) if part.node_id == node.unique_id %}
    {% endfor %}
    {% set transforms = [{'columns': aliases}] + later_transforms %}
    {% set levels = [{'node': node, 'transforms': transforms}] %}
    {% if not declared %}
        {% do return(levels) %}
    {% endif %}

    {% set opaque_names = hubsat.get_lowercase_names(declared.get('keys'))
        + hubsat.get_key_lookups(node) | map(attribute='sequence') | list %}
    {% for lookup in hubsat.get_join_lookups(node) %}
        {% do opaque_names.extend(hubsat.get_lowercase_names(lookup.columns)) %}
        {% do levels.extend(hubsat.get_lookup_levels(node, lookup, parts)) %}
    {% endfor %}
    {% set transform = {'columns': hubsat.index_by_lowercase_name(declared.get('columns')), 'where': declared.get('where')} %}
    {# A hash key may have the name of its own part, so the aliases come before it. #}
    {% set upstream = [transform, {'columns': aliases}, {'opaque_names': opaque_names}] if declared.get('keys')
        else [dict(transform, opaque_names=opaque_names), {'columns': aliases}] %}
    {% do return(levels + hubsat.get_path_levels(hubsat.get_source_node(node), parts, upstream + later_transforms)) %}
{% endmacro %}


{# Returns the level of a lookup whose `on` has every part of the key, in a list. Otherwise an empty list. #}
{% macro get_lookup_levels(join, lookup, parts) %}
    {% set lookup_names, aliases = {}, {} %}
    {% for join_name, lookup_name in hubsat.get_name_pairs(lookup.on) %}
        {% do lookup_names.update({hubsat.trace_column(join, join_name).origin: lookup_name}) %}
    {% endfor %}
    {% for part in parts if part.constant or part.origin in lookup_names %}
        {% do aliases.update({hubsat.get_part_alias(loop.index0): part.constant or lookup_names[part.origin]}) %}
    {% endfor %}
    {% if aliases | length < parts | length %}
        {% do return([]) %}
    {% endif %}
    {% do return([{'node': lookup.node, 'transforms': [{'where': lookup.get('where')}, {'columns': aliases}], 'is_lookup': true}]) %}
{% endmacro %}


{% macro get_part_alias(index) %}{% do return('dv_key_part_' ~ index) %}{% endmacro %}


{# Returns the level with the transforms from the rows of `psa` to a staged key, or none. A PSA that is not on the path but reads a node
   of it also qualifies, except for the columns that it replaces or excludes. #}
{% macro find_psa_path(psa, staged_key) %}
    {% set levels, declared = hubsat.get_key_path(staged_key), hubsat.get_traceable_declaration(psa) %}
    {% for level in levels if level.node.unique_id == psa.unique_id %}
        {% do return(level) %}
    {% endfor %}
    {% for level in levels if declared and level.node.unique_id == hubsat.get_source_node(psa).unique_id %}
        {% set opaque_names = hubsat.get_lowercase_names(declared.columns) + hubsat.get_lowercase_names(declared.exclude)
            + hubsat.get_lowercase_names(declared['keys']) %}
        {% do return(dict(level, transforms=[{'opaque_names': opaque_names}] + level.transforms)) %}
    {% endfor %}
    {% do return(none) %}
{% endmacro %}
