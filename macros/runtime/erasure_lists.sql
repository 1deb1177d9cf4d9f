{# Writes the erasure lists, which resolve/erasure/lists.sql reads. They are insert-only. #}

{# Inserts the rows of `erasure` into its hub's list in this target, unless they already exist. #}
{% macro write_erasure(erasure) %}
    {% set list, options = hubsat.get_own_list(erasure.hub), hubsat.get_string_literal(tojson(erasure.options, sort_keys=true)) %}
    {% do hubsat.create_erasure_list(list, erasure.hub_key_type) if not hubsat.is_existing_relation(list) %}
    {% set hub_key = hubsat.find_column(hubsat.fetch_columns(list.render()), 'hub_key') %}
    {% set hub_key_sql = 'hub_key, ' if hub_key and hub_key.type | lower == erasure.hub_key_type | lower %}
    {% set statement %}
        insert into {{ list }} ({{ hub_key_sql }}business_key_hash, options, load_id, erased_at)
        select {{ hub_key_sql }}digest, {{ options }}, load_id, erased_at
        from {{ erasure.rows }} as erased_keys
        where not {{ hubsat.get_exists_condition(list, ['load_id', 'erased_at'], 'erased_keys', 'other.options = ' ~ options) }}
    {% endset %}
    {% do hubsat.execute_statements([statement]) %}
{% endmacro %}


{% macro create_erasure_list(list, hub_key_type) %}
    {% set text_type, index = hubsat.get_text_type(), hubsat.get_erasure_schema_index() %}
    {% do hubsat.create_missing_schema(list) %}
    {% set statement %}
        create table if not exists {{ list }} (
            {{ 'hub_key ' ~ hub_key_type ~ ',' if hub_key_type }}
            business_key_hash {{ text_type }}, options {{ text_type }}, load_id {{ text_type }},
            erased_at {{ hubsat.get_capabilities()['time'] }}
        )
    {% endset %}
    {% do hubsat.execute_statements([statement]) %}
    {% do hubsat.fetch_schema_tables(list).update({list.identifier | lower: 'BASE TABLE'}) %}
    {% if (list.database, list.schema) != (index.database, index.schema) %}
        {% do hubsat.create_missing_schema(index) %}
        {% set database_name, schema_name = hubsat.get_string_literal(list.database or ''), hubsat.get_string_literal(list.schema) %}
        {% do hubsat.execute_statements([
            'create table if not exists ' ~ index ~ ' (database_name ' ~ text_type ~ ', schema_name ' ~ text_type ~ ')',
            'insert into ' ~ index ~ ' values (' ~ database_name ~ ', ' ~ schema_name ~ ')',
        ]) %}
    {% endif %}
{% endmacro %}


{# Creates the schema of `relation` unless it exists. dbt's create_schema would commit the transaction. #}
{% macro create_missing_schema(relation) %}
    {% if not hubsat.fetch_schema_tables(relation) and not adapter.check_schema_exists(relation.database, relation.schema) %}
        {% do hubsat.execute_statements(['create schema if not exists ' ~ relation.without_identifier()]) %}
    {% endif %}
{% endmacro %}


{# Inserts the decisions in `options` that apply to every erased key of `hub`. Their row has a NULL digest. #}
{% macro write_hub_decisions(hub, options) %}
    {% set rows = '(select ' ~ hubsat.cast_to_text('null') ~ ' as digest, ' ~ hubsat.cast_to_text(hubsat.get_load_id()) ~ ' as load_id, '
        ~ hubsat.get_run_start() ~ ' as erased_at)' %}
    {% do hubsat.write_erasure({'hub': hub, 'options': options, 'rows': rows}) %}
{% endmacro %}


{# A list in stored format 1 reads its definitions from the hub's __loads table. This writes them into the list, so it must run
   before any other insert into the list, and before any change or drop of that table. #}
{% macro upgrade_erasure_list(hub) %}
    {% for list in hubsat.get_erasure_lists() | selectattr('hub.unique_id', 'eq', hub.unique_id) if list.is_format_1
        and list.relation.render() | lower == hubsat.get_own_list(hub).render() | lower %}
        {% for erasure in list.erasures %}
            {% do hubsat.write_erasure(erasure) %}
        {% endfor %}
    {% endfor %}
{% endmacro %}


{# Copies the erasure lists of the cloned target, in the first hook that `dbt clone` runs. dbt itself clones no metadata table. #}
{% macro clone_erasure_lists() %}
    {% if hubsat.get_cache('clone').setdefault('copied by', model.unique_id) != model.unique_id %}
        {% do return(none) %}
    {% endif %}
    {% for list in hubsat.get_erasure_lists() if not list.hub
        or list.relation.render() | lower != hubsat.get_own_list(list.hub).render() | lower %}
        {% do hubsat.raise_orphaned_list_error(list.relation) if not list.hub %}
        {% do hubsat.execute_statements(hubsat.get_primitive('get_begin_load_statements')(hubsat.get_own_list(list.hub).render())) %}
        {% do hubsat.upgrade_erasure_list(list.hub) %}
        {% for erasure in list.erasures %}
            {% do hubsat.write_erasure(erasure) %}
        {% endfor %}
        {% for options in list.hub_decisions %}
            {% set rows = '(select business_key_hash as digest, load_id, erased_at from ' ~ list.relation ~ ' where options = '
                ~ hubsat.get_string_literal(tojson(options, sort_keys=true)) ~ ')' %}
            {% do hubsat.write_erasure({'hub': list.hub, 'options': options, 'rows': rows}) %}
        {% endfor %}
    {% endfor %}
{% endmacro %}
