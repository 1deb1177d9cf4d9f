{# Returns a payload as one CSV line, ordered by column name. Strings are quoted and NULL is an empty field. #}
{% macro get_hashdiff_text(columns) %}
    {% set texts = [] %}
    {% for column in columns | sort(attribute='name') %}
        {% do texts.append('coalesce(' ~ hubsat.get_csv_field(column) ~ ", '')") %}
    {% endfor %}
    {% do return(hubsat.concatenate_texts(texts, ',') if texts else "''") %}
{% endmacro %}


{# Returns the text by which payloads are compared: the hashdiff text, then the exact text of each column for which that is lossy. #}
{% macro get_payload_text(columns) %}
    {% set texts = [hubsat.get_hashdiff_text(columns)] %}
    {% for column in columns if column.kind in ['timestamp', 'other', none] %}
        {% set exact_text = hubsat.get_primitive('get_exact_value_text')(column.sql, column.type) %}
        {% do texts.append('coalesce(' ~ exact_text ~ ", '')") if exact_text %}
    {% endfor %}
    {% do return(hubsat.concatenate_texts(texts, ',')) %}
{% endmacro %}


{% macro get_csv_field(column) %}
    {% if column.kind in ['integer', 'decimal', 'float', 'date', 'timestamp', 'timestamptz', 'binary'] %}
        {% do return(hubsat.get_canonical_text(column, nanoseconds=false)) %}
    {% elif column.kind == 'other' and hubsat.get_element_type(column.type) %}
        {% do return(hubsat.get_array_field(column, hubsat.get_element_type(column.type))) %}
    {% endif %}
    {% set quoted_text = "'\"' || replace(" ~ hubsat.cast_to_string(column) ~ ", '\"', '\"\"') || '\"'" %}
    {% do return(quoted_text if column.kind else hubsat.get_canonical_text(column, quoted_text, nanoseconds=false)) %}
{% endmacro %}


{% macro get_array_field(column, element_type) %}
    {% set element = hubsat.make_column('dv_element_' ~ element_type | length, element_type) %}
    {% do return("'[' || " ~ hubsat.get_primitive('get_array_text')(column.sql, element.sql,
        'coalesce(' ~ hubsat.get_csv_field(element) ~ ", 'NULL')") ~ " || ']'") %}
{% endmacro %}


{% macro get_hashdiff(columns) %}{% do return(hubsat.get_digest(hubsat.get_hashdiff_text(columns))) %}{% endmacro %}


{# Returns an aggregate expression: the digest of a set of rows, from each row's payload text `member_text`. #}
{% macro get_set_digest(member_text) %}
    {% set collated_text = hubsat.get_primitive('apply_binary_collation')(member_text) %}
    {% do return(hubsat.get_digest(hubsat.get_primitive('aggregate_sorted_lines')(collated_text))) %}
{% endmacro %}


{# Returns a column's value as input to a checksum. The column's type may be unknown. #}
{% macro get_checksum_value(column) %}
    {% do return(hubsat.get_primitive('get_checksum_value')(dict({'kind': none, 'type': none}, **column))) %}
{% endmacro %}
