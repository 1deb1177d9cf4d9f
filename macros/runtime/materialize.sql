{# Returns `ctes`, in which each CTE marked `materialize` reads its `temp_table`, and the statements that create those tables.
   With `hash_joins`, only a CTE marked `is_lookup` may use a nested loop over an index. `excluded_names` are not materialized. #}
{% macro plan_materialization(table, ctes, hash_joins=false, excluded_names=[]) %}
    {% set planned_ctes, statements = [], [] %}
    {% for cte in ctes %}
        {% if not cte['materialize'] %}
            {% do planned_ctes.append(cte) %}
        {% elif cte['name'] in excluded_names %}
            {% do planned_ctes.append(dict(cte, materialize=none)) %}
        {% else %}
            {% set name, kind = hubsat.get_temp_table_name(table, cte.name), 'view' if cte.materialize == 'view' else 'table' %}
            {% do statements.extend(hubsat.get_primitive('get_hash_joins_only_statements')(not cte.is_lookup)) if hash_joins %}
            {% do statements.append(hubsat.get_create_temp_table_sql(table, name,
                hubsat.render_hook_query(planned_ctes, cte.sql, cte.depends_on), kind)) %}
            {% do statements.append(hubsat.get_primitive('get_analyze_sql')(name, hubsat.get_quoted_names(cte.materialize)))
                if cte.materialize is not boolean and kind == 'table' %}
            {% do planned_ctes.append(dict(cte, sql='select * from ' ~ name, depends_on=[], is_inlined=true, materialize=none,
                temp_table=name, temp_kind=kind, joined_columns=cte.materialize)) %}
        {% endif %}
    {% endfor %}
    {% do return((planned_ctes, statements)) %}
{% endmacro %}


{# Returns the CTEs of `query`, with `materialize` on each whose repeated references expand to more than 16 CTEs. An engine without
   `materializes_ctes` inlines a CTE at each reference, so query plans grow exponentially. #}
{% macro mark_shared_ctes(query) %}
    {% set references, inputs = hubsat.list_cte_references(query.select, query.depends_on), {} %}
    {% for cte in query.ctes | reverse %}
        {% if not cte.temp_table and (cte.materialize or cte.name in references) %}
            {% do inputs.update({cte.name: hubsat.list_cte_references(cte.sql, cte.depends_on)}) %}
            {% do references.extend(inputs[cte.name]) %}
        {% endif %}
    {% endfor %}
    {% set expanded_sizes, ctes = {}, [] %}
    {% for cte in query.ctes %}
        {% set input_sizes = [1] %}
        {% for name in inputs.get(cte.name, []) %}
            {% do input_sizes.append(expanded_sizes.get(name, 1)) %}
        {% endfor %}
        {% set is_shared = cte.name in inputs and (references.count(cte.name) - 1) * input_sizes | sum > 16 %}
        {% do ctes.append(dict(cte, materialize=cte.materialize or is_shared)) %}
        {% do expanded_sizes.update({cte.name: 1 if ctes[-1].materialize else input_sizes | sum}) %}
    {% endfor %}
    {% do return(ctes) %}
{% endmacro %}


{# Returns each name in `depends_on` as often as `sql` appears to read it. The estimate affects only speed. #}
{% macro list_cte_references(sql, depends_on) %}
    {% set words, names = sql.replace(')', ' ').split(), [] %}
    {% for keyword, name in zip(words, words[1:]) if keyword in ['from', 'join'] and name in depends_on %}
        {% do names.append(name) %}
    {% endfor %}
    {% do return(names) %}
{% endmacro %}


{# Materializes the shared CTEs of a `query` that is not a load's, and returns its CTEs. #}
{% macro materialize_shared_ctes(table, query) %}
    {% set ctes, statements = hubsat.plan_materialization(table, hubsat.mark_shared_ctes(query)) %}
    {% do hubsat.execute_statements(hubsat.get_drop_orphaned_tables_statements(table)
        + hubsat.get_primitive('get_begin_load_statements')(table.target.render()) + statements) %}
    {% do return(ctes) %}
{% endmacro %}


{# Executes `statements`, and returns the first row of `select`, which reads the CTEs `depends_on` of `ctes`, or none.
   The row is a dict with lowercase keys. #}
{% macro fetch_first_row(ctes, select, depends_on, statements=[]) %}
    {% for row in hubsat.fetch_rows(hubsat.render_hook_query(ctes, select ~ '\nlimit 1', depends_on), statements=statements) %}
        {% do return(dict(zip(row.keys() | map('lower'), row.values()))) %}
    {% endfor %}
    {% do return(none) %}
{% endmacro %}


{# Returns fetch_first_row() with its values as integers. #}
{% macro fetch_counts(ctes, select, depends_on, statements=[]) %}
    {% set row = hubsat.fetch_first_row(ctes, select, depends_on, statements) %}
    {% do return(dict(zip(row.keys(), row.values() | map('int')))) %}
{% endmacro %}
