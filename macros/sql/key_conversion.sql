{# How a type change affects the text of a key part. A `key_input` has the hash key definition's `part` and the stage's `zone`. #}

{# Returns whether every value of `old_type` has the same key text in `new_type`. A hash profile keeps a decimal's trailing zeros. #}
{% macro has_same_key_text(old_type, new_type, key_input) %}
    {% set kinds, profile = [hubsat.get_type_kind(old_type), hubsat.get_type_kind(new_type)] | unique | sort, key_input.part.profile %}
    {% if old_type | lower == new_type | lower or kinds == ['document', 'text'] %}
        {% do return(true) %}
    {% elif hubsat.get_capabilities()['nanosecond_type'] in [old_type | lower, new_type | lower] %}
        {% do return(false) %}
    {% elif 'decimal' in kinds %}
        {% do return(not profile and kinds in [['decimal'], ['decimal', 'integer']]) %}
    {% elif kinds == ['timestamp', 'timestamptz'] %}
        {% do return(not profile and key_input.zone == 'UTC') %}
    {% endif %}
    {% do return(kinds | length == 1 and kinds[0] not in ['float', 'other']) %}
{% endmacro %}


{# Returns the key text of the expression `sql`, which has the type `type`. #}
{% macro get_part_text(sql, type, key_input) %}
    {% set part = dict(key_input.part, column=dict(hubsat.make_column(key_input.part.column, type), sql=sql)) %}
    {% do return(hubsat.get_profile_key_part(part, part.profile) if part.profile
        else hubsat.get_key_part_text(part, key_input.zone, escaped=false)) %}
{% endmacro %}


{# Returns each conversion of `column` to `type` that a source may have applied, as SQL that is NULL for a value that does not convert.
   The first conversion uses the value's canonical text. #}
{% macro get_key_conversions(column, type, zone) %}
    {% set kind, convert_utf8 = hubsat.get_type_kind(type), hubsat.get_primitive('convert_utf8') %}
    {% if column.type | lower == type | lower %}
        {% do return([column.sql]) %}
    {% elif kind == 'text' and column.kind == 'binary' %}
        {% set digits, decoded = hubsat.get_canonical_text(column), convert_utf8(column.sql, 'text') %}
        {% set is_ascii = hubsat.get_primitive('get_regex_condition')(digits, '^([2-7][0-9A-F])*$') %}
        {% do return([digits] + (['case when ' ~ is_ascii ~ ' then ' ~ decoded ~ ' end'] if decoded else [])) %}
    {% elif kind == 'text' %}
        {% do return([hubsat.get_canonical_text(column), hubsat.cast_to_text(column.sql)] | unique | list) %}
    {% endif %}
    {% if column.kind == 'text' %}
        {% set text = hubsat.get_trimmed_text(column) %}
    {% elif column.kind == 'boolean' %}
        {% set text = 'case when ' ~ column.sql ~ " then '1' when not " ~ column.sql ~ " then '0' end" %}
    {% else %}
        {% set text = '(' ~ hubsat.get_canonical_text(column) ~ ')' %}
    {% endif %}
    {% set conversions = [] %}
    {% for text_zone in ([zone, 'UTC'] | unique if kind == 'timestamptz' else ['UTC']) %}
        {% set conversion = hubsat.get_text_conversion(text, type, text_zone) %}
        {% do conversions.append('case when ' ~ conversion.is_valid ~ ' then ' ~ conversion.value ~ ' end') %}
    {% endfor %}
    {% do return(conversions + ['cast(' ~ column.sql ~ ' as ' ~ type ~ ')' if kind == 'float' and column.kind == 'float',
        convert_utf8(column.sql, 'binary') if kind == 'binary' and column.kind == 'text'] | select | list) %}
{% endmacro %}


{# Returns a stored `column` converted to `old_type`, in which its keys were hashed. Values loaded in another type may become NULL. #}
{% macro get_hashed_column(column, old_type, key_input) %}
    {% if hubsat.has_same_key_text(column.type, old_type, key_input) %}
        {% do return(column) %}
    {% endif %}
    {% do return(dict(hubsat.make_column(column.name, old_type), sql='cast(' ~ column.sql ~ ' as ' ~ old_type ~ ')'
        if column.kind == 'timestamp' and hubsat.get_type_kind(old_type) == 'timestamp'
        else hubsat.get_key_conversions(column, old_type, key_input.zone)[0])) %}
{% endmacro %}


{# Returns the condition that `column` may represent a value of `type` although it does not convert to it, as '007' represents 7. #}
{% macro get_ambiguous_condition(column, type) %}
    {% set kind = hubsat.get_type_kind(type) if column.kind == 'text' %}
    {% if kind in ['integer', 'decimal'] %}
        {% set pattern = '^([+]|-?0[0-9])[0-9.]*$|^-?[0-9]*[.][0-9]*0$' %}
        {% do return(hubsat.get_primitive('get_regex_condition')('trim(' ~ column.sql ~ ')', pattern)) %}
    {% endif %}
    {% do return('false' if kind == 'uuid' else 'true') %}
{% endmacro %}
