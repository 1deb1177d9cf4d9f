{# Returns the hash key of `parts`, each of which has a `column`. docs/staging.md specifies the algorithm, on which stored keys depend. #}
{% macro get_hash_key(parts, zone='UTC', hash=none) %}
    {% set hash, text = hash or hubsat.get_model_hash_settings(), hubsat.get_key_text(parts, zone) %}
    {% set text = hubsat.get_primitive('unescape_bytea')(text) if parts[0].profile == 'automate_dv' and hash.algorithm == 'sha256'
        else text %}
    {% do return('coalesce(\n' ~ hubsat.get_digest(text, hash) ~ ',\n' ~ hash.zero ~ '\n)') %}
{% endmacro %}


{# Returns the text that is hashed for a key. It is NULL if all `parts` are NULL. #}
{% macro get_key_text(parts, zone='UTC') %}
    {% set profile, texts, non_null_texts = parts[0].profile, [], [] %}
    {% for part in parts %}
        {% do texts.append(hubsat.get_profile_key_part(part, profile) if profile
            else hubsat.get_key_part_text(part, zone, escaped=parts | length > 1)) %}
    {% endfor %}
    {% if parts | length == 1 and (not profile or parts[0].bare) %}
        {% do return(texts[0]) %}
    {% endif %}
    {% for part, text in zip(parts, texts) %}
        {% set prefixed_texts = (zip(parts, texts) | list)[loop.index:loop.index + part.qualifies]
            | rejectattr('0.qualifies') | map('last') | list if part.qualifies %}
        {% set text = 'case\nwhen ' ~ prefixed_texts | join(' is not null or ') ~ ' is not null\nthen ' ~ text ~ '\nend' if prefixed_texts
            else text %}
        {% do non_null_texts.append('coalesce(' ~ text ~ ", '^^')") %}
    {% endfor %}
    {% set text = hubsat.concatenate_texts(non_null_texts, '||') %}
    {# Escaping prevents any real value from being ^^, so this text means that every part is NULL. #}
    {% do return('nullif(' ~ (hubsat.get_profile_key_text(text, profile) if profile else text) ~ ", '"
        ~ (['^^'] * parts | length) | join('||') ~ "')") %}
{% endmacro %}


{# Returns the key text of `columns`, with the same `normalization` for each. #}
{% macro get_natural_key_text(columns, normalization) %}
    {% set parts = [] %}
    {% for column in columns %}
        {% do parts.append(dict(normalization, column=column)) %}
    {% endfor %}
    {% do return(hubsat.get_primitive('apply_binary_collation')(hubsat.get_key_text(parts))) %}
{% endmacro %}


{# Returns the text of one key part. Numbers, timestamps and bytes have no spaces, lower case or delimiters, so only strings are
   normalized and escaped. #}
{% macro get_key_part_text(part, zone, escaped) %}
    {% set is_string = part.column.kind not in ['integer', 'decimal', 'float', 'date', 'timestamp', 'timestamptz', 'binary'] %}
    {% do return(hubsat.get_canonical_text(part.column, hubsat.normalize_key_string(part, escaped)
        if is_string, part.column.zone or zone)) %}
{% endmacro %}


{% macro normalize_key_string(part, escaped) %}
    {% set text = hubsat.cast_key_to_string(part.column) %}
    {% set text = text if part.case_sensitive else hubsat.get_primitive('convert_to_uppercase')(text) %}
    {% set text = 'nullif(' ~ (hubsat.get_primitive('trim_characters')(text, "' '") if part.trim else text) ~ ", '')" %}
    {% do return('replace(replace(replace(' ~ text ~ ", chr(92), chr(92) || chr(92)), '|', chr(92) || '|'), '^', chr(92) || '^')"
        if escaped else text) %}
{% endmacro %}


{% macro cast_key_to_string(column) %}
    {% if column.kind == 'other' and hubsat.get_element_type(column.type) %}
        {% set message %}
            The key column '{{ column.name }}' is an array, whose text differs between engines.
            Join its elements into text in the columns argument of the stage.
        {% endset %}
        {% do hubsat.raise_error('array_in_key', message) %}
    {% endif %}
    {% do return(hubsat.cast_to_string(column)) %}
{% endmacro %}


{# Returns the hash key of a PSA row. A row without a key is identified by the names and values of `content_columns`. NULLs are omitted,
   so that adding a column does not change the hash. #}
{% macro get_row_key(parts, content_columns, zone) %}
    {% set fields = [] %}
    {% for column in content_columns | sort(attribute='name') %}
        {% do fields.append('coalesce(' ~ hubsat.get_string_literal(',' ~ column.name | lower ~ '=') ~ ' || ' ~ hubsat.get_csv_field(column)
            ~ ", '')") %}
    {% endfor %}
    {% do return(hubsat.get_digest('coalesce(\n' ~ hubsat.get_key_text(parts, zone) ~ ',\n'
        ~ hubsat.concatenate_texts(["'^^'"] + fields, '') ~ '\n)')) %}
{% endmacro %}
