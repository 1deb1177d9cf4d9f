{# Raises an error for SQL around the macro call that returned `macro_sql`. The pre-hook has computed the rows to insert, so that
   SQL would read only those, and the load metadata would not show its effect. Comments and ephemeral CTEs are allowed. #}
{% macro validate_model_sql(kind, macro_sql) %}
    {% set remainder = namespace(sql=model.compiled_code) %}
    {% for cte_sql in model.get('extra_ctes', []) | map(attribute='sql') | select | map('trim') %}
        {% set remainder.sql = remainder.sql | replace(cte_sql, '') %}
    {% endfor %}
    {% set ignored_pattern = '(?s)--[^\\n]*|/[*].*?[*]/|\\s' %}
    {% set other_sql = modules.re.sub(ignored_pattern, '', remainder.sql) | replace(modules.re.sub(ignored_pattern, '', macro_sql), '') %}
    {% if not modules.re.search('(?i)^(with,*)?$', other_sql) %}
        {% do hubsat.raise_sql_around_macro_error(kind) %}
    {% endif %}
{% endmacro %}


{% macro raise_sql_around_macro_error(kind) %}
    {% set message %}
        The model has SQL of its own around {{ kind }}(), which returns only the rows that this run inserts.
        Move that SQL to a model that reads this one, or
        {{- " put config(materialized='table') after the call." if kind in ['pit', 'bridge']
            else ' filter rows with the where argument and derive columns in the stage.' }}
    {% endset %}
    {% do hubsat.raise_error('sql_around_macro', message) %}
{% endmacro %}
