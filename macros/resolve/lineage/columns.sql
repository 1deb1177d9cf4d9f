{# Column lineage, from declarations alone. It follows stages, PSAs, joins and key lookups up to a root: a source, a seed, a
   snapshot, a vault table or a plain model, whose SQL may do anything to a column. #}

{# Returns the lineage of a node's output column.
   origin      text that is equal for two columns only if they compute the same value from the same root
   constant    its SQL, if it is a literal
   expression  the SQL that derives it, if any
   surrogate   'hash' or 'sequence' for such a key. Unless a root hides them, it then has `parts` (see get_key_parts) and
               `defined_by`: the stage and name of a hash key, or the id of the hub or link that assigns a sequence key #}
{% macro trace_column(node, name) %}
    {% set cache, cache_key = hubsat.get_cache('column lineage'), (node.unique_id, name | lower) %}
    {% if cache_key not in cache %}
        {% set is_hash_key = name | lower in hubsat.get_lowercase_names(hubsat.get_traceable_declaration(node).get('keys')) %}
        {% set lineage = hubsat.trace_hash_key(node, name | lower) if is_hash_key else hubsat.trace_derived_column(node, name | lower) %}
        {% do cache.update({cache_key: lineage}) %}
    {% endif %}
    {% do return(cache[cache_key]) %}
{% endmacro %}


{# Returns the declaration of a node whose rows are a declared function of its source's. Empty for a root. A stage with a second ref() is
   a root, since its declaration holds neither which ref() is the source nor the SQL that names the other. #}
{% macro get_traceable_declaration(node) %}
    {% set declared = hubsat.get_declaration(node) %}
    {% if declared.get('kind') in ['stage', 'psa'] and hubsat.get_parent_nodes(node) | length == 1 %}
        {% do return(declared) %}
    {% endif %}
    {% do return(declared if declared.get('kind') in ['psa_join', 'key_lookup'] else {}) %}
{% endmacro %}


{% macro trace_hash_key(node, name) %}
    {% set parts = [] %}
    {% for part in hubsat.parse_hash_key_definitions(hubsat.get_declaration(node)['keys'])[name] %}
        {% do parts.append(hubsat.get_key_part(node, part, hubsat.trace_derived_column(node, part.column | lower))) %}
    {% endfor %}
    {% do return(hubsat.get_surrogate_lineage('hash', parts, node.unique_id ~ '.' ~ name)) %}
{% endmacro %}


{% macro get_surrogate_lineage(surrogate, parts, defined_by) %}
    {% set origin = surrogate ~ parts | map(attribute='origin') | list %}
    {% do return({'origin': origin, 'surrogate': surrogate, 'parts': parts, 'defined_by': defined_by}) %}
{% endmacro %}


{# Returns the lineage of a column as a stage's `where` and `keys` see it: after `columns`, and before any hash key. #}
{% macro trace_derived_column(node, name) %}
    {% set declared = hubsat.get_traceable_declaration(node) %}
    {% if not declared %}
        {% do return({'origin': '<' ~ node.unique_id ~ '.' ~ name ~ '>',
            'surrogate': hubsat.get_surrogate_type(hubsat.get_hash_key_definition(node, name))}) %}
    {% endif %}
    {% for lookup in hubsat.get_join_lookups(node) %}
        {% for output_name, lookup_name in hubsat.get_name_pairs(lookup.columns) if output_name | lower == name %}
            {% do return(hubsat.trace_column(lookup.node, lookup_name)) %}
        {% endfor %}
    {% endfor %}
    {% for lookup in hubsat.get_key_lookups(node) if lookup.sequence == name %}
        {% do return(hubsat.get_surrogate_lineage('sequence', hubsat.get_key_parts(node, lookup.names), lookup.node.unique_id)) %}
    {% endfor %}

    {% set source, sql = hubsat.get_source_node(node),
        hubsat.index_by_lowercase_name(declared.get('columns')).get(name, name) | string | trim %}
    {% if sql == name %}
        {% do return(hubsat.trace_column(source, name)) %}
    {% elif hubsat.is_constant_sql(sql) %}
        {% do return({'origin': sql, 'constant': sql, 'expression': sql}) %}
    {% elif hubsat.is_column_sql(sql) %}
        {% do return(hubsat.trace_column(source, sql.strip('"`'))) %}
    {% endif %}
    {% do return({'origin': hubsat.get_sql_origin(source, sql, hubsat.trace_column), 'expression': sql}) %}
{% endmacro %}


{% macro is_column_sql(sql) %}{% do return(modules.re.search('^([\\w ]+|"[^"]+"|`[^`]+`)$', sql) is not none) %}{% endmacro %}


{% macro is_constant_sql(sql) %}{% do return(modules.re.search("^('([^']|'')*'|[0-9]+)$", sql) is not none) %}{% endmacro %}


{# Returns the origin of a SQL expression: its text, and the origin that `trace` gives each identifier that may be a column of `node`. #}
{% macro get_sql_origin(node, sql, trace) %}
    {% set origins = [] %}
    {% for identifier in modules.re.findall('"[^"]+"|\\w+', sql | lower) | unique %}
        {% do origins.append(trace(node, identifier.strip('"')).origin) %}
    {% endfor %}
    {% do return(sql ~ ' of ' ~ origins | join(' ')) %}
{% endmacro %}


{# Returns the parts of a key of the columns `names`. A surrogate key is replaced by its parts. Each has the `column` that contains it in
   the node `node_id`, its lineage and, in a hash key, the options of its key definition. #}
{% macro get_key_parts(node, names) %}
    {% set parts = [] %}
    {% for name in names %}
        {% set lineage = hubsat.trace_column(node, name) %}
        {% do parts.extend(lineage.get('parts') or [hubsat.get_key_part(node, {'column': name}, lineage)]) %}
    {% endfor %}
    {% do return(parts) %}
{% endmacro %}


{% macro get_key_part(node, definition_part, lineage) %}
    {% do return(dict(definition_part, column=definition_part.column | lower, node_id=node.unique_id, origin=lineage.origin,
        constant=lineage.get('constant'), expression=lineage.get('expression'), surrogate=lineage.get('surrogate'))) %}
{% endmacro %}


{# Returns the origins of every `where` between a node and its root. #}
{% macro get_row_filters(node) %}
    {% set declared = hubsat.get_traceable_declaration(node) %}
    {% if not declared %}
        {% do return([]) %}
    {% endif %}
    {% set filters = [hubsat.get_sql_origin(node, declared.where, hubsat.trace_derived_column)] if declared.get('where') else [] %}
    {% do return(hubsat.get_row_filters(hubsat.get_source_node(node)) + filters) %}
{% endmacro %}


{% macro get_lineage_root(node) %}
    {% do return(hubsat.get_lineage_root(hubsat.get_source_node(node)) if hubsat.get_traceable_declaration(node) else node) %}
{% endmacro %}


{# Returns the lookups of a psa_join, each with its PSA as `node`. A declaration holds no refs, so they are matched by their order. #}
{% macro get_join_lookups(node) %}
    {% set declared, lookups = hubsat.get_declaration(node), [] %}
    {% if declared.kind == 'psa_join' %}
        {% set psas, source = hubsat.get_ref_nodes(node)[:], hubsat.get_source_node(node) %}
        {% do psas.remove(source) if source in psas %}
        {% for lookup, psa in zip(hubsat.convert_to_list(declared.lookups), psas) %}
            {% do lookups.append(dict(lookup, node=psa)) %}
        {% endfor %}
    {% endif %}
    {% do return(lookups) %}
{% endmacro %}


{# Returns the tables of a key_lookup: each `node`, the `names` that are looked up in it, and the `sequence` column that it adds. #}
{% macro get_key_lookups(node) %}
    {% set declared, lookups = hubsat.get_declaration(node), [] %}
    {% if declared.kind == 'key_lookup' %}
        {% set tables = hubsat.get_ref_nodes(node) | selectattr('config.meta.hubsat', 'defined')
            | selectattr('config.meta.hubsat.sequence') | list %}
        {% for item, table in zip(hubsat.convert_to_list(declared.tables) or [none], tables) %}
            {% set renames = hubsat.index_by_lowercase_name(dict(hubsat.get_name_pairs((item or {}).get('columns')))) %}
            {% set sequence = hubsat.rename_columns(hubsat.get_key_names(table), renames)[0] %}
            {% set names = hubsat.rename_columns(hubsat.get_identifying_names(table), renames) %}
            {% do lookups.append({'node': table, 'names': names, 'sequence': sequence}) %}
        {% endfor %}
    {% endif %}
    {% do return(lookups) %}
{% endmacro %}


{# Returns the staged columns that identify a row of a hub or link: its key or, with a sequence, the columns that the sequence numbers. #}
{% macro get_identifying_names(node) %}
    {% set declared = hubsat.get_declaration(node) %}
    {% set link_names = hubsat.get_lowercase_names(declared.get('hubs')) + hubsat.get_lowercase_names(declared.get('child_key')) %}
    {% do return(hubsat.get_lowercase_names(declared.key or declared.get('business_key')) or link_names) %}
{% endmacro %}


{% macro rename_columns(names, renames) %}
    {% set renamed = [] %}
    {% for name in names %}
        {% do renamed.append(renames.get(name | lower, name) | lower) %}
    {% endfor %}
    {% do return(renamed) %}
{% endmacro %}
