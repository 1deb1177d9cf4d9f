{# Returns the rows of `query`, run inside the model's transaction: run_query() would commit it on DuckDB. The list `statements` is
   executed first, in the same request if the engine allows that. #}
{% macro fetch_rows(query, in_transaction=true, statements=[]) %}
    {% if statements and hubsat.get_capabilities()['supports_multiple_statements'] %}
        {% set query = (statements + [query]) | select | join(';\n') %}
    {% elif statements %}
        {% do hubsat.execute_statements(statements) %}
    {% endif %}
    {% do return(adapter.execute(query, auto_begin=in_transaction, fetch=true)[1].rows) %}
{% endmacro %}


{# Executes a list of statements, in one request if the engine allows that. Empty items are skipped. #}
{% macro execute_statements(statements) %}
    {% set requests = statements | select | list %}
    {% if requests | length > 1 and hubsat.get_capabilities()['supports_multiple_statements'] %}
        {% set requests = [requests | join(';\n')] %}
    {% endif %}
    {% for request in requests %}
        {% do adapter.execute(request, auto_begin=true) %}
    {% endfor %}
{% endmacro %}


{% macro fetch_row_count(relation, condition=none) %}
    {% do return(hubsat.fetch_rows('select count(*) from ' ~ relation ~ (' where ' ~ condition if condition else ''))[0][0] | int) %}
{% endmacro %}
