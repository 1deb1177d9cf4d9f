{# Returns the metadata table of `relation` for each of `purposes`, in the same schema. #}
{% macro get_metadata_relations(relation, purposes) %}
    {% set metadata_relations, dbt_relations = [], hubsat.list_dbt_relations() %}
    {% set max_length = hubsat.get_capabilities()['max_identifier_length'] %}
    {% for purpose in purposes %}
        {% set name = relation.identifier ~ '__' ~ purpose %}
        {% set name = hubsat.get_short_metadata_name(relation, purpose, max_length)
            if name | urlencode | length > max_length and hubsat.get_byte_count(name) > max_length else name %}
        {% do hubsat.raise_metadata_name_error(relation, name) if (relation.schema, name) in dbt_relations %}
        {% do metadata_relations.append(relation.replace_path(identifier=name)) %}
    {% endfor %}
    {% do return(metadata_relations) %}
{% endmacro %}


{# Returns a name truncated to `max_length` bytes, with a digest to keep it unique. #}
{% macro get_short_metadata_name(relation, purpose, max_length) %}
    {% set suffix = '_' ~ local_md5(relation.identifier ~ (purpose if purpose | length > 12 else ''))[:8] ~ '__'
        ~ hubsat.truncate_text(purpose, 24) %}
    {% do return(hubsat.truncate_text(relation.identifier, max_length - hubsat.get_byte_count(suffix)) ~ suffix) %}
{% endmacro %}


{% macro raise_metadata_name_error(relation, name) %}
    {% set message %}
        The metadata table {{ name }} has the same name as a model, seed or snapshot.
        Rename that node or {{ relation.identifier }}.
    {% endset %}
    {% do hubsat.raise_error('metadata_table_name_conflict', message) %}
{% endmacro %}


{% macro get_metadata_relation(relation, purpose) %}{% do return(hubsat.get_metadata_relations(relation, [purpose])[0]) %}{% endmacro %}


{# Returns the (schema, name) of every model, seed and snapshot, as the keys of a dict. #}
{% macro list_dbt_relations() %}
    {% set cache = hubsat.get_cache('dbt relations') %}
    {% if not cache %}
        {% set nodes = hubsat.list_nodes(['model', 'seed', 'snapshot']) %}
        {% do cache.update(dict.fromkeys(zip(nodes | map(attribute='schema'), nodes | map(attribute='alias')))) %}
    {% endif %}
    {% do return(cache) %}
{% endmacro %}


{# Returns {lowercase name: table type} for the schema of `relation`. The result is cached for the invocation. #}
{% macro fetch_schema_tables(relation) %}
    {% set cache, schema = hubsat.get_cache('schemas'), (relation.database, relation.schema) %}
    {% if schema not in cache %}
        {% set table_rows = hubsat.fetch_rows(hubsat.get_primitive('get_list_tables_sql')(*schema), in_transaction=false) %}
        {% do cache.update({schema: dict(zip(table_rows | map(attribute='1') | map('lower'), table_rows | map(attribute='2')))}) %}
    {% endif %}
    {% do return(cache[schema]) %}
{% endmacro %}


{% macro is_existing_relation(relation) %}{% do return(relation.identifier | lower in hubsat.fetch_schema_tables(relation)) %}{% endmacro %}


{# Returns is_incremental(), but skips dbt's linear search of the schema if fetch_schema_tables() lists this model's table. #}
{% macro is_incremental_load(mode) %}
    {% set is_existing_table = mode != 'unit_test' and hubsat.fetch_schema_tables(this).get(this.identifier | lower) == 'BASE TABLE' %}
    {% do return(not should_full_refresh() if is_existing_table else is_incremental()) %}
{% endmacro %}
