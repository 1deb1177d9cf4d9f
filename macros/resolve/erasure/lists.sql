{# Finds and reads the erasure lists: the __erased tables, whose columns are in docs/storage.md.
   An erasure is the rows of a list that share their `options`:
   hub, list    the hub's node, and the list's relation
   role, definition   how the digests were computed (see definitions.sql)
   has_hash_key  the same keys are also listed in the role 'hash_key'
   decisions    the `keep` and `include` that apply to it
   options      as they are written to a list
   rows         a subquery with the columns hub_key (of `hub_key_type`, if it has one), digest, load_id and erased_at #}

{# Returns the erasures of every hub. Raises an error for a list that belongs to no hub, since it would silently have no effect. #}
{% macro get_erasures() %}
    {% set lists = hubsat.get_erasure_lists() %}
    {% for erasure_list in lists if not erasure_list.hub %}
        {% do hubsat.raise_orphaned_list_error(erasure_list.relation) %}
    {% endfor %}
    {% do return(hubsat.merge_decisions(lists)) %}
{% endmacro %}


{% macro raise_orphaned_list_error(relation) %}
    {% set message %}
        {{ relation }} lists erased keys, but belongs to no hub of this project, so a load could store their data again.
        Do one of the following:
          - If its hub was renamed, rename the table to <the hub's table name>__erased, in the hub's schema.
          - If its hub and the source of those keys were removed for good, drop the table.
    {% endset %}
    {% do hubsat.raise_error('orphaned_erasure_list', message) %}
{% endmacro %}


{# Returns each list as a dict with `relation`, `hub`, `erasures` and `hub_decisions`. The first complete result is cached for the
   invocation. #}
{% macro get_erasure_lists() %}
    {% set cache = hubsat.get_cache('erasure lists') %}
    {% do return(cache.all if 'all' in cache else cache.setdefault('all', hubsat.fetch_erasure_lists())) %}
{% endmacro %}


{% macro fetch_erasure_lists() %}
    {% set lists = [] %}
    {% for database, schema in hubsat.fetch_erasure_schemas() %}
        {% for name in hubsat.fetch_schema_tables({'database': database, 'schema': schema}) | list
            if name.endswith('__erased') and (schema, name) not in hubsat.list_dbt_relations() %}
            {% do lists.append(hubsat.fetch_erasure_list(api.Relation.create(database, schema, name))) %}
        {% endfor %}
    {% endfor %}
    {% do return(lists | select | list) %}
{% endmacro %}


{# Returns the schemas of all vault models, of those that they are deferred to, and any other in which a list was written. #}
{% macro fetch_erasure_schemas() %}
    {% set nodes, index = hubsat.list_declaring_nodes(), hubsat.get_erasure_schema_index() %}
    {% set locations = nodes + nodes | map(attribute='defer_relation') | select | list %}
    {% set schemas = zip(locations | map(attribute='database'), locations | map(attribute='schema')) | list %}
    {% if hubsat.is_existing_relation(index) %}
        {% for database, schema in hubsat.fetch_rows('select database_name, schema_name from ' ~ index, in_transaction=false) %}
            {% do schemas.append((database or none, schema)) %}
        {% endfor %}
    {% endif %}
    {% do return(dict.fromkeys(schemas) | list) %}
{% endmacro %}


{# Returns the table in the target's schema that names the other schemas with a list. It persists if a hub moves to another schema. #}
{% macro get_erasure_schema_index() %}
    {% do return(api.Relation.create(target.database or none, target.schema, 'hubsat_erasure_schemas')) %}
{% endmacro %}


{# Returns the list at `relation`, or none if it is empty or belongs to another project. #}
{% macro fetch_erasure_list(relation) %}
    {% set stored_options = {} %}
    {% for row in hubsat.fetch_rows('select options from ' ~ relation ~ ' group by options order by max(erased_at)',
        in_transaction=false) %}
        {% do stored_options.update({row[0]: fromjson(row[0])}) %}
    {% endfor %}
    {% set recorded_options = stored_options.values() | selectattr('hub') | list %}
    {% set hub, hub_relation = hubsat.find_list_owner(relation, recorded_options) %}
    {% set packages = hubsat.list_declaring_nodes() | map(attribute='package_name') | list %}
    {% if not stored_options or (not hub and recorded_options and recorded_options[-1].hub.package not in packages) %}
        {% do return(none) %}
    {% endif %}

    {% set erasure_list = {'relation': relation, 'hub': hub, 'erasures': [], 'hub_decisions': recorded_options | rejectattr('role') | list,
        'is_format_1': not recorded_options} %}
    {% set hub_key = hubsat.find_column(hubsat.fetch_columns(relation.render(), in_transaction=false), 'hub_key') %}
    {% for text, options in stored_options.items() if hub and (options.role or not recorded_options) %}
        {% set rows = ', load_id, erased_at from ' ~ relation ~ ' where options = ' ~ hubsat.get_string_literal(text) ~ ')' %}
        {% set digests = {options.role or 'business_key': 'business_key_hash'} %}
        {# Stored format 1 has both digests in one row, and no definition. #}
        {% set definitions = {options.role: options.definition} if recorded_options
            else hubsat.fetch_stored_key_definitions(hub, hub_relation) %}
        {% do digests.update(hash_key=hubsat.get_hash_hex('hub_key', hub_key.type)) if not recorded_options and hub_key
            and definitions.hash_key %}
        {% for role, digest in digests.items() %}
            {% set erasure = hubsat.get_erasure(hub, role, definitions[role], options, options.has_hash_key or 'hash_key' in digests) %}
            {% do erasure_list.erasures.append(dict(erasure, list=relation, hub_key_type=hub_key.type if hub_key,
                rows='(select ' ~ ('hub_key, ' if hub_key else '') ~ digest ~ ' as digest' ~ rows)) %}
        {% endfor %}
    {% endfor %}
    {% do return(erasure_list) %}
{% endmacro %}


{# Returns an erasure without its rows. The keys of `options` are part of the stored format. #}
{% macro get_erasure(hub, role, definition, decisions, has_hash_key) %}
    {% set options = dict(hubsat.get_decision_options(hub, decisions), role=role, definition=definition, has_hash_key=has_hash_key) %}
    {% do return({'hub': hub, 'role': role, 'definition': definition, 'has_hash_key': has_hash_key, 'options': options,
        'decisions': {'keep': decisions.keep, 'include': decisions.include}}) %}
{% endmacro %}


{% macro get_decision_options(hub, decisions) %}
    {% do return({'hub': {'package': hub.package_name, 'name': hub.name}, 'keep': decisions.keep, 'include': decisions.include}) %}
{% endmacro %}


{# Returns the hub of a list and the relation whose metadata table it is. A renamed or moved hub is identified by the model name in
   `recorded_options` or else, if exactly one hub matches, by its sources and key. #}
{% macro find_list_owner(relation, recorded_options) %}
    {% set hubs, candidates = hubsat.list_declaring_nodes() | selectattr('config.meta.hubsat.kind', 'eq', 'hub') | list, {} %}
    {% for hub in hubs if not recorded_options
        or (hub.package_name, hub.name) == (recorded_options[-1].hub.package, recorded_options[-1].hub.name) %}
        {% for location in [hub, hub.get('defer_relation')] if location %}
            {% set hub_relation = api.Relation.create(location.database, location.schema, location.alias) %}
            {% if recorded_options or hubsat.get_metadata_relation(hub_relation, 'erased').render() | lower == relation.render() | lower %}
                {% do return((hub, hub_relation)) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {% for hub in hubs if recorded_options %}
        {% if hubsat.get_own_list(hub).render() | lower == relation.render() | lower %}
            {% do return((hub, none)) %}
        {% endif %}
        {% set definitions = hubsat.get_key_definitions(hub) if hubsat.get_table_inputs(hub) else {} %}
        {% for options in recorded_options if options.role in definitions %}
            {% for source_name, parts in options.definition.recipes.items()
                if definitions[options.role].recipes.get(source_name) == parts %}
                {% do candidates.update({hub.unique_id: hub}) %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {% do return((candidates.values() | first if candidates | length == 1 else none, none)) %}
{% endmacro %}


{# Returns the list to which this target writes a hub's erasures. #}
{% macro get_own_list(hub) %}
    {% do return(hubsat.get_metadata_relation(api.Relation.create(hub.database, hub.schema, hub.alias), 'erased')) %}
{% endmacro %}


{# Returns the erasures of these lists, each with the decisions that were made for all keys of its hub. #}
{% macro merge_decisions(lists) %}
    {% set erasures = [] %}
    {% for erasure in lists | map(attribute='erasures') | sum(start=[]) %}
        {% do erasures.append(dict(erasure, decisions=hubsat.complete_decisions(erasure.hub, erasure.decisions, lists))) %}
    {% endfor %}
    {% do return(erasures) %}
{% endmacro %}


{# Returns `key_decisions` merged with those for the whole hub. A key's decision on a model takes precedence over the hub's, and a later
   one over an earlier. `forgets`, in a decision for the whole hub, lists the included models that no longer existed. #}
{% macro complete_decisions(hub, key_decisions, lists) %}
    {% set hub_decisions = lists | selectattr('hub.unique_id', 'eq', hub.unique_id) | map(attribute='hub_decisions') | sum(start=[]) %}
    {% set by_model, removed_names = {}, hub_decisions | map(attribute='forgets') | sum(start=[]) %}
    {% set model_names = hubsat.list_declaring_nodes() | map(attribute='name') | list if removed_names %}
    {% for decisions in hub_decisions + [key_decisions] %}
        {% do by_model.update(dict.fromkeys(decisions.keep, none)) %}
        {% for name, columns in decisions.include.items() if name not in removed_names or name in model_names %}
            {% do by_model.update({name: columns}) %}
        {% endfor %}
    {% endfor %}
    {% do return({'keep': by_model.items() | rejectattr('1') | map('first') | sort, 'include': dict(by_model.items() | selectattr('1'))}) %}
{% endmacro %}
