{# A query is a dict of `ctes`, the final `select`, and `depends_on`: the names of the CTEs that the select reads. #}

{# Appends a CTE to the list `ctes`: {% call hubsat.add_cte(ctes, 'name', ['input']) %} select ... from input {% endcall %}.
   depends_on   the names of the CTEs that it reads. An item that names no CTE in `ctes`, such as a relation or none, is ignored
   comment      the SQL comment above it
   is_inlined   the engine may evaluate it again for each reference
   is_barrier   the engine must evaluate it first, and so cannot join three CTEs in an order that multiplies rows
   materialize  a load stores its rows in a temporary table. The value is true, 'view', or the columns that it is joined on
   is_lookup    it reads the target table, for which the engine may use an index #}
{% macro add_cte(ctes, name, depends_on, comment=none, is_inlined=false, is_barrier=false, materialize=none, is_lookup=false) %}
    {% do ctes.append({
        'name': name, 'sql': caller(), 'depends_on': depends_on | select('string') | list, 'comment': comment,
        'is_inlined': is_inlined, 'is_barrier': is_barrier, 'materialize': materialize, 'is_lookup': is_lookup, 'temp_table': none,
    }) %}
{% endmacro %}


{% macro get_cte(ctes, name) %}{% do return(ctes | selectattr('name', 'eq', name) | first) %}{% endmacro %}


{# Returns one statement: `select`, preceded by the CTEs in `depends_on` and by all that those depend on. #}
{% macro render_query(ctes, select, depends_on) %}
    {% set definitions, required_names = [], depends_on | select('string') | list %}
    {% set has_hints = hubsat.get_capabilities()['materializes_ctes'] %}
    {% for cte in ctes | reverse %}
        {% if cte['name'] in required_names %}
            {% if has_hints and cte['is_inlined'] %}
                {% set hint = ' not materialized' %}
            {% else %}
                {% set hint = ' materialized' if has_hints and cte['is_barrier'] else '' %}
            {% endif %}
            {% set comment = '-- ' ~ cte['comment'] ~ '\n' if cte['comment'] else '' %}
            {% do required_names.extend(cte['depends_on']) %}
            {% do definitions.insert(0, comment ~ cte['name'] ~ ' as' ~ hint ~ ' (\n' ~ cte['sql'] ~ '\n)') %}
        {% endif %}
    {% endfor %}
    {% do return(('with\n' ~ definitions | join(',\n') ~ '\n' if definitions else '') ~ select) %}
{% endmacro %}


{# Returns the SQL of a model that consists of `query`. #}
{% macro format_query(query) %}
    {% do return(hubsat.format_sql(hubsat.render_query(query.ctes, query.select, query.depends_on))) %}
{% endmacro %}


{# Returns a window: `{{ function }} over {{ window.reference }}`, with `{{ window.clause }}` after the `where` or `group by`. #}
{% macro get_window(name, definition) %}
    {% if not hubsat.get_capabilities()['supports_named_windows'] %}
        {% do return({'reference': '(' ~ definition ~ ')', 'clause': ''}) %}
    {% endif %}
    {% do return({'reference': name, 'clause': 'window ' ~ name ~ ' as (' ~ definition ~ ')'}) %}
{% endmacro %}
