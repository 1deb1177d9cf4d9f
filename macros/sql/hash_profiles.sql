{# The hash keys of AutomateDV and datavault4dbt, for the var hubsat_hash_profile. docs/migrating.md specifies their algorithms. #}

{# Returns the text of one key part, or NULL. #}
{% macro get_profile_key_part(part, profile) %}
    {% set text, is_string = hubsat.get_profile_column_text(part.column),
        part.column.kind not in ['integer', 'decimal', 'date', 'timestamp', 'timestamptz'] %}
    {% if is_string %}
        {% set text = hubsat.get_primitive('trim_characters')(text, "' '") if part.trim else text %}
        {% set text = hubsat.escape_profile_text(text, profile) if profile != 'automate_dv' else text %}
        {% set text = text if part.case_sensitive else hubsat.get_primitive('convert_to_uppercase')(text) %}
    {% endif %}
    {% do return('nullif(' ~ text ~ ", '')" if profile == 'automate_dv' else "('\"' || " ~ text ~ " || '\"')") %}
{% endmacro %}


{% macro escape_profile_text(text, profile) %}
    {% set text = hubsat.replace_first_match(text, '\\\\', '\\\\\\\\') %}
    {% if profile == 'datavault4dbt_1' %}
        {% do return('replace(' ~ hubsat.replace_first_match(text, '"', '\\\\"') ~ ", '^^', '--')") %}
    {% endif %}
    {% do return('replace(replace(' ~ hubsat.replace_first_match(text, '"', 'dv4dbt-quote-replacement')
        ~ ", '^^', 'dv4dbt-null-replacement'), '||', 'dv4dbt-concat-replacement')") %}
{% endmacro %}


{# Returns the concatenated parts as `profile` hashes them: datavault4dbt removes the first line feed, tab, vertical tab and carriage
   return. #}
{% macro get_profile_key_text(text, profile) %}
    {% set result = namespace(text=text) %}
    {% for code in ['0A', '09', '0B', '0D'] if profile != 'automate_dv' %}
        {% set result.text = hubsat.replace_first_match(result.text, '\\x' ~ code, '') %}
    {% endfor %}
    {% do return(result.text) %}
{% endmacro %}


{# Returns `text` with the first match of `character_pattern` replaced. The pattern is anchored because some engines replace every
   match. #}
{% macro replace_first_match(text, character_pattern, replacement) %}
    {% do return('regexp_replace(' ~ text ~ ', ' ~ hubsat.get_string_literal('^([^' ~ character_pattern ~ ']*)' ~ character_pattern) ~ ', '
        ~ hubsat.get_string_literal(hubsat.get_capabilities()['first_group_reference'] ~ replacement) ~ ')') %}
{% endmacro %}


{# Returns a column's text as Postgres casts it in UTC, which is the input to both packages' hashes. #}
{% macro get_profile_column_text(column) %}
    {% do return(hubsat.get_canonical_text(column, hubsat.cast_key_to_string(column), restyle=hubsat.format_as_postgres_text)) %}
{% endmacro %}


{% macro format_as_postgres_text(column, kind, text) %}
    {% if kind == 'decimal' %}
        {% do return('regexp_replace(' ~ hubsat.cast_to_text(column.sql) ~ ", '^(-?)[.]', "
            ~ hubsat.get_string_literal(hubsat.get_capabilities()['first_group_reference'] ~ '0.') ~ ')') %}
    {% elif kind == 'float' %}
        {% do return(hubsat.get_primitive('get_postgres_float_text')(column, text)) %}
    {% elif kind == 'binary' %}
        {% do return("(chr(92) || 'x' || lower(" ~ text ~ '))') %}
    {% elif kind == 'timestamp' %}
        {% do return('replace(' ~ text ~ ", 'T', ' ')") %}
    {% elif kind == 'timestamptz' %}
        {% do return('(replace(' ~ text ~ ", 'T', ' ') || '+00')") %}
    {% endif %}
    {% do return(text) %}
{% endmacro %}
