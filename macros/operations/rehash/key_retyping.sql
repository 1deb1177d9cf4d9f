{# The part of rehash that handles a type change of a key part: it converts the stored business key, from which keys are recomputed. #}

{# Adds `key_inputs`, `key_types` and `type_changes` to a table of rehash_vault, and adds the affected keys to `changed`. Also adds
   `retyped`: the `old` and `new` form of each stored column that must be converted, by lowercase name. #}
{% macro plan_key_retyping(table) %}
    {% set table_spec = dict(table.spec, stored_columns=hubsat.fetch_columns(table.target.render())) %}
    {% set inputs, retyped, locations = hubsat.fetch_key_inputs(table_spec), {}, {} %}
    {% set types, changes = hubsat.compare_key_types(table_spec, inputs,
        table.old_declaration if hubsat.fetch_row_count(table.target) else none) %}
    {% for change in changes %}
        {% do table.changed.setdefault(change.key, 'the type of ' ~ change.part.column) %}
        {% if change.stored and change.stored.is_own and change.stored.column.name | lower not in retyped %}
            {% set stored = change.stored.column %}
            {% do retyped.update({stored.name | lower: {'old': hubsat.get_hashed_column(stored, change.old_type, change),
                'new': hubsat.fetch_retyped_column(table, change)}}) %}
            {% do locations.update({stored.name | lower: {'column': change.column, 'rows': change.rows}}) %}
        {% endif %}
    {% endfor %}
    {% do hubsat.get_cache('retyped PSA columns').update({table.node.unique_id: locations}) if table_spec.kind == 'psa' %}
    {% do table.update(key_inputs=inputs, key_types=types, type_changes=changes, retyped=retyped) %}
{% endmacro %}


{# Returns the stored column of `change`, converted to the part's new type. A text column stays text if some of its keys are not values of
   that type. #}
{% macro fetch_retyped_column(table, change) %}
    {% set stored, rows, type = change.stored.column, change.stored.rows, change.column.type %}
    {% set unpadded = dict(stored, sql='regexp_replace(' ~ stored.sql ~ ", '^ *[+]?(-?)0*([0-9][0-9.]*) *$', '\\1\\2')")
        if stored.kind == 'text' and change.column.kind in ['integer', 'decimal', 'float'] else stored %}
    {% set converted = hubsat.fetch_key_conversion(dict(change.stored, column=unpadded), change) %}
    {% if not converted or (change.column.kind == 'text' and not hubsat.has_changed_text(rows, stored, converted, type, change)) %}
        {% do hubsat.raise_key_conversion_error(table, change, 'the staged rows do not show how the source writes the loaded keys') %}
    {% endif %}
    {% set is_unconverted = hubsat.get_part_text(stored.sql, stored.type, change) ~ ' is not null and (' ~ converted ~ ') is null' %}
    {% for row in hubsat.fetch_rows('select ' ~ hubsat.get_canonical_text(stored) ~ ' as key_text from ' ~ rows
        ~ ' where ' ~ is_unconverted ~ ' and ' ~ hubsat.get_ambiguous_condition(stored, type) ~ ' limit 1') %}
        {% do hubsat.raise_key_conversion_error(table, change, "the loaded key '" ~ row[0] ~ "' does not convert") %}
    {% endfor %}
    {% set stored_type = hubsat.get_common_type([type]) %}
    {% set column = dict(hubsat.make_column(stored.name, stored_type), sql='cast(' ~ converted ~ ' as ' ~ stored_type ~ ')') %}
    {% do return(dict(stored, sql='coalesce(' ~ hubsat.get_canonical_text(column) ~ ', ' ~ stored.sql ~ ')')
        if hubsat.fetch_row_count(rows, is_unconverted) else column) %}
{% endmacro %}


{# Raises an error unless each changed part is stored in a table that converts it, and all sources of that table agree on its type. #}
{% macro validate_key_retyping(table) %}
    {% for change in table.type_changes %}
        {% set stored = change.stored %}
        {% if not stored %}
            {% set owner = none %}
        {% elif stored.is_own %}
            {% set owner = table %}
        {% else %}
            {% set owner = hubsat.get_cache('rehashed').get(stored.node.unique_id) %}
        {% endif %}
        {% if not owner or stored.column.name | lower not in owner.retyped %}
            {% do hubsat.raise_key_conversion_error(table, change, 'no hub or PSA whose type has changed too stores that column') %}
        {% endif %}
        {% for input in owner.key_inputs if not hubsat.has_same_key_text(input.column.type, change.column.type, change)
            and input.source.reads.get(stored.column.name, {}).get('name') | lower == input.part.column | lower %}
            {% do hubsat.raise_key_conversion_error(table, change, input.stage.name ~ ' has it as ' ~ input.column.type | lower) %}
        {% endfor %}
    {% endfor %}
{% endmacro %}


{# Returns the stored `columns` of a table of rehash_vault. Each converted one gets as `retyped` its `form`: 'old' or 'new'. #}
{% macro add_retyped_forms(columns, table, form) %}
    {% set result = [] %}
    {% for column in columns %}
        {% set forms = table.retyped.get(column.name | lower) if table %}
        {% do result.append(dict(column, retyped=forms[form]) if forms else column) %}
    {% endfor %}
    {% do return(result) %}
{% endmacro %}


{% macro raise_key_conversion_error(table, change, reason) %}
    {% set name = change.part.column %}
    {% set message %}
        Cannot recompute {{ change.key }} of {{ table.name }} with '{{ name }}' as {{ change.column.type | lower }}: {{ reason }}.
        Do one of the following:
          - Keep the loaded keys: cast '{{ name }}' to {{ change.old_type }} in the columns argument of {{ change.stage.name }}.
          - Give '{{ name }}' one type in all stages, stage some loaded keys, and store it as a hub's business_key. Then run rehash again.
    {% endset %}
    {% do hubsat.raise_error('key_conversion_failed', message) %}
{% endmacro %}
