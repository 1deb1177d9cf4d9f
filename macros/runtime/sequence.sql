{# Returns the DDL of the sequence: a metadata table that is never dropped, so it survives the target and its rows. #}
{% macro get_create_sequence_sql(table) %}
    create table if not exists {{ table.sequence.table }} (last_number bigint)
{% endmacro %}


{% macro get_advance_sequence_sql(table, new_rows) %}
    insert into {{ table.sequence.table }}
    select max({{ table.sequence.sql }})
    from {{ new_rows }}
{% endmacro %}
