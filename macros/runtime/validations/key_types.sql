{# Fails a load in which a loaded key would hash differently because the type of a key part has changed. #}

{# Returns the key part types to store in the declaration. `stored_definition` is the last stored one, or none for an empty table. #}
{% macro validate_key_types(table, stored_definition) %}
    {% set types, changes = hubsat.compare_key_types(table, hubsat.fetch_key_inputs(table), stored_definition) %}
    {% do hubsat.raise_key_type_changed_error(changes[0]) if changes %}
    {% do return(types) %}
{% endmacro %}


{# Returns the types to store, as {key: {stage: {part: type}}}, and the `inputs` whose change of type alters loaded keys, each with
   its `old_type` and where its values are `stored`. It calls no macro for a part whose stored type is its current one. #}
{% macro compare_key_types(table, inputs, stored_definition) %}
    {% set types, changes, stored_types = {}, [], (stored_definition or {}).get('key_types') or {} %}
    {% for input in inputs %}
        {% set name, new_type, by_stage = input.part.column | lower, input.column.type | lower, stored_types.get(input.key, {}) %}
        {% set stage_names = inputs | selectattr('key', 'eq', input.key) | map(attribute='stage.name') | list %}
        {% set renamed_stage = by_stage | reject('in', stage_names) | first | default(none) %}
        {% set old_type = (by_stage.get(input.stage.name) or by_stage.get(renamed_stage) or {}).get(name) %}
        {% set type, change = hubsat.fetch_key_type_change(table, input, old_type) if stored_definition and old_type != new_type
            else (new_type, none) %}
        {% do types.setdefault(input.key, {}).setdefault(input.stage.name, {}).update({name: type}) %}
        {% do changes.append(change) if change %}
    {% endfor %}
    {% do return((types, changes)) %}
{% endmacro %}


{# Returns the type to store for the key part `input`, and its change if that alters loaded keys, or else none. `old_type` is none if the
   declaration lacks it. #}
{% macro fetch_key_type_change(table, input, old_type) %}
    {% set new_type = input.column.type | lower %}
    {% if old_type and hubsat.has_same_key_text(old_type, new_type, input) %}
        {% do return((new_type, none)) %}
    {% endif %}
    {% set stored = hubsat.fetch_stored_part(table, input) %}
    {% set change = dict(input, stored=stored, old_type=old_type or hubsat.infer_old_type(input, stored)) %}
    {% if not change.old_type or hubsat.has_same_key_text(change.old_type, new_type, input) %}
        {% do return((new_type, none)) %}
    {% elif hubsat.has_changed_keys(change) %}
        {% do return((new_type, change)) %}
    {% endif %}
    {# Any later batch may format a value differently as text, so each batch is checked against the old type. #}
    {% set keeps_old_type = input.column.kind == 'text' and hubsat.get_type_kind(change.old_type) != 'binary'
        and not hubsat.is_model_listed('allow_type_change') %}
    {% do return((change.old_type if keeps_old_type else new_type, none)) %}
{% endmacro %}


{# Returns the type that a key part was hashed from, if the declaration lacks it: that of the stored business key. Release 0.1.0 stored
   no types, and rounded nanoseconds. A hub with several sources stores their widest type, which does not identify a narrower one. #}
{% macro infer_old_type(input, stored) %}
    {% set new_type, nanosecond_type = input.column.type | lower, hubsat.get_capabilities()['nanosecond_type'] %}
    {% set stored_type = stored.column.type | lower if stored else new_type %}
    {% if stored_type == nanosecond_type %}
        {% do return(hubsat.get_timestamp_type()) %}
    {% elif not stored or (input.stage.unique_id not in hubsat.get_ancestor_ids(stored.node) and not stored.is_own) %}
        {% do return(none) %}
    {% endif %}
    {% set has_one_source = hubsat.convert_to_list(hubsat.get_declaration(stored.node).source) | length <= 1 %}
    {% do return(stored_type if has_one_source or hubsat.get_common_type([stored_type, new_type]) != stored_type else none) %}
{% endmacro %}


{# Returns false only if the data proves that every loaded value keeps its key text. #}
{% macro has_changed_keys(change) %}
    {% set column, old_kind = change.column, hubsat.get_type_kind(change.old_type) %}
    {% if column.kind == 'text' %}
        {% if old_kind == 'other' %}
            {% do return(false) %}
        {% endif %}
        {% set converted = hubsat.get_key_conversions(column, change.old_type, change.zone)[0] %}
        {% if hubsat.has_changed_text(change.rows, column, converted, change.old_type, change,
            accept_unconverted=hubsat.is_model_listed('allow_type_change')) %}
            {% do return(true) %}
        {% endif %}
        {# Any even number of digits may be either hexadecimal or the bytes themselves. #}
        {% if old_kind != 'binary' %}
            {% do return(false) %}
        {% endif %}
    {% endif %}
    {% set has_nanoseconds = column.type | lower == hubsat.get_capabilities()['nanosecond_type'] and old_kind == 'timestamp' %}
    {% set stored = change.stored or (change if has_nanoseconds) %}
    {% set converted = hubsat.fetch_key_conversion(stored, change) if stored %}
    {% do return(not converted or hubsat.has_changed_text(stored.rows, hubsat.get_hashed_column(stored.column, change.old_type, change),
        converted, column.type, change)) %}
{% endmacro %}


{# Returns whether, in any of `rows`, `converted` (SQL of `type`) has a different key text from `column`. #}
{% macro has_changed_text(rows, column, converted, type, input, accept_unconverted=false) %}
    {% set original_text = hubsat.get_part_text('original', column.type, input) %}
    {% set query %}
        select 1 as is_changed
        from (select {{ column.sql }} as original, {{ converted }} as converted from {{ rows }}) as pairs
        where case
            when {{ original_text }} is null then false
            when converted is not null then {{ original_text }} is distinct from {{ hubsat.get_part_text('converted', type, input) }}
            else {{ 'false' if accept_unconverted else hubsat.get_ambiguous_condition(dict(column, sql='original'), type) }}
        end
    {% endset %}
    {% do return(hubsat.fetch_first_row([], query, []) is not none) %}
{% endmacro %}


{# Returns SQL that converts the `stored` values of a key part as its source did. If the types allow several conversions, it is the
   one whose results are staged most often. Returns none if the staged rows do not determine it. #}
{% macro fetch_key_conversion(stored, input) %}
    {% set type = input.column.type %}
    {% set conversions = hubsat.get_key_conversions(stored.column, type, input.zone) %}
    {% set needs_match = input.column.kind != stored.column.kind
        and (input.column.kind in ['text', 'binary'] or (stored.column.kind == 'timestamptz' and input.zone != 'UTC')) %}
    {% if conversions | length == 1 and not needs_match %}
        {% do return(conversions[0]) %}
    {% endif %}
    {% set staged_texts = 'select ' ~ hubsat.get_part_text(input.column.sql, type, input) ~ ' as key_text from ' ~ input.rows %}
    {% set query %}
        select
            count(case when first_text in (select * from staged_texts) then 1 end) as first_matches,
            count(case when last_text in (select * from staged_texts) then 1 end) as last_matches,
            count(case when first_text is distinct from last_text then 1 end) as differences
        from (
            select
                {{ hubsat.get_part_text('first_result', type, input) }} as first_text,
                {{ hubsat.get_part_text('last_result', type, input) }} as last_text
            from (select {{ conversions[0] }} as first_result, {{ conversions[-1] }} as last_result from {{ stored.rows }}) as results
        ) as texts
    {% endset %}
    {% set ctes = [] %}
    {% call hubsat.add_cte(ctes, 'staged_texts', []) %}{{ staged_texts }}{% endcall %}
    {% set first_matches, last_matches, differences = hubsat.fetch_rows(hubsat.render_hook_query(ctes, query, ['staged_texts']))[0] %}
    {% if last_matches > first_matches %}
        {% do return(conversions[-1]) %}
    {% elif first_matches > last_matches or (not differences and (first_matches or not needs_match)) %}
        {% do return(conversions[0]) %}
    {% endif %}
    {% do return(none) %}
{% endmacro %}


{% macro raise_key_type_changed_error(change) %}
    {% set name, new_type = change.part.column, change.column.type | lower %}
    {% set message %}
        Loaded keys {{ 'would' if change.stored or change.column.kind == 'text' else 'may' }} hash differently:
        {{- ' ' ~ change.key }} was hashed from '{{ name }}' as {{ change.old_type }}, and {{ change.stage.name }} has it as {{ new_type }}.
        Do one of the following:
          - Move the vault to the new keys: dbt run-operation hubsat.rehash
          - Keep the loaded keys: cast '{{ name }}' to {{ change.old_type }} in the columns argument of {{ change.stage.name }}.
        {%- if change.column.kind == 'text' %}
          - If text that does not convert, such as '007', is a new key: --vars '{hubsat_allow_type_change: [{{ model.name }}]}'
        {%- endif %}
    {% endset %}
    {% do hubsat.raise_error('key_type_changed', message) %}
{% endmacro %}
