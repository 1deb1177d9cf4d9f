{# Raises an error if `source` has rows that may belong to an erased key, and no declaration or decision determines whether they do. #}
{% macro validate_erasure_decisions(table, source) %}
    {% for undecided in source.undecided %}
        {% set query %}
            select 1 as found
            from {{ source.relation }}
            where {{ undecided.condition }}
                {{ 'and not coalesce(' ~ source.erased ~ ', false)' if source.erased }}
                {{ 'and ' ~ hubsat.parenthesize_user_sql(table.where) if table.where }}
        {% endset %}
        {% do hubsat.raise_undecided_rows_error(undecided, source)
            if hubsat.fetch_first_row(source.ctes or [], query, [source.relation]) %}
    {% endfor %}
{% endmacro %}


{% macro raise_undecided_rows_error(undecided, source) %}
    {% set message %}
        {{ source.name }} has rows that may belong to an erased key of {{ undecided.hub.name }}, and the declarations do not prove
        whether they do{{ ': ' ~ undecided.reason if undecided.reason }}. Decide it once for all erased keys, with one of:
          dbt run-operation hubsat.erase --args '{hub: {{ undecided.hub.name }}, reapply: true, apply: true,
            include: {{ '{' ~ model.name }}: <its columns with the key>}}'
          dbt run-operation hubsat.erase --args '{hub: {{ undecided.hub.name }}, reapply: true, apply: true, keep: [{{ model.name }}]}'
    {% endset %}
    {% do hubsat.raise_error('erasure_undecided', message) %}
{% endmacro %}
