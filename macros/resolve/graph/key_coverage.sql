{# How a hash key relates to the other columns of its hub or link. #}

{# Returns {name in the table: name in the source} for the columns `names`. #}
{% macro get_source_names(names, renames) %}
    {% set source_names = {} %}
    {% for name in hubsat.get_lowercase_names(names) %}
        {% do source_names.update({name: renames.get(name, name)}) %}
    {% endfor %}
    {% do return(source_names) %}
{% endmacro %}


{# Returns the parts of the hash key `key_name` in a form that is comparable across stages. `column_name` is the key of `source_names` that
   is derived from the part, or none, and `index` is the part's index in it. `is_prefix` marks the prefix of the whole key. Empty if
   `key_name` is not a hash key. #}
{% macro get_key_signature(node, key_name, source_names) %}
    {% set key_definition, locations, signature = hubsat.get_hash_key_definition(node, key_name), {}, [] %}
    {% for column_name, name in source_names.items() %}
        {% for part in hubsat.expand_key_parts(node, name, {}) %}
            {% do locations.setdefault(part.column | lower, {'column_name': column_name, 'index': loop.index0}) %}
        {% endfor %}
    {% endfor %}
    {% for part in (key_definition if hubsat.get_surrogate_type(key_definition) == 'hash' else []) %}
        {% do signature.append(dict(locations.get(part.column | lower, {'column_name': none, 'index': 0}),
            case_sensitive=part.case_sensitive, trim=part.trim, is_prefix=loop.first and part.get('qualifies') == loop.length - 1)) %}
    {% endfor %}
    {% do return(signature) %}
{% endmacro %}


{# Returns the hub keys and child keys of a link that can differ between two rows with the same link key. #}
{% macro get_uncovered_columns(table) %}
    {% set uncovered_columns = [] %}
    {% for source in table.sources %}
        {% set key_parts = [] %}
        {% for column in table.key %}
            {% do key_parts.extend(hubsat.expand_key_parts(source.node, source.reads[column.name].name, table.normalization)) %}
        {% endfor %}
        {% for column in table.hubs + table.child_key %}
            {% for part in hubsat.expand_key_parts(source.node, source.reads[column.name].name, table.normalization) %}
                {% set matches = [] %}
                {% for key_part in key_parts if key_part.column | lower == part.column | lower
                    and key_part.case_sensitive >= part.case_sensitive and key_part.trim <= part.trim %}
                    {% do matches.append(key_part) %}
                {% endfor %}
                {% do uncovered_columns.append(column) if not matches and column not in uncovered_columns %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {% do return(uncovered_columns) %}
{% endmacro %}


{# Returns the link nodes whose key is named `key_name`. #}
{% macro find_links_by_key(key_name) %}
    {% set cache = hubsat.get_cache('links by key') %}
    {% if 'links' not in cache %}
        {% set links = {} %}
        {% for node in hubsat.list_declaring_nodes() if hubsat.get_declaration(node).kind in ['link', 'transactional_link'] %}
            {% do links.setdefault(hubsat.get_key_names(node) | join(','), []).append(node) %}
        {% endfor %}
        {% do cache.update(links=links) %}
    {% endif %}
    {% do return(cache.links.get(key_name | lower, [])) %}
{% endmacro %}
