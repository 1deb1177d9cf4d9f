{# Returns `columns` for a select list that has further items: one per line, each followed by a comma. A column is a dict or its SQL. #}
{% macro get_select_list(columns, alias=none) -%}
    {%- for column in columns -%}
        {{ alias ~ '.' if alias }}{{ column if column is string else column['sql'] }},{{ '\n' }}
    {%- endfor -%}
{%- endmacro %}


{# Returns `columns` as a whole select list, or as its last items. #}
{% macro get_column_list(columns, alias=none) -%}
    {%- for column in columns -%}
        {{ ',\n' if not loop.first }}{{ alias ~ '.' if alias }}{{ column if column is string else column['sql'] }}
    {%- endfor -%}
{%- endmacro %}


{# Returns `values`, {SQL name: expression}, as a whole select list. #}
{% macro get_aliased_list(values) -%}
    {%- for name, value in values.items() -%}
        {{ ',\n' if not loop.first }}{{ value ~ ' as ' if value != name }}{{ name }}
    {%- endfor -%}
{%- endmacro %}


{% macro deduplicate_columns(columns) %}{% do return(columns | unique(case_sensitive=true, attribute='sql') | list) %}{% endmacro %}


{% macro get_quoted_names(columns) %}
    {% set names = [] %}
    {% for column in columns %}
        {% do names.append(column if column is string else column['sql']) %}
    {% endfor %}
    {% do return(names) %}
{% endmacro %}


{# Returns `columns` on one line, separated by commas, as for `partition by`. #}
{% macro get_column_csv(columns, alias=none) -%}
    {%- for column in columns -%}
        {{ ', ' if not loop.first }}{{ alias ~ '.' if alias }}{{ column if column is string else column['sql'] }}
    {%- endfor -%}
{%- endmacro %}


{# Returns NULL for each column, followed by a comma, for a union branch other than the first. #}
{% macro get_null_columns(columns) -%}
    {%- for column in columns -%}
        null as {{ column if column is string else column['sql'] }},{{ '\n' }}
    {%- endfor -%}
{%- endmacro %}


{# Returns the `union all` of `columns` from each of `cte_names`. Without a shared `where`, each name may be followed by its own. #}
{% macro get_union_sql(cte_names, columns, where=none) %}
    {% set select_clause, where_clause = 'select\n' ~ hubsat.get_column_list(columns) ~ '\nfrom ', '\nwhere ' ~ where if where else '' %}
    {% do return(select_clause ~ cte_names | select | join(where_clause ~ '\nunion all\n' ~ select_clause) ~ where_clause) %}
{% endmacro %}


{% macro add_alias(value, name) %}
    {% do return(value if value == name else value ~ ' as ' ~ name) %}
{% endmacro %}


{# Returns user-supplied SQL as one operand. `sql` may end in a line comment. #}
{% macro parenthesize_user_sql(sql) %}
    {% set operand = '(' ~ sql | string | trim ~ ('\n' if '--' in sql | string else '') ~ ')' %}
    {% do return(hubsat.mark_verbatim(operand) if '\n' in operand else operand) %}
{% endmacro %}


{# Returns the column that `text` names, which needs no quotes, or else `text` as a SQL expression. Digits alone are a numeric literal. #}
{% macro resolve_column_or_sql(columns, text) %}
    {% set column = hubsat.find_column(columns or [], text) if text is string and not text.isdigit() %}
    {% do return(column or {'sql': hubsat.parenthesize_user_sql(text)}) %}
{% endmacro %}


{# Returns whether the user-supplied `sql`, which may be none, contains `name` as a whole word. #}
{% macro has_identifier(sql, name) %}
    {% set identifier = name | lower | trim %}
    {% do return(sql is string and identifier in sql | lower
        and modules.re.search('(?<!\\w)' ~ modules.re.escape(identifier) ~ '(?!\\w)', sql | lower) is not none) %}
{% endmacro %}


{# Returns a query of the first row of each partition. Here and in other CTEs that a view may join, filters are inequalities: Postgres
   estimates that an equality keeps one row in 200, and after a few such filters it chooses nested loop joins. #}
{% macro get_deduplicate_sql(dv, input_cte, columns, partition_columns, order, where=none) -%}
    {%- set column_list = hubsat.get_column_list(columns) -%}
    select
        {{ column_list }}
    from (
        select
            {{ column_list }},
            row_number() over (
                partition by {{ hubsat.get_column_csv(partition_columns) }}
                order by {{ order }}
            ) as {{ dv.row_number }}
        from {{ input_cte }}
        {{ 'where ' ~ where if where }}
    ) as ranked
    where {{ dv.row_number }} <= 1
{%- endmacro %}
