{# Raises an error for a second payload of a link key, since a link row never changes. Also for a second value of a hub key or child
   key that the link key does not cover. Returns the new keys of `persisted_state`: the column names of the first load. #}
{% macro validate_link_rows_unchanged(plan) %}
    {% set table, ctes = plan.table, plan.ctes[:] %}
    {% set columns = table.key + table.uncovered + table.payload + [table.dv.valid_from] %}
    {% set first_names, new_state, staged_names = [], {}, [] %}
    {% for name, first_columns in [('first_payload', table.payload), ('first_keys', table.uncovered | rejectattr('surrogate') | list)]
        if first_columns %}
        {% do new_state.update({name: first_columns | map(attribute='name') | list}) if name not in plan.state.persisted_state %}
        {% do first_names.extend(new_state.get(name) or plan.state.persisted_state[name]) %}
    {% endfor %}
    {% for source in table.sources %}
        {% do staged_names.append('staged' ~ source.suffix) %}
    {% endfor %}
    {% call hubsat.add_cte(ctes, 'transactions', staged_names) %}
        {% for source in table.sources %}
        {% set excluded_condition = hubsat.get_excluded_rows_condition(table, source) %}
        {{ 'union all' if not loop.first }}
        select {{ hubsat.get_column_csv(columns) }}
        from staged{{ source.suffix }}
        {{ 'where not (' ~ excluded_condition ~ ')' if excluded_condition }}
        {% endfor %}
    {% endcall %}
    {% set normalized = hubsat.get_identity_columns(table.key + table.uncovered, table.normalization, table.dv) %}
    {% set identity, compared = normalized[:table.key | length], normalized[table.key | length:] + table.payload %}
    {% call hubsat.add_cte(ctes, 'stored_transactions', ['stored'], is_inlined=true) %}select * from stored{% endcall %}
    {% set staged = hubsat.add_normalized_key_cte(ctes, 'transactions', normalized) %}
    {% set stored = hubsat.add_normalized_key_cte(ctes, 'stored_transactions', normalized) %}
    {% set zero_key_example = table.ghost and table.payload and hubsat.fetch_example(table, ctes, staged,
        hubsat.get_ghost_key_condition(table, identity) ~ ' and not ' ~ hubsat.get_all_null_condition(table.payload)) %}
    {% if zero_key_example %}
        {% set message %}
            The transaction for {{ zero_key_example }} has the zero key, which is reserved for the ghost record.
            Give such rows a key in the stage, or exclude them with the where argument.
        {% endset %}
        {% do hubsat.raise_error('zero_key_transaction', message) %}
    {% endif %}
    {% for cte_name, row_description in [(staged, 'another row of the stage')]
        + ([(stored, 'the one that is stored')] if table.stored else []) %}
        {# A column that was added after a row was stored is NULL in that row, and is not compared. #}
        {% set conditions = [] %}
        {% for column, declared_column in zip(compared, table.uncovered + table.payload) %}
            {% set is_added_column = cte_name == stored and (column.surrogate or declared_column.name not in first_names) %}
            {% do conditions.append('(' ~ hubsat.get_distinct_condition([column], 'other', staged)
                ~ (' and other.' ~ column.sql ~ ' is not null' if is_added_column else '') ~ ')') %}
        {% endfor %}
        {% set example = hubsat.fetch_example(table, ctes, staged,
            hubsat.get_exists_condition(cte_name, identity, staged, '(' ~ conditions | join('\nor ') ~ ')'), [cte_name]) %}
        {% do hubsat.raise_changed_link_row_error(table, example, row_description) if example %}
    {% endfor %}
    {% do return(new_state) %}
{% endmacro %}


{% macro raise_changed_link_row_error(table, example, other_row) %}
    {% set compared_names = (table.uncovered + table.payload) | map(attribute='name') | join(' or ') %}
    {% set message %}
        The row for {{ example }} differs from {{ other_row }} in {{ compared_names }},
        and a row of a {{ table.kind }}() never changes. Do one of the following:
          - If these are two rows, add what tells them apart to {{ table.key | map(attribute='name') | join(', ') }}.
          - If one row was edited, use a link whose key covers all of its hubs and child keys, with a satellite.
    {% endset %}
    {% do hubsat.raise_error('changed_link_row', message) %}
{% endmacro %}
