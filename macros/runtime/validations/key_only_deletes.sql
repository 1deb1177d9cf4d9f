{# Raises an error for a CDC delete that has only the source's primary key, if the satellite's key has other parts. It would delete a
   key that never existed, and the real key would stay current. Only a PSA has the deleted row's last values. #}
{% macro validate_key_only_deletes(plan) %}
    {% set table, source, ctes = plan.table, plan.table.sources[0], plan.ctes[:] %}
    {% set is_key_only = table.dv.deleted ~ ' and ' ~ hubsat.get_blank_payload_condition(table, source) %}
    {% call hubsat.add_cte(ctes, 'key_only_deletes', ['staged']) %}
        select *
        from staged
        where {{ is_key_only }}
    {% endcall %}
    {% set example = hubsat.find_delete_without_driving_key(table, ctes) if table.driver
        else (plan.profiles[0].zero_key_count
            and hubsat.fetch_example(table, ctes, 'key_only_deletes', hubsat.get_zero_key_condition(table.key)))
        or hubsat.find_delete_without_key_part(table, ctes, is_key_only) %}
    {% do hubsat.raise_key_only_delete_error(source.name, example) if example %}
{% endmacro %}


{# Returns the condition that the payload is blank, except for columns that a key-only delete may fill: parts of hash keys,
   timestamps and derived values. #}
{% macro get_blank_payload_condition(table, source) %}
    {% set source_columns, key_parts, payload = [], [], [] %}
    {% for column in hubsat.get_source_columns(source) %}
        {% set key_definition = hubsat.get_hash_key_definition(source.node, column.name) %}
        {% do key_parts.extend(key_definition | map(attribute='column') | map('lower')) if key_definition
            else source_columns.append(column) %}
    {% endfor %}
    {% set data_names = hubsat.get_data_columns(source.node, source_columns) | map(attribute='name') | map('lower')
        | reject('in', key_parts) | list %}
    {% for column in table.payload if source.reads[column.name].name | lower in data_names %}
        {% do payload.append(column) %}
    {% endfor %}
    {% do return(hubsat.get_all_blank_condition(payload) if payload else 'true') %}
{% endmacro %}


{# Returns an example of a key-only delete whose key has a NULL part and has never been live, or none. Appends to `ctes`. #}
{% macro find_delete_without_key_part(table, ctes, is_key_only) %}
    {% set dv, source = table.dv, table.sources[0] %}
    {% set conditions, source_columns = [], hubsat.get_source_columns(source) %}
    {% for column in table.key %}
        {% set hash_key, missing_parts = source.reads[column.name], [] %}
        {% set key_definition = hubsat.get_hash_key_definition(source.node, hash_key.name) or [] %}
        {% if table.key | length > 1 %}
            {% do conditions.append(hubsat.get_zero_key_condition([column]) if column.surrogate
                else hubsat.get_all_blank_condition([column])) %}
        {% endif %}
        {# A key part appears as a source column, or as a hub key that is computed from it. #}
        {% for candidate in source_columns if key_definition | length > 1 %}
            {% set parts = hubsat.get_hash_key_definition(source.node, candidate.name) %}
            {% if parts and parts | length < key_definition | length and not parts | reject('in', key_definition) | list %}
                {% do missing_parts.append(candidate.sql ~ ' = ' ~ hubsat.get_model_hash_settings().zero) %}
            {% elif not parts and candidate.name | lower in key_definition | map(attribute='column') | map('lower') %}
                {% do missing_parts.append(hubsat.get_all_blank_condition([candidate])) %}
            {% endif %}
        {% endfor %}
        {% set condition %}
            {{ column.sql }} in (
                select {{ hash_key.sql }}
                from {{ source.relation }}
                where {{ dv.deleted }} and ({{ missing_parts | join(' or ') }})
                    {{ 'and not coalesce(' ~ source.erased ~ ', false)' if source.erased }}
            )
        {% endset %}
        {% do conditions.append(condition) if missing_parts %}
    {% endfor %}
    {% call hubsat.add_cte(ctes, 'staged_live_keys', ['keyed']) %}
        select {{ hubsat.get_column_csv(table.key) }}
        from keyed
        where not ({{ is_key_only }})
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'unmatched_deletes', ['keyed', 'staged_live_keys', table.stored_cte]) %}
        select *
        from keyed
        where {{ is_key_only }}
            and not {{ hubsat.get_exists_condition('staged_live_keys', table.key, 'keyed') }}
            {{ 'and not ' ~ hubsat.get_exists_condition(table.stored_cte, table.key, 'keyed') if table.stored }}
    {% endcall %}
    {% do return(hubsat.find_first_example(table, ctes, 'unmatched_deletes', conditions, [source.relation])) %}
{% endmacro %}


{# Returns an example of a key-only delete that lacks a driving key while a link row matches its other keys, or none.
   Appends to `ctes`. #}
{% macro find_delete_without_driving_key(table, ctes) %}
    {% set link_columns, conditions = table.driver + table.secondary_keys, [] %}
    {% do hubsat.add_driving_key_cte(ctes, table.link, table.driver, table.secondary_keys, 'link_rows') %}
    {% call hubsat.add_cte(ctes, 'unmatched_deletes', ['key_only_deletes', 'link_rows']) %}
        select *
        from key_only_deletes
        where ({{ hubsat.get_missing_key_conditions(table.driver) | join(' or ') }})
            and not {{ hubsat.get_exists_condition('link_rows', table.key, 'key_only_deletes') }}
    {% endcall %}
    {% set match_conditions = [] %}
    {% for column in link_columns %}
        {% do match_conditions.append('(' ~ hubsat.get_zero_key_condition([column], 'unmatched_deletes') ~ ' or '
            ~ hubsat.get_equality_condition([column], 'other', 'unmatched_deletes') ~ ')') %}
    {% endfor %}
    {# One condition for each column, so that every join has an equality. #}
    {% for column in link_columns %}
        {% do conditions.append('not ' ~ hubsat.get_zero_key_condition([column]) ~ ' and '
            ~ hubsat.get_exists_condition('link_rows', [column], 'unmatched_deletes', match_conditions | join('\nand '))) %}
    {% endfor %}
    {% do return(hubsat.find_first_example(table, ctes, 'unmatched_deletes', conditions, ['link_rows'])) %}
{% endmacro %}


{% macro raise_key_only_delete_error(source_name, example) %}
    {% set message %}
        {{ source_name }} has a delete for {{ example }}, which lacks a part of the key and matches no row that was ever live.
        If deletes carry only the source's primary key, the deleted row would stay current. Do one of the following:
          - Put a hubsat.psa with key=<primary key> between the source and the stage. It gives each delete its row's last values.
          - Make the source send the whole row with each delete.
          - If this delete concerns no row, leave it out with the where argument.
    {% endset %}
    {% do hubsat.raise_error('key_only_delete', message) %}
{% endmacro %}
