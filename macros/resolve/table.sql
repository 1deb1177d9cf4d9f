{# The table spec is everything that a loader knows before it reads a row. Nothing changes it once it is returned.
   kind, declared                the loader's name and its arguments
   target, stored                the relation to load, and whether it has been built. If so, `stored_columns` are its columns
   loading, virtual, sampled     this run inserts rows; the model is a view; the run has --sample
   sources                       see graph/sources.sql and loaders/records/source_values.sql. `source_type` is that of the first
   source_satellites             the table specs from which a multi-source satellite loads
   columns, output_columns       the user's columns, which `key`, `payload` and so on list by role, and all columns of a new row
   order                         the column of order_by, as a list
   link, driver, secondary_keys  see driving_key.sql
   loads, deliveries, repeats    the metadata tables, each with <name>_built, and has_<name> if it exists by the time that it is read
   cutoff, until, last_end       see add_cutoff
   dv, system_names              the SQL and the plain names of the system columns, by role
   hash, capabilities            the hash settings, and those of adapters/defaults.sql
   get_satellite_features and get_hub_link_features describe the other keys. #}

{# Returns the table spec of a loader's model. `target` is the relation to load, and `is_stored` is whether it has been built. #}
{% macro resolve_model_table(declared, arguments, target, is_stored, is_loading) %}
    {% do return(hubsat.resolve_multi_source_table(declared, arguments, target, is_stored, is_loading) if declared.parts
        else hubsat.resolve_table(declared, arguments, target, is_stored, is_loading)) %}
{% endmacro %}


{# Returns the table spec of `node`, the target of a test or an operation, with no batch skipped. `source_relations` maps the unique_id
   of a source to the relation to read for it. #}
{% macro resolve_node_table(node, is_stored, source_relations={}) %}
    {% set declared, link, items = dict(hubsat.get_declaration(node), virtual=false, is_recheck=true), hubsat.find_link_node(node), [] %}
    {% for item in hubsat.get_source_items(node) %}
        {% set relation = source_relations.get(item.node.unique_id) or hubsat.get_node_relation(item.node) %}
        {% do items.append(dict(item.items() | rejectattr('0', 'eq', 'node') | list, source=relation)) %}
    {% endfor %}
    {% set arguments = {'source': items[0].source if declared.kind == 'psa' else items, 'key': declared.key,
        'link': hubsat.get_node_relation(link) if link else none} %}
    {% do return(hubsat.resolve_model_table(declared, arguments, hubsat.get_node_relation(node), is_stored, false)) %}
{% endmacro %}


{% macro resolve_table(declared, arguments, target, is_stored, is_loading, sources=none) %}
    {% set is_psa, is_insert_once = declared.kind == 'psa', hubsat.is_insert_once(declared.kind) %}
    {% set capabilities, is_unit_test = hubsat.get_capabilities(), hubsat.get_run_mode() == 'unit_test' %}
    {% do hubsat.validate_column_count(hubsat.convert_to_list(declared.get('payload')) | length
        + hubsat.convert_to_list(declared.extra) | length) if capabilities.max_column_count %}
    {% set sources = sources or ([hubsat.resolve_psa_source(arguments.source, declared)] if is_psa
        else hubsat.resolve_sources(arguments.source)) %}
    {% set table = {
        'kind': declared.kind,
        'declared': declared,
        'sources': sources,
        'source_type': sources[0].source_type,
        'source_satellites': sources[0].satellites or [],
        'target': target,
        'stored': is_stored,
        'stored_columns': hubsat.fetch_columns(target.render(), in_transaction=false) if is_stored and not is_unit_test else none,
        'loading': is_loading,
        'virtual': declared.virtual == true,
        'sampled': hubsat.is_sample(),
        'where': declared.where if not is_psa,
        'normalization': declared.normalization,
        'end_dates': declared.get('end_dates') == true,
        'ghost': hubsat.has_ghost(declared),
        'run_start': hubsat.get_run_start(),
        'load_id': 'null' if declared.virtual else hubsat.get_load_id(),
        'capabilities': capabilities,
        'system_names': hubsat.get_system_column_names(),
        'hash': hubsat.get_model_hash_settings(),
        'recomputes_from': 'parts' if declared.parts else none,
        'link': none, 'joined_load_ts': none, 'driver': [], 'secondary_keys': [], 'link_key_columns': [], 'order': [], 'type_conflicts': [],
    } %}
    {% do hubsat.add_table_columns(table, dict(declared, **hubsat.get_psa_arguments(declared, sources[0].columns)) if is_psa
        else declared) %}
    {% do hubsat.add_joined_load_ts(table) if table.source_type.joined and not is_insert_once %}
    {% do hubsat.add_sequence(table) if declared.sequence %}
    {% do hubsat.add_driving_key(table, arguments.link, declared.driver) if arguments.get('link') %}
    {% do hubsat.add_psa_usage(table) if table.source_type.psa and not is_insert_once %}
    {% for source in sources %}
        {% do hubsat.validate_audit_columns(table, source) if source.columns and not hubsat.is_compile_only() %}
        {% do hubsat.add_unfiltered_psa(source) if source.columns and table.recomputes_from == 'psa' and source.source_type.psa.filtered
            and not hubsat.is_compile_only() %}
        {% for column in table.columns + table.driver + table.secondary_keys if column.get('key_definitions') %}
            {% set parts = (source.key_parts or {}).get(source.reads[column.name].name | lower) %}
            {% do source.parts.update({column.name: parts} if parts else {}) %}
        {% endfor %}
    {% endfor %}
    {% do hubsat.add_order_column(table) if table.source_type.ordered and sources | length == 1 and not table.recomputes_from %}
    {% if table.stored_columns %}
        {% do hubsat.convert_text_columns(table, table.columns + table.order, sources, table.where) %}
        {% do hubsat.use_converted_content(sources[0]) if is_psa %}
    {% endif %}
    {% if not (is_unit_test or table.virtual or declared.parts) %}
        {% do hubsat.add_cutoff(table) if hubsat.get_setting('load_until') is not none %}
        {% do hubsat.add_erasures(table) if table.kind not in ['hub', 'link'] and hubsat.get_erasure_lists() %}
    {% endif %}
    {% do hubsat.add_metadata_tables(table, is_unit_test) %}
    {% do hubsat.validate_table_spec(table, is_insert_once) %}
    {% do hubsat.add_loader_features(table, is_insert_once) %}
    {% do return(table) %}
{% endmacro %}


{% macro add_metadata_tables(table, is_unit_test) %}
    {% set purposes = ['loads', 'deliveries', 'repeats'] %}
    {% set schema_tables = hubsat.fetch_schema_tables(table.target) if table.stored_columns else [] %}
    {% for purpose, relation in zip(purposes, [none] * 3 if is_unit_test else hubsat.get_metadata_relations(table.target, purposes)) %}
        {% set is_built = not is_unit_test and relation.identifier | lower in schema_tables %}
        {% do table.update({purpose: relation, purpose ~ '_built': is_built, 'has_' ~ purpose: is_built
            or (table.stored and table.loading)}) %}
    {% endfor %}
{% endmacro %}


{% macro add_loader_features(table, is_insert_once) %}
    {% if is_insert_once %}
        {% do table.update(hubsat.get_hub_link_features(table)) %}
        {% do table.update(uncovered=hubsat.get_uncovered_columns(table) if table.hubs else []) %}
    {% else %}
        {% do table.update(hubsat.get_satellite_features(table)) %}
        {% do table.update(output_columns=hubsat.get_satellite_output_columns(table)) %}
    {% endif %}
    {% for source in table.sources %}
        {% do source.update(hubsat.get_source_reads(table, source)) %}
    {% endfor %}
    {% set is_batched = table.sources | selectattr('batch_column') | list != [] %}
    {% do table.update(is_batched=is_batched, has_metadata_tables=table.loads_built and (table.deliveries_built or not is_batched)) %}
{% endmacro %}


{# Adds `has_psa_key`, and `recomputes_from` = 'psa' if the satellite must read more than the PSA's new rows. It need not if it has the
   PSA's key, unless a filter could later remove a row of a join. #}
{% macro add_psa_usage(table) %}
    {% do table.update(has_psa_key=hubsat.has_psa_key(table)) %}
    {% if table.kind not in ['satellite', 'status_satellite'] or table.link or not table.has_psa_key
        or (table.source_type.has_join and (table.where or table.source_type.psa.filtered)) %}
        {% do table.update(recomputes_from='psa', secondary_keys=[]) %}
    {% endif %}
{% endmacro %}


{# Over a PSA, the order of a key's rows is their revision. #}
{% macro add_order_column(table) %}
    {% set system_names = table.system_names %}
    {% do table.sources[0].renames.update({system_names.order | lower: system_names.revision} if table.source_type.psa else {}) %}
    {% do table.update(order=[dict(hubsat.resolve_table_column(table.sources, table, system_names.order, 'order_by'),
        sql=table.dv.order)]) %}
{% endmacro %}


{# Over a psa_join, a satellite orders records and forms sets by the load timestamps of the driving stage, as if there were no join. Adds
   the join's own load timestamp as an extra column, which is the one stored as dv_load_ts. #}
{% macro add_joined_load_ts(table) %}
    {% set source_column = hubsat.make_column(hubsat.get_system_column_names().load_ts, hubsat.get_timestamp_type()) %}
    {% set column = dict(source_column, name=table.dv.joined_load_ts, sql=table.dv.joined_load_ts) %}
    {% do table.sources[0].reads.update({column.name: source_column}) %}
    {% do table.update(joined_load_ts=column, extra=table.extra + [column], columns=table.columns + [column]) %}
{% endmacro %}


{# Adds the sequence key. The business key or the link's keys then identify a row, and the sequence only numbers it. #}
{% macro add_sequence(table) %}
    {% set name = table.declared.sequence %}
    {% if table.declared.key %}
        {% do hubsat.raise_error('conflicting_arguments', 'Both key and sequence are set. A sequence key replaces a hash key: keep one.') %}
    {% elif hubsat.find_column(table.columns, name) or name | lower in hubsat.get_system_column_names().values() %}
        {% set message %}sequence='{{ name }}' is the name of another column of the table. Choose a new name.{% endset %}
        {% do hubsat.raise_error('duplicate_column', message) %}
    {% endif %}
    {% set metadata_relation = hubsat.get_metadata_relation(table.target, 'sequence') if table.loading else none %}
    {% do table.update(key=table.business_key + table.hubs + table.child_key,
        sequence=dict(hubsat.make_generated_column(name), table=metadata_relation, surrogate='sequence')) %}
{% endmacro %}


{# Returns whether a satellite's driving key, or else its key, has the same parts and normalization as the PSA's key. #}
{% macro has_psa_key(table) %}
    {% set source, parts = table.sources[0], [] %}
    {% for column in table.driver or table.key %}
        {% for part in hubsat.expand_key_parts(source.node, source.reads[column.name].name, column.normalization or table.normalization) %}
            {% do parts.append(dict(part, column=part.column | lower)) %}
        {% endfor %}
    {% endfor %}
    {% do return(parts | sort(attribute='column') == table.source_type.psa.key | sort(attribute='column')) %}
{% endmacro %}


{% macro validate_audit_columns(table, source) %}
    {% set source_type, system_names = source.source_type, table.system_names %}
    {% set required_roles = {
        'valid_from': true, 'load_ts': true, 'record_source': true, 'order': source_type.ordered and not source_type.psa,
        'revision': source_type.psa, 'key_hash': table.recomputes_from == 'psa', 'source_load_ts': source_type.joined,
        'deleted': source_type.deletes, 'deleted_at': source_type.deleted_at, 'valid_to': source_type.valid_to,
    } %}
    {% for role in required_roles if required_roles[role] and system_names[role] not in source.by_name
        and not hubsat.find_column(source.columns, system_names[role]) %}
        {% set message %}
            {{ source.name }} has no column {{ system_names[role] }}.
            Rebuild the stage, and select its dv_ columns in every model between it and this one.
        {% endset %}
        {% do hubsat.raise_error('system_column_missing', message) %}
    {% endfor %}
{% endmacro %}


{# Adds `unfiltered`, the relation with all rows of the PSA that `source` filters. #}
{% macro add_unfiltered_psa(source) %}
    {% set node = hubsat.get_node(source.source_type.psa.node) %}
    {% do source.update(unfiltered=hubsat.find_built_relation(node)) %}
    {% if not source.unfiltered %}
        {% set message %}
            The load must read the rows of {{ node.name }} that {{ source.name }} filters out, but {{ node.name }} is ephemeral.
            Make it a view.
        {% endset %}
        {% do hubsat.raise_error('ephemeral_psa_source', message) %}
    {% endif %}
{% endmacro %}


{# Adds the `cutoff` from the var hubsat_load_until. An end after `last_end` stays open, since its successor may be past the cutoff. Neither
   may exclude the input of a stored row: that would retract an end date or a PSA record. #}
{% macro add_cutoff(table) %}
    {% set load_until = hubsat.get_setting('load_until') %}
    {% do hubsat.validate_arguments('the var', {'hubsat_load_until': load_until}, {'hubsat_load_until': 'time'}) %}
    {% set until = hubsat.parse_timestamp_argument(load_until, 'hubsat_load_until') | string %}
    {% set max_valid_from = hubsat.fetch_rows('select ' ~ hubsat.format_timestamp('max(' ~ table.dv.valid_from ~ ')') ~ ' from '
        ~ table.target, in_transaction=false)[0][0]
        if (table.recomputes_from or table.source_type.valid_to) and hubsat.find_system_column(table.stored_columns, 'valid_from') %}
    {% set last_end = hubsat.get_timestamp_literal([until, max_valid_from | string if max_valid_from else until] | max) %}
    {% do table.update(until=until, cutoff=last_end if table.recomputes_from else hubsat.get_timestamp_literal(until), last_end=last_end) %}
{% endmacro %}


{# Returns whether a table gets a ghost record. A PSA and a source satellite (`is_part`) do not: the tables that load from them would read
   it as a source row. #}
{% macro has_ghost(declared) %}
    {% set is_enabled = hubsat.get_setting('ghost_records') %}
    {% do hubsat.validate_arguments('the var', {'hubsat_ghost_records': is_enabled}, {'hubsat_ghost_records': 'boolean'})
        if is_enabled is not boolean %}
    {% do return(is_enabled and declared.kind != 'psa' and not declared.is_part and hubsat.get_run_mode() != 'unit_test'
        and (declared.virtual or not invocation_args_dict.get('empty'))) %}
{% endmacro %}
