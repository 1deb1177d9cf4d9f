{# Lossless conversion of text to another type, the same on every engine. #}

{# Returns `is_valid`, the condition that `type` represents `text` exactly, and `value`, the conversion. `value` may be evaluated only
   where `is_valid` is true. `text` must be trimmed. `zone` is the time zone of timestamps without an offset. #}
{% macro get_text_conversion(text, type, zone) %}
    {% set kind, matches = hubsat.get_type_kind(type), hubsat.get_primitive('get_regex_condition') %}
    {% if kind in ['integer', 'decimal'] %}
        {% do return(hubsat.get_number_conversion(text, type)) %}
    {% elif kind == 'float' %}
        {% do return(hubsat.get_float_conversion(text, type)) %}
    {% elif kind in ['date', 'timestamp', 'timestamptz'] %}
        {% do return(hubsat.get_time_conversion(text, type, zone)) %}
    {% elif kind == 'boolean' %}
        {% set is_true = 'lower(' ~ text ~ ") in ('true', 't', 'yes', 'y', '1')" %}
        {% do return({'is_valid': '(' ~ is_true ~ ' or lower(' ~ text ~ ") in ('false', 'f', 'no', 'n', '0'))",
            'value': '(' ~ is_true ~ ')'}) %}
    {% elif kind == 'binary' %}
        {% do return({'is_valid': matches(text, '^([0-9a-fA-F]{2})+$'),
            'value': hubsat.get_primitive('convert_hex_to_hash')(text, 'binary')}) %}
    {% endif %}
    {% do return({'is_valid': matches(text, '^[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){4}[0-9a-fA-F]{8}$') if kind == 'uuid' else 'true',
        'value': 'cast(' ~ text ~ ' as ' ~ type ~ ')'}) %}
{% endmacro %}


{# Returns a column's trimmed text, or NULL if it is blank. #}
{% macro get_trimmed_text(column) %}
    {% do return('nullif(trim(' ~ hubsat.get_primitive('remove_collation')(hubsat.cast_to_string(column)) ~ "), '')") %}
{% endmacro %}


{# Returns the regular expression for a decimal literal without leading zeros. `integer_digits` and `fraction_digits` limit its length,
   not counting trailing zeros. #}
{% macro get_decimal_pattern(integer_digits=1000, fraction_digits=1000) %}
    {# A repetition count has an upper limit of 255 on Postgres. #}
    {% set integer_pattern = '(0|[1-9][0-9]{0,' ~ [integer_digits - 1, 255] | min ~ '})' if integer_digits else '0' %}
    {% set fraction_pattern = '[.]' ~ ('[0-9]{1,' ~ [fraction_digits, 255] | min ~ '}0*' if fraction_digits else '0+') %}
    {% do return('^-?(' ~ integer_pattern ~ '(' ~ fraction_pattern ~ ')?|' ~ fraction_pattern ~ ')$') %}
{% endmacro %}


{% macro get_number_conversion(text, type) %}
    {% set matches, digits = hubsat.get_primitive('get_regex_condition'), modules.re.findall('\\d+', type) | map('int') | list %}
    {% if hubsat.get_type_kind(type) == 'decimal' %}
        {% set pattern = hubsat.get_decimal_pattern(digits[0] - digits[1], digits[1]) if digits else hubsat.get_decimal_pattern() %}
        {% do return({'is_valid': matches(text, pattern), 'value': 'cast(' ~ text ~ ' as ' ~ type ~ ')'}) %}
    {% endif %}
    {% set number, is_128_bit = 'cast(' ~ text ~ ' as decimal(38, 0))', 'huge' in type | lower %}
    {% set is_unsigned = (type | lower).startswith('u') %}
    {% if is_128_bit %}
        {% set minimum, maximum = 0 if is_unsigned else -(10 ** 38 - 1), 10 ** 38 - 1 %}
    {% elif is_unsigned %}
        {% set minimum, maximum = 0, 2 ** 64 - 1 %}
    {% else %}
        {% set minimum, maximum = -(2 ** 63), 2 ** 63 - 1 %}
    {% endif %}
    {% do return({
        'is_valid': 'case when ' ~ matches(text, hubsat.get_decimal_pattern(38, 0)) ~ ' then ' ~ number ~ " between cast('" ~ minimum
            ~ "' as decimal(38, 0)) and cast('" ~ maximum ~ "' as decimal(38, 0)) else false end",
        'value': 'cast(' ~ number ~ ' as ' ~ type ~ ')',
    }) %}
{% endmacro %}


{# Returns the conversion to a float. A literal is valid if the float's text has the same significant digits. The pattern keeps the cast
   within the range of `type`. #}
{% macro get_float_conversion(text, type) %}
    {% set matches, value = hubsat.get_primitive('get_regex_condition'), 'cast(' ~ text ~ ' as ' ~ type ~ ')' %}
    {% set exponent = '[12]?[0-9]?[0-9]' if type | lower == hubsat.get_primitive('get_types')().float[0] else '[0-2]?[0-9]' %}
    {% set pattern = hubsat.get_decimal_pattern(30, 30) ~ '|^-?[1-9]([.][0-9]+)?[eE][+-]?' ~ exponent ~ '$' %}
    {% set digits = [] %}
    {% for literal in [text, hubsat.get_canonical_text(dict(hubsat.make_column('value', type), sql=value))] %}
        {% do digits.append(hubsat.get_primitive('trim_characters')(
            'replace(replace(regexp_replace(' ~ literal ~ ", '[eE].*', ''), '-', ''), '.', '')", "'0'")) %}
    {% endfor %}
    {% do return({'value': value, 'is_valid': 'case when ' ~ matches(text, pattern) ~ ' then ' ~ digits | join(' = ') ~ ' else '
        ~ text ~ " in ('NaN', 'Infinity', '-Infinity') end"}) %}
{% endmacro %}


{# Returns the conversion to a date or timestamp. For a timestamp without time zone, text with an offset is valid only if `zone` is UTC.
   For a date, a time part is valid only if it is midnight. #}
{% macro get_time_conversion(text, type, zone) %}
    {% set kind, has_nanoseconds = hubsat.get_type_kind(type), type | lower == hubsat.get_capabilities()['nanosecond_type'] %}
    {% set precision = 9 if has_nanoseconds else {'timestamp_s': 0, 'timestamp_ms': 3}.get(type | lower, 6) %}
    {% set leap_year = '([0-9]{2}(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)' %}
    {% set date = '([0-9]{4}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|'
        ~ leap_year ~ '-02-29)' %}
    {% set seconds = ':[0-5][0-9]([.]' ~ ('[0-9]{1,' ~ precision ~ '}0*' if precision else '0+') ~ ')?' %}
    {% set offset = '(Z| UTC| ?[+-](0[0-9]|1[0-4])(:?[0-5][0-9])?)?' if kind == 'timestamptz' or (zone == 'UTC' and not has_nanoseconds) %}
    {% set time = '[T ]00:00(:00([.]0+)?)?' if kind == 'date' else '[T ]([01][0-9]|2[0-3]):[0-5][0-9](' ~ seconds ~ offset ~ ')?' %}
    {% if has_nanoseconds %}
        {% set timestamp = text %}
    {% elif kind == 'date' %}
        {% set timestamp = 'substr(' ~ text ~ ', 1, 10)' %}
    {% else %}
        {% set text_zone = zone if kind == 'timestamptz' else 'UTC' %}
        {% set timestamp = hubsat.cast_to_timestamp({'kind': 'text', 'sql': text}, text_zone, 'a column') %}
    {% endif %}
    {% do return({
        'is_valid': '(' ~ hubsat.get_primitive('get_regex_condition')(text, '^' ~ date ~ '(' ~ time ~ ')?$')
            ~ ' and ' ~ text ~ " not like '0000%')",
        'value': hubsat.get_zoned_time(timestamp) if kind == 'timestamptz' else 'cast(' ~ timestamp ~ ' as ' ~ type ~ ')',
    }) %}
{% endmacro %}


{# Returns `utc_time` as a timestamp with time zone, regardless of the connection's time zone. #}
{% macro get_zoned_time(utc_time) %}
    {% do return(hubsat.get_primitive('parse_text')('(' ~ hubsat.format_timestamp(utc_time) ~ " || '+00:00')",
        hubsat.get_capabilities()['zoned_time'])) %}
{% endmacro %}
