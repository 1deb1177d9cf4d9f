{# Returns the query of key_lookup(). A missing key gets the sequence key 0, as does the link key of a deleted row that the link
   skipped. #}
{% macro get_key_lookup_sql(stage) %}
    {% set dv, ctes, columns = stage.dv, [], stage.columns[:] %}
    {% for lookup in stage.lookups %}
        {% set parts, index_columns, key_texts = [], [], [] %}
        {% set identity_columns = hubsat.get_identity_columns(lookup.referenced_key, lookup.normalization, dv) %}
        {% for stage_column, lookup_column in zip(lookup.foreign_key, identity_columns) %}
            {# Incompatible types are compared as text, since a cast could round a value to another key. #}
            {% set is_compatible = stage_column.type and lookup_column.type
                and hubsat.get_common_type([stage_column.type, lookup_column.type]) == hubsat.get_common_type([lookup_column.type]) %}
            {% do parts.append({'sql': dv.part ~ '_' ~ loop.index, 'surrogate': lookup_column.surrogate, 'type': lookup_column.type,
                'as_text': not (is_compatible or lookup_column.surrogate)}) %}
            {% set kind = lookup.referenced_key[loop.index0].kind %}
            {% do index_columns.append({'sql': dv.named ~ '_' ~ loop.index, 'kind': kind,
                'natural': stage_column.type and not lookup_column.surrogate and (is_compatible or kind == 'text')}) %}
        {% endfor %}
        {% set stage_cte, keys_cte = 'stage_keys_' ~ loop.index, 'keys_' ~ loop.index %}
        {% for name, passthrough_columns, key_columns, relation in [
            (stage_cte, columns, lookup.foreign_key, stage.source if loop.first else 'with_keys_' ~ loop.index0),
            (keys_cte, [lookup.sequence], lookup.referenced_key, lookup.relation),
        ] %}
            {% call hubsat.add_cte(ctes, name, [relation], is_inlined=true) %}
                select
                    {% for column, part in zip(key_columns, parts) %}
                    {{ hubsat.get_key_part_text(dict(lookup.normalization, column=column), 'UTC', escaped=false) if part.as_text
                        else hubsat.cast_to_stored_type(column, part.type) }} as {{ part.sql }},
                    {% endfor %}
                    {% for column, index_column in zip(key_columns, index_columns) if index_column.natural %}
                    {{ hubsat.cast_to_stored_type(column,
                        lookup.referenced_key[index_columns.index(index_column)].type) }} as {{ index_column.sql }},
                    {% endfor %}
                    {{ hubsat.get_column_list(passthrough_columns) }}
                from {{ relation }}
            {% endcall %}
        {% endfor %}

        {% for column in lookup.foreign_key %}
            {% do key_texts.append(hubsat.get_string_literal((', ' if not loop.first else '') ~ column.name ~ ' ') ~ ' || coalesce('
                ~ hubsat.cast_to_text(stage_cte ~ '.' ~ column.sql) ~ ", 'NULL')") %}
        {% endfor %}
        {% set message_parts = [hubsat.get_string_literal('hubsat [lookup_key_not_found] in ' ~ stage.name ~ ': '
            ~ lookup.name ~ ' has no row for ')]
            + key_texts + [hubsat.get_string_literal('. Load that table first, from a stage that has this key.')] %}
        {% call hubsat.add_cte(ctes, 'with_keys_' ~ loop.index, [stage_cte, keys_cte],
            'A key that is not in the lookup table raises an error.') %}
            select
                {{ hubsat.get_select_list(columns, stage_cte) }}
                case
                    when {{ keys_cte }}.{{ lookup.sequence.sql }} is not null then {{ keys_cte }}.{{ lookup.sequence.sql }}
                    when {{ hubsat.get_missing_key_conditions(parts, stage_cte) | join(' and ') }} then 0
                    {{ 'when ' ~ stage_cte ~ '.' ~ dv.deleted ~ ' then 0' if lookup.is_link and stage.source_type.deletes }}
                    else {{ hubsat.get_primitive('get_error_expression')(message_parts | join(' || '), 'bigint') }}
                end as {{ lookup.key.sql }}
            from {{ stage_cte }}
            left join {{ keys_cte }}
                on {{ hubsat.get_equality_condition(parts if parts | length > 1 else [parts[0].sql], stage_cte, keys_cte) }}
                {% for index_condition in [hubsat.get_index_entry_condition(index_columns, stage_cte, keys_cte)] if index_condition %}
                and {{ index_condition }}
                {% endfor %}
        {% endcall %}
        {% do columns.append(lookup.key) %}
    {% endfor %}
    {% set select = 'select\n' ~ hubsat.get_column_list(columns) ~ '\nfrom ' ~ ctes[-1].name %}
    {% do return(hubsat.format_query({'ctes': ctes, 'select': select, 'depends_on': [ctes[-1].name]})) %}
{% endmacro %}
