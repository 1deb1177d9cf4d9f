{# Raises an error for a declaration that cannot be loaded, before any data is read. #}
{% macro validate_table_spec(table, is_insert_once) %}
    {% set declared, system_names = table.declared, table.system_names %}
    {% if not table.key %}
        {% do hubsat.raise_error('reserved_column', 'The key argument names only dv_ system columns. Name a hash key of the stage.') %}
    {% elif table.sources | length > 1 and not is_insert_once %}
        {% set message %}
            {{ table.kind }}() has several sources. Give each source its own satellite
            {%- if table.kind == 'satellite' %}, or list the payload of each source,
            as in [{'source': ref(...), 'payload': [...]}, ...]{% endif %}.
        {% endset %}
        {% do hubsat.raise_error('too_many_sources', message) %}
    {% elif table.kind == 'hub' and table.key[0].surrogate == 'hash' and not declared.business_key %}
        {% set message %}
            hub() has no business_key. Add business_key=<the columns that {{ table.key[0].name }} is computed from>.
        {% endset %}
        {% do hubsat.raise_error('missing_argument', message) %}
    {% endif %}
    {% do hubsat.validate_satellite_options(table)
        if declared.driver or table.link or declared.zero_records or table.end_dates or table.kind == 'status_satellite' %}
    {% for source in table.sources if table.kind == 'hub' and table.key[0].surrogate == 'hash' %}
        {% do hubsat.validate_business_key(table, source) %}
    {% endfor %}
    {% if table.kind.endswith('satellite') and table.key | length == 1 and table.key[0].key_definitions and table.recomputes_from != 'parts'
        and (table.key[0].key_definitions.values() | first) | length > 1 %}
        {% do hubsat.validate_link_key_order(table) %}
    {% endif %}
    {% for source in table.sources if table.virtual or source.source_type.changes_only or source.source_type.has_join %}
        {% do hubsat.validate_psa_usage(table, source) %}
    {% endfor %}

    {% set stored_names = (table.stored_columns or []) | map(attribute='name') | list %}
    {% for role in ['valid_from', 'load_ts', 'record_source', 'load_id']
        + ([] if is_insert_once else ['hashdiff', 'deleted', 'revision'])
        if stored_names and system_names[role] not in stored_names %}
        {% do hubsat.raise_unmanaged_table_error(table, 'no column ' ~ system_names[role] ~ ' in it') %}
    {% endfor %}
    {% if system_names.is_current in stored_names and not table.end_dates %}
        {% set message %}
            The table has stored end dates, but end_dates is no longer set, so they would become stale.
            Restore end_dates=true, or drop the columns {{ [system_names.valid_to, system_names.is_current, system_names.updated_by]
                | join(', ') }}.
        {% endset %}
        {% do hubsat.raise_error('end_dates_removed', message) %}
    {% endif %}
{% endmacro %}


{% macro validate_satellite_options(table) %}
    {% set declared, source_type = table.declared, table.source_type %}
    {% if table.kind == 'satellite' and (declared.driver and not table.link or table.link and not declared.driver) %}
        {% set message %}
            Only one of link and driver is set. A link satellite with a driving key needs both, and any other satellite neither.
        {% endset %}
        {% do hubsat.raise_error('missing_argument', message) %}
    {% elif declared.get('zero_records') and not table.end_dates %}
        {% set message %}
            zero_records requires end_dates. Add end_dates=true, or pass zero_records to hubsat.history instead.
        {% endset %}
        {% do hubsat.raise_error('missing_argument', message) %}
    {% elif table.end_dates and not table.virtual and hubsat.get_primitive('get_update_restriction')() %}
        {% set message %}
            end_dates requires updates of stored rows, but {{ hubsat.get_primitive('get_update_restriction')() }}.
            Remove end_dates, and read the periods with hubsat.history.
        {% endset %}
        {% do hubsat.raise_error('unsupported_on_engine', message) %}
    {% elif table.kind == 'status_satellite' and not (source_type.kind == 'snapshot' or source_type.deletes or source_type.valid_to) %}
        {% set message %}
            A status satellite records deletes, but {{ table.sources[0].name }} never deletes a key.
            Set snapshot, deleted or valid_to in the stage.
        {% endset %}
        {% do hubsat.raise_error('source_without_deletes', message) %}
    {% endif %}
{% endmacro %}


{# Raises an error if business_key names the columns of another hash key. It may be a variant of the hashed columns. #}
{% macro validate_business_key(table, source) %}
    {% set stage, key, business_key_names = hubsat.get_declaration(source.node), source.reads[table.key[0].name].name, [] %}
    {% for column in table.business_key %}
        {% do business_key_names.append(source.reads[column.name].name | lower) %}
    {% endfor %}
    {% set parts = source.key_definitions.get(key | lower, []) | map(attribute='column') | list %}
    {% set related_names = parts | map('lower') | list %}
    {% for name, sql in (stage.columns or {}).items() %}
        {% for part in parts %}
            {% do related_names.append(name | lower) if hubsat.has_identifier(sql, part) %}
        {% endfor %}
        {% for column in business_key_names %}
            {% do related_names.append(column) if name | lower in related_names and hubsat.has_identifier(sql, column) %}
        {% endfor %}
    {% endfor %}
    {% for other_key in stage.get('keys') or {} if parts and not business_key_names | select('in', related_names) | list
        and hubsat.get_hash_key_definition(source.node, other_key) | map(attribute='column') | map('lower') | sort == business_key_names
        | sort %}
        {% set message %}
            business_key names the business key of {{ other_key }}, but {{ source.name }} computes {{ key }} from {{ parts | join(', ') }}.
            Set business_key to those columns, or key to {{ other_key }}.
        {% endset %}
        {% do hubsat.raise_error('business_key_mismatch', message) %}
    {% endfor %}
{% endmacro %}


{% macro raise_unmanaged_table_error(table, evidence) %}
    {% set name = hubsat.get_target_node().name %}
    {% set message %}
        hubsat neither created nor adopted {{ table.target }}, and finds {{ evidence }}. Do one of the following:
          - If the table is this {{ table.kind | replace('_', ' ') }}, run dbt run-operation hubsat.adopt --args '{model: {{ name }}}'.
          - If it is another table, rename the model.
          - If the var hubsat_columns has changed, rename the column to match.
    {% endset %}
    {% do hubsat.raise_error('unmanaged_table', message) %}
{% endmacro %}


{# Raises an error if `table` requires a PSA that `source` does not read, or is incompatible with the one that it reads. #}
{% macro validate_psa_usage(table, source) %}
    {% set source_type = source.source_type %}
    {% if table.kind == 'record_tracking_satellite' and source_type.changes_only %}
        {% set message %}
            A record tracking satellite needs every observation of a key, but {{ source.name }} reads a PSA, which drops unchanged records.
            Load the satellite from a stage over the raw source.
        {% endset %}
        {% do hubsat.raise_error('record_tracking_from_psa', message) %}
    {% elif table.kind in ['effectivity_satellite', 'multi_active_satellite'] and source_type.changes_only
        and not (source_type.psa or source_type.valid_to) %}
        {% set message %}
            {{ table.kind }}() needs whole sets, but {{ source.name }} has only the changes of a PSA, without its timeline.
            Read a single PSA, select its dv_ columns, and do not set valid_from in the stage.
        {% endset %}
        {% do hubsat.raise_error('psa_timeline_missing', message) %}
    {% elif table.link and table.link.virtual and source_type.has_join and not (table.virtual or table.declared.is_recheck) %}
        {% set message %}
            The model is a table, but its link {{ table.link.name }} is a view over a join, which loses a relationship when a lookup
            is corrected. Make both virtual, or neither.
        {% endset %}
        {% do hubsat.raise_error('virtual_link_mismatch', message) %}
    {% elif table.virtual and not source_type.changes_only and hubsat.get_run_mode() != 'unit_test' %}
        {% set message %}
            The model is virtual, but {{ source.name }} does not read a PSA, so the view would lose its history.
            Add a hubsat.psa over the source.
        {% endset %}
        {% do hubsat.raise_error('virtual_without_psa', message) %}
    {% endif %}
    {% for name in ['end_dates', 'sequence'] if table.virtual and table.declared[name] %}
        {% set message %}
            The model sets both virtual and {{ name }}, but a view cannot store its {{ name }}.
            {{ 'Read the periods with hubsat.history.' if name == 'end_dates' else 'Use a hash key, or load the model as a table.' }}
        {% endset %}
        {% do hubsat.raise_error('conflicting_arguments', message) %}
    {% endfor %}
{% endmacro %}


{# Raises an error if a satellite's stage hashes a link's key from the same columns as the link's stages, but in another order. #}
{% macro validate_link_key_order(table) %}
    {% set source, key_name, conflicts = table.sources[0], table.key[0].name, [] %}
    {% for link in hubsat.find_links_by_key(key_name) if not table.link or link.name == table.link.name %}
        {% set declared = hubsat.get_declaration(link) %}
        {% set names = hubsat.get_names(declared.hubs) + hubsat.convert_to_list(declared.child_key) %}
        {% set signature = hubsat.get_key_signature(source.node, source.reads[key_name].name,
            hubsat.get_source_names(names, source.renames)) %}
        {% set order = signature | map(attribute='column_name') | select | list %}
        {# A declaration holds no refs, so each parent is tried with the renames of each source item. #}
        {% for parent in hubsat.get_parent_nodes(link) %}
            {% for item in hubsat.convert_to_list(declared.source) or [none] %}
                {% set renames = hubsat.index_by_lowercase_name(item.get('columns') if item else none) %}
                {% set link_signature = hubsat.get_key_signature(parent, renames.get(key_name | lower, key_name),
                    hubsat.get_source_names(names, renames)) %}
                {% set link_order = link_signature | map(attribute='column_name') | select | list %}
                {% if link_order == order %}
                    {% do return(none) %}
                {% elif link_order | sort == order | sort %}
                    {% do conflicts.append((link.name, [(parent.name, link_signature), (source.name, signature)])) %}
                {% endif %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {% for link_name, definitions in conflicts[:1] %}
        {% do hubsat.raise_key_definition_error(key_name, definitions, 'its rows would match none in ' ~ link_name) %}
    {% endfor %}
{% endmacro %}


{# `definitions` are pairs of a stage's name and its signature. #}
{% macro raise_key_definition_error(key_name, definitions, consequence) %}
    {% set message %}
        The stages define {{ key_name }} differently, so {{ consequence }}:
        {%- for stage_name, signature in definitions %}
          - {{ stage_name }}:
            {%- for part in signature %} {{ 'a prefix' if part.is_prefix else part.column_name or 'another column' }}
                {{- ' (case_sensitive)' if part.case_sensitive }}{{ ' (not trimmed)' if not part.trim }}{{ ',' if not loop.last }}
            {%- endfor %}
        {%- endfor %}
        Give it the same columns, order, case_sensitive, trim and prefix in each. If keys of both are stored, then run hubsat.rehash.
    {% endset %}
    {% do hubsat.raise_error('key_definition_mismatch', message) %}
{% endmacro %}
