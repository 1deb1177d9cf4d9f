{# Normalizes arguments that accept a name, a list of names or a dict of names. #}

{# Returns one name or a list of names as a list. #}
{% macro convert_to_list(value) %}
    {% if value is none %}
        {% do return([]) %}
    {% endif %}
    {% do return([value] if value is string or value is mapping or value is not sequence else value | list) %}
{% endmacro %}


{# Returns the names in `value` as a list. The names of a dict are its keys. #}
{% macro get_names(value) %}{% do return(value | list if value is mapping else hubsat.convert_to_list(value)) %}{% endmacro %}


{# Returns (name, mapped name) pairs: the items of a dict, or each name paired with itself. #}
{% macro get_name_pairs(value) %}
    {% do return(value.items() | list if value is mapping else zip(hubsat.convert_to_list(value), hubsat.convert_to_list(value)) | list) %}
{% endmacro %}


{% macro get_lowercase_names(value) %}{% do return(hubsat.get_names(value) | map('lower') | list if value else []) %}{% endmacro %}


{% macro index_by_lowercase_name(values_by_name) %}
    {% do return(dict(zip(values_by_name | map('lower'), values_by_name.values())) if values_by_name else {}) %}
{% endmacro %}


{# Returns the longest prefix of `text` that has at most `byte_count` bytes in UTF-8. #}
{% macro truncate_text(text, byte_count) %}
    {% set result = namespace(text='', byte_count=0) %}
    {% for character in text %}
        {% set result.byte_count = result.byte_count + hubsat.get_byte_count(character) %}
        {% set result.text = result.text ~ (character if result.byte_count <= byte_count else '') %}
    {% endfor %}
    {% do return(result.text) %}
{% endmacro %}


{% macro get_byte_count(text) %}{% do return(modules.re.sub('%..', '.', text | urlencode) | length) %}{% endmacro %}
