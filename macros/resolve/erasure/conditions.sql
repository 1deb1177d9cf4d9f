{# The SQL conditions that compare rows with erased keys. `rows` is a dict with the `relation` that they are read from, its
   `columns` (none if dbt cannot list them), and the `zone` of its timestamps. #}

{# Returns the condition that a row matches one of `matchers` for a key in `erasures`, which are all of one hub. None if no condition
   applies, and false if `rows` lack a matcher's columns. `definitions` are those of the hash keys in `rows`. #}
{% macro get_match_condition(erasures, matchers, rows, definitions) %}
    {% set conditions = [] %}
    {% for matcher in matchers %}
        {% if matcher.parent %}
            {% do conditions.append(hubsat.get_parent_condition(erasures, matcher, rows, definitions)) %}
        {% elif matcher.transforms %}
            {% set condition = hubsat.get_transformed_condition(erasures, matcher, rows, definitions) %}
            {% do conditions.append(hubsat.apply_exemptions(condition, matcher.exemptions, rows)) %}
        {% else %}
            {% do conditions.append(hubsat.get_key_condition(erasures, matcher, rows, definitions)) %}
        {% endif %}
    {% endfor %}
    {% do return(false if false in conditions else hubsat.get_disjunction(conditions)) %}
{% endmacro %}


{% macro get_disjunction(conditions) %}
    {% set distinct_conditions = conditions | select | unique(case_sensitive=true) | list %}
    {% do return('(' ~ distinct_conditions | join(' or ') ~ ')' if distinct_conditions else none) %}
{% endmacro %}


{% macro find_row_columns(rows, names) %}
    {% if rows.columns is none %}
        {% do return(hubsat.resolve_columns(none, names, 'key', rows.relation)) %}
    {% endif %}
    {% do return(hubsat.find_columns(rows.columns, names)) %}
{% endmacro %}


{# Returns the condition that the row's key is that of an erased row in `matcher.parent` or, with `any_row`, of any row in it. #}
{% macro get_parent_condition(erasures, matcher, rows, definitions, any_row=false) %}
    {% set parent, columns = matcher.parent, hubsat.find_row_columns(rows, matcher.names) %}
    {% if not columns %}
        {# A __repeats table may have a satellite's driving key instead of its key. #}
        {% do return(hubsat.get_match_condition(erasures, matcher.matchers, rows, definitions)) %}
    {% endif %}
    {% set parent_rows = {'relation': hubsat.get_node_relation(parent), 'columns': hubsat.fetch_node_columns(parent) or [],
        'zone': 'UTC'} %}
    {% set condition = 'true' if any_row else hubsat.get_match_condition(erasures, matcher.matchers, parent_rows, definitions) %}
    {% set parent_key = hubsat.find_columns(parent_rows.columns, hubsat.get_key_names(parent)) %}
    {% if not condition or not parent_key %}
        {% do return(condition if parent_key else false) %}
    {% endif %}
    {% set normalization, values = hubsat.get_declaration(parent).normalization, [] %}
    {% for key in [columns, parent_key] %}
        {% do values.append(key[0].sql if key | length == 1 and hubsat.get_column_surrogate_type(parent, parent_key[0].name)
            else hubsat.get_natural_key_text(key, normalization)) %}
    {% endfor %}
    {% do return(values[0] ~ ' in (select ' ~ values[1] ~ ' from ' ~ parent_rows.relation ~ ' where ' ~ condition ~ ')') %}
{% endmacro %}


{% macro get_transformed_condition(erasures, matcher, rows, definitions) %}
    {% set renamed_columns = hubsat.apply_renames(matcher.transforms, rows.columns) %}
    {% if renamed_columns %}
        {% do return(hubsat.get_key_condition(erasures, matcher, dict(rows, columns=renamed_columns), definitions)) %}
    {% endif %}
    {% set transformed = hubsat.get_transformed_rows(matcher.transforms, rows, matcher.names) %}
    {% set condition = hubsat.get_key_condition(erasures, matcher, transformed, definitions) %}
    {% do return(condition and hubsat.get_transformed_filter(transformed, condition)) %}
{% endmacro %}


{# Returns `condition`, restricted to the rows that pass none of `exemptions`. #}
{% macro apply_exemptions(condition, exemptions, rows) %}
    {% set conditions = [condition] %}
    {% for transforms in exemptions or [] %}
        {% do conditions.append('not ' ~ hubsat.get_transformed_filter(hubsat.get_transformed_rows(transforms, rows))) %}
    {% endfor %}
    {% do return(condition and '(' ~ conditions | join(' and ') ~ ')') %}
{% endmacro %}


{# Returns `columns` after `transforms`, or none if those do more than rename columns. #}
{% macro apply_renames(transforms, columns) %}
    {% set state = namespace(columns=columns or []) %}
    {% for transform in transforms %}
        {% set renamed = [] %}
        {% for name, sql in (transform.columns or {}).items() if hubsat.find_column(state.columns, sql | string) %}
            {% do renamed.append(dict(hubsat.find_column(state.columns, sql | string), name=name)) %}
        {% endfor %}
        {% if transform.where or renamed | length < transform.columns | length %}
            {% do return(none) %}
        {% endif %}
        {% set state.columns = renamed + hubsat.exclude_columns(state.columns, renamed) %}
    {% endfor %}
    {% do return(state.columns) %}
{% endmacro %}


{# Returns `rows` after `transforms`, as a subquery. Its column dv_row_text is the text of the columns that the transforms and `names`
   read. `row_text` is the same expression over `rows`, so the two can be compared without a correlated subquery. #}
{% macro get_transformed_rows(transforms, rows, names=[]) %}
    {% set texts, input_columns = names[:], [] %}
    {% for transform in transforms %}
        {% do texts.extend([transform.where or ''] + (transform.columns or {}).values() | map('string') | list) %}
    {% endfor %}
    {% for column in rows.columns or [] if hubsat.has_identifier(texts | join(' '), column.name) %}
        {% do input_columns.append(column) %}
    {% endfor %}
    {% set row_text = hubsat.get_payload_text(input_columns) %}
    {% set state = namespace(columns=input_columns,
        sql='select ' ~ hubsat.get_select_list(input_columns) ~ row_text ~ ' as dv_row_text from ' ~ rows.relation) %}
    {% for transform in transforms %}
        {% set derived, values = [], [] %}
        {% for name, sql in (transform.columns or {}).items() %}
            {% set value = hubsat.resolve_column_or_sql(state.columns, sql) %}
            {% do derived.append(hubsat.make_generated_column(name, value.get('type'))) %}
            {% do values.append(value.sql ~ ' as ' ~ derived[-1].sql) %}
        {% endfor %}
        {% set other_columns = hubsat.exclude_columns(state.columns, derived) %}
        {% set state.sql = 'select * from (select ' ~ hubsat.get_select_list(values + other_columns) ~ 'dv_row_text from (' ~ state.sql
            ~ ') as input_rows) as derived_rows' ~ (' where ' ~ hubsat.parenthesize_user_sql(transform.where) if transform.where else '') %}
        {% set state.columns = derived + other_columns %}
    {% endfor %}
    {% do return(dict(rows, relation='(' ~ state.sql ~ ') as transformed_rows', columns=state.columns, row_text=row_text)) %}
{% endmacro %}


{# Returns the condition that a row passes the transforms of `transformed` and then satisfies `condition`. #}
{% macro get_transformed_filter(transformed, condition='true') %}
    {% do return(transformed.row_text ~ ' in (select dv_row_text from ' ~ transformed.relation ~ ' where ' ~ condition ~ ')') %}
{% endmacro %}


{# Returns the condition for a matcher whose columns are those of `rows`. #}
{% macro get_key_condition(erasures, matcher, rows, definitions) %}
    {% set hub, columns, conditions = erasures[0].hub, hubsat.find_row_columns(rows, matcher.names), [] %}
    {% if not columns %}
        {% do return(false) %}
    {% elif matcher.is_optional and columns[0].kind not in ['text', 'uuid', 'binary', none] %}
        {% do return(none) %}
    {% endif %}
    {% set role = 'hash_key' if hubsat.has_hash_key(hub) and not matcher.is_business_key else 'business_key' %}
    {% set part_columns, model_definition = hubsat.get_part_columns(matcher, rows), hubsat.get_key_definitions(hub)[role] %}
    {% for erasure in erasures if erasure.role == role or not erasure.has_hash_key %}
        {% set has_current_hash = matcher.is_hash_key and erasure.role == role
            and hubsat.is_same_definition(erasure.definition, definitions.get(role)) %}
        {% set digests = [hubsat.get_hash_hex(columns[0].sql, columns[0].type)] if has_current_hash else [] %}
        {% set hash = hubsat.add_zero_key({'algorithm': erasure.definition.algorithm, 'type': 'hex'}) %}
        {% set zone = rows.zone if erasure.role == 'hash_key' else 'UTC' %}
        {% for parts in (hubsat.map_recorded_definitions(erasure.definition, model_definition, part_columns) if part_columns else []) %}
            {% for variant in [none if has_current_hash else parts, hubsat.convert_to_recorded_types(parts, zone)] if variant %}
                {% do digests.append(hubsat.get_hash_key(variant, zone, hash)) %}
            {% endfor %}
        {% endfor %}
        {% do hubsat.validate_superseded(erasure, erasures, definitions.get(role), role) if not digests and not matcher.is_optional %}
        {% for digest in digests %}
            {% do conditions.append(digest ~ ' in (select digest from ' ~ erasure.rows ~ ' as erased_keys)') %}
        {% endfor %}
    {% endfor %}
    {% do return(hubsat.get_disjunction(conditions)) %}
{% endmacro %}


{% macro get_part_columns(matcher, rows) %}
    {% set columns = [] %}
    {% for part in matcher.parts or [] %}
        {% do columns.extend([dict(hubsat.make_column('constant', hubsat.get_text_type()),
            sql=hubsat.cast_to_text(hubsat.parenthesize_user_sql(part.constant)))]
            if part.constant else hubsat.find_row_columns(rows, [part.column])) %}
    {% endfor %}
    {% do return(hubsat.find_row_columns(rows, matcher.names) if matcher.is_business_key and not matcher.parts else columns) %}
{% endmacro %}


{# Raises an error unless the keys of `erasure`, whose digest can no longer be computed, are also listed under the current
   `definition`. #}
{% macro validate_superseded(erasure, erasures, definition, role) %}
    {% set conditions = ['true'] %}
    {% for other in erasures if other is not sameas erasure and other.role == role
        and hubsat.is_same_definition(other.definition, definition) %}
        {% do conditions.append('not ' ~ hubsat.get_exists_condition(other.rows, ['load_id', 'erased_at'], 'erased_keys')) %}
    {% endfor %}
    {% set load_ids = hubsat.fetch_rows('select load_id from ' ~ erasure.rows ~ ' as erased_keys where ' ~ conditions | join(' and '),
        in_transaction=false) | map('first') | list %}
    {% do hubsat.raise_unrecognized_keys_error(erasure, load_ids) if load_ids %}
{% endmacro %}


{% macro raise_unrecognized_keys_error(erasure, load_ids) %}
    {% set message %}
        Cannot recognize {{ load_ids | length }} erased keys of {{ erasure.hub.name }}: its key is now defined in another way, and the
        parts from which they were hashed are not all in this table's source. Do one of the following:
          - Restore the earlier definition.
          - If the stages' keys or the hash vars changed, run dbt run-operation hubsat.rehash --args '{apply: true}'.
          - If a derived column was rewritten and gives the same values, run
            dbt run-operation hubsat.erase --args '{hub: {{ erasure.hub.name }}, reapply: true, apply: true}'.
          - Otherwise load the hub, erase each key again, and delete the rows of {{ erasure.list }}
            whose load_id is in {{ load_ids[:5] }}.
    {% endset %}
    {% do hubsat.raise_error('erased_key_definition_changed', message) %}
{% endmacro %}


{# Returns `erasures` in groups that share a hub and decisions, and therefore a scope in each table. #}
{% macro group_erasures(erasures) %}
    {% set groups = {} %}
    {% for erasure in erasures %}
        {% do groups.setdefault(erasure.hub.unique_id ~ erasure.decisions, []).append(erasure) %}
    {% endfor %}
    {% do return(groups.values() | list) %}
{% endmacro %}
