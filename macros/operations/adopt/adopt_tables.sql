{# Runs the operation adopt. `column_mapping` is its argument `columns`. Returns whether any of `tables` is unmanaged. #}
{% macro adopt_tables(tables, column_mapping, deleted, apply) %}
    {% set unmanaged_tables, maps = [], {} %}
    {% do hubsat.begin_operation(tables, apply) %}
    {% for table in tables if not (table.loads and hubsat.fetch_last_load(table.loads).declaration
        and hubsat.find_system_column(hubsat.fetch_columns(table.target.render()), 'load_id')) %}
        {% set table_spec, columns = hubsat.resolve_table_specs(table.node)[table.part], hubsat.fetch_columns(table.target.render()) %}
        {% do table.update(spec=table_spec, columns=columns, row_count=hubsat.fetch_row_count(table.target), loads=table_spec.loads) %}
        {% do hubsat.log_info('takes over the ' ~ table_spec.kind | replace('_', ' ') ~ ' ' ~ table.name ~ ', with its ' ~ table.row_count
            ~ ' rows.') %}
        {% do hubsat.validate_adopted_keys(table, maps) %}
        {% do table.update(select=hubsat.get_adopted_rows_sql(table, column_mapping, deleted)) if not hubsat.has_system_columns(table) %}
        {% do unmanaged_tables.append(table) %}
    {% endfor %}
    {% do hubsat.drop_key_maps(maps) %}
    {% do hubsat.log_info('finds nothing to take over: hubsat has made or adopted '
        ~ (tables[-1].name if tables | length == 1 else 'every table') ~ '.') if not unmanaged_tables %}

    {% for table in unmanaged_tables if apply %}
        {% set table_spec = table.spec %}
        {% do hubsat.rewrite_table(table.target, table.select) if table.select %}
        {% set statements = hubsat.get_drop_metadata_statements(table_spec) if table.select else [] %}
        {% do statements.extend(hubsat.get_create_metadata_statements(table_spec)) %}
        {% for column in (table_spec.key + table_spec.hubs) | selectattr('surrogate', 'eq', 'hash') if table.select %}
            {% do statements.append(hubsat.get_primitive('get_drop_collation_sql')(table.target.render(), column)) %}
        {% endfor %}
        {% do hubsat.execute_statements(statements + hubsat.get_create_indexes_statements(table_spec)) %}
        {% do hubsat.log_operation(table, 'adopt', {'inserted': table.row_count if table.select else 0, 'table_rows': table.row_count},
            dict(hubsat.get_table_definition(table_spec), persisted_state={}), "'adopted'") %}
    {% endfor %}
    {% do return(unmanaged_tables != []) %}
{% endmacro %}


{# Returns whether the table has all system columns, which means that hubsat loaded it and only its metadata tables are missing. #}
{% macro has_system_columns(table) %}
    {% set system_names = hubsat.get_system_column_names() %}
    {% do return(hubsat.find_columns(table.columns,
        [system_names.load_id, system_names.valid_from, system_names.load_ts, system_names.record_source]
        + ([system_names.hashdiff, system_names.deleted, system_names.revision] if table.spec.partition_key else [])) != []) %}
{% endmacro %}


{# Recomputes the keys of a hub or link from their business keys, and verifies that a satellite's keys are among those. If they cannot be
   recomputed, the stage must contain at least one of them. #}
{% macro validate_adopted_keys(table, maps) %}
    {% set table_spec = table.spec %}
    {% for column in table_spec.key + table_spec.hubs if table_spec.kind != 'psa' %}
        {% set stored_column = hubsat.resolve_column(table.columns, column.name, 'key or hubs', table.target.render()) %}
        {% if column.surrogate == 'hash' and stored_column.kind != hubsat.get_type_kind(hubsat.get_hash_type()) %}
            {% set message %}
                {{ stored_column.name }} is stored as {{ stored_column.type | lower }} in {{ table.name }},
                but the stage produces {{ hubsat.get_hash_type() }}.
                Set the var hubsat_hash_profile to the package that loaded the table, or set hubsat_hash_type.
            {% endset %}
            {% do hubsat.raise_error('hash_type_mismatch', message) %}
        {% endif %}
    {% endfor %}
    {% set key = hubsat.get_stored_key_columns(table_spec, table.columns) %}
    {% if not table.row_count or table_spec.kind == 'psa' or table_spec.declared.parts %}
        {% do return(none) %}
    {% elif not hubsat.has_hash_key(table.node) %}
        {% do return(hubsat.validate_natural_key_spelling(table, key)) %}
    {% endif %}

    {% set owner = table.node if hubsat.is_hub_or_link(table_spec.kind)
        else (hubsat.get_parent_entities(table.node) | first or {}).node %}
    {% set key_map = hubsat.create_key_map(owner, maps)
        if owner and hubsat.get_capabilities()['supports_temporary_tables'] else {} %}
    {% set digits, remedy = hubsat.get_hash_hex('stored_rows.' ~ key[0].sql, key[0].type),
        "Set the vars hubsat_hash_profile and hubsat_hash_algorithm, and the key's columns in the stage, to those that produced them. "
        ~ 'docs/migrating.md in the package lists what else can differ.' %}
    {% if key_map.rows %}
        {% set query %}
            select count(*) as key_count, count(case when is_verified then 1 end) as verified_count,
                count(case when not (is_verified or lacks_part) then 1 end) as mismatch_count,
                min(case when not (is_verified or lacks_part) then old_key end) as example
            from (select {{ digits }} as digits from {{ table.target }} as stored_rows group by 1) as stored_keys
            left join {{ key_map.rows }} on digits = old_key
            where not {{ hubsat.get_ghost_hex_condition('digits') }}
        {% endset %}
        {% set total, verified_count, mismatches, example = hubsat.fetch_rows(query)[0] %}
        {% if mismatches or (total and not verified_count) %}
            {% set message %}
                {{ mismatches or total }} of the {{ total }} keys of {{ table.name }} differ from the hash keys that its stage computes
                from the business keys in {{ owner.name }}{{ ', such as ' ~ example if example }}.
                {{ remedy }}
            {% endset %}
            {% do hubsat.raise_error('adopted_key_mismatch', message) %}
        {% endif %}
        {% do hubsat.log_info('has verified ' ~ verified_count ~ ' of its ' ~ total ~ ' keys from their business keys.'
            ~ (' The others have no row in a hub or link.' if verified_count < total else '')) %}
        {% do return(none) %}
    {% endif %}

    {% set staged_selects = [] %}
    {% for source in table_spec.sources if source.columns %}
        {% do staged_selects.append('select ' ~ source.reads[table_spec.key[0].name].sql ~ ' from ' ~ source.rows) %}
    {% endfor %}
    {% set matched_count = hubsat.fetch_row_count(table.target, key[0].sql ~ ' in (' ~ staged_selects | join(' union all ') ~ ') and not '
        ~ hubsat.get_zero_key_condition(table_spec.key)) if staged_selects %}
    {% if not matched_count %}
        {% set message %}
            Cannot verify the keys of {{ table.name }}: {{ key_map.reason or 'no hub or link stores their business keys' }},
            and its stage has none of the keys. Build the stage as a view, over some rows that the table contains.
            {{ remedy }}
        {% endset %}
        {% do hubsat.raise_error('adopted_keys_unverifiable', message) %}
    {% endif %}
    {% do hubsat.log_info('cannot make its keys again, but the stage has those of ' ~ matched_count ~ ' rows.') %}
{% endmacro %}


{# Raises an error if two stored natural keys normalize to one, as they do if they differ only in case or surrounding spaces. #}
{% macro validate_natural_key_spelling(table, key) %}
    {% set exact_text = hubsat.get_natural_key_text(key, {'case_sensitive': true, 'trim': false}) %}
    {% for row in hubsat.fetch_rows('select min(' ~ exact_text ~ ') as min_key, max(' ~ exact_text ~ ') as max_key from ' ~ table.target
        ~ ' group by ' ~ hubsat.get_natural_key_text(key, table.spec.normalization)
        ~ ' having min(' ~ exact_text ~ ') <> max(' ~ exact_text ~ ') limit 1') %}
        {% set message %}
            {{ table.name }} has the keys '{{ row[0] }}' and '{{ row[1] }}', which hubsat would normalize to one key.
            Give the model key={'columns': ..., 'case_sensitive': true, 'trim': false}.
        {% endset %}
        {% do hubsat.raise_error('natural_key_collision', message) %}
    {% endfor %}
{% endmacro %}
