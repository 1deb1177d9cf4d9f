{% macro is_relation(value) %}
    {% do return(value is mapping and value.get('metadata') is mapping and 'type' in value.get('metadata')) %}
{% endmacro %}


{# Validates `arguments` against `argument_types` ({argument name: type}). A type that ends in ! marks a required argument. #}
{% macro validate_arguments(caller_name, arguments, argument_types, unknown_names={}) %}
    {% for name in unknown_names %}
        {% do hubsat.raise_unknown_argument_error(caller_name, name, argument_types | list) %}
    {% endfor %}
    {% for name, declared_type in argument_types.items() %}
        {% set value, argument_type, is_required = arguments.get(name), declared_type.rstrip('!'), declared_type.endswith('!') %}
        {% if value is none or (is_required and value in [[], {}]) %}
            {% do hubsat.raise_missing_argument_error(caller_name, name, argument_type) if is_required %}
        {% elif not hubsat.is_valid_argument(value, argument_type) %}
            {% do hubsat.raise_invalid_argument_error(caller_name, name, value, argument_type) %}
        {% endif %}
    {% endfor %}
{% endmacro %}


{% macro raise_unknown_argument_error(caller_name, name, choices) %}
    {% set message %}Unknown argument '{{ name }}' for {{ caller_name }}. {{ hubsat.get_name_suggestion(name, choices) }}{% endset %}
    {% do hubsat.raise_error('unknown_argument', message) %}
{% endmacro %}


{% macro raise_missing_argument_error(caller_name, name, argument_type) %}
    {% set message %}
        Missing argument {{ name }} for {{ caller_name }}. Add {{ name }}=<{{ hubsat.describe_argument_type(argument_type) }}>.
    {% endset %}
    {% do hubsat.raise_error('missing_argument', message) %}
{% endmacro %}


{% macro raise_invalid_argument_error(caller_name, name, value, argument_type) %}
    {% set booleans = hubsat.convert_to_list(value) | select('boolean') | list %}
    {% if value is undefined %}
        {% set value_text = 'an undefined variable' %}
    {% else %}
        {% set value_text = "'" ~ value ~ "'" if value is string else value %}
    {% endif %}
    {% set message %}
        Invalid argument for {{ caller_name }}: {{ name }}={{ value_text }}. Expected {{ hubsat.describe_argument_type(argument_type) }}.
        {%- if booleans and ('name' in argument_type or 'key' in argument_type) %}
        YAML reads an unquoted on, off, yes or no as a boolean: put the name in quotes.
        {%- endif %}
    {% endset %}
    {% do hubsat.raise_error('invalid_argument', message) %}
{% endmacro %}


{# Validates and returns a dict inside an argument. A relation alone is shorthand for {first key of `argument_types`: relation}. #}
{% macro validate_argument_item(caller_name, item, argument_types) %}
    {% set item = {argument_types | first: item} if hubsat.is_relation(item) else item %}
    {% do hubsat.validate_arguments(caller_name, item, argument_types, item | reject('in', argument_types) | list) %}
    {% do return(item) %}
{% endmacro %}


{# Accepts only the names of regions: engines disagree on whether an abbreviation such as CET has daylight saving time. #}
{% macro validate_timezone(zone) %}
    {% set message %}timezone='{{ zone }}' is not supported. Use 'UTC' or the name of a region, such as 'Europe/Berlin'.{% endset %}
    {% if zone != 'UTC' and ('/' not in zone
        or try_or_compiler_error(hubsat.format_error('invalid_argument', message), modules.pytz.timezone, zone) | string != zone) %}
        {% do hubsat.raise_error('invalid_argument', message) %}
    {% endif %}
{% endmacro %}


{% macro is_valid_argument(value, argument_type) %}
    {% if value is undefined %}
        {% do return(false) %}
    {% elif value is string and argument_type in ['names', 'models', 'ids', 'key', 'name_pairs'] %}
        {% do return(value != '') %}
    {% elif argument_type in ['name', 'sql', 'text'] %}
        {% do return(value is string and value | trim != '') %}
    {% elif argument_type == 'values' %}
        {% do return(true) %}
    {% elif argument_type in ['names', 'models', 'ids'] %}
        {% do return(value is sequence and value is not mapping and value | select('string') | select | list == value | list) %}
    {% elif argument_type == 'key' %}
        {% do return(hubsat.is_valid_argument(value, 'names') or hubsat.is_valid_argument(value, 'dict')) %}
    {% elif argument_type == 'name_pairs' %}
        {% do return(hubsat.is_valid_argument(value, 'names')
            or (hubsat.is_valid_argument(value, 'dict') and hubsat.is_valid_argument(value.values() | list, 'names'))) %}
    {% elif argument_type == 'name_or_true' %}
        {% do return(value is boolean or value is string) %}
    {% elif argument_type == 'boolean' %}
        {% do return(value is boolean) %}
    {% elif argument_type == 'fraction' %}
        {% do return(value is number and value is not boolean and value >= 0 and value <= 1) %}
    {% elif argument_type == 'dict' %}
        {% do return(value is mapping and not hubsat.is_relation(value) and hubsat.is_valid_argument(value | list, 'names')) %}
    {% elif argument_type == 'relation' %}
        {% do return(hubsat.is_relation(value)) %}
    {% elif argument_type in ['sources', 'tables', 'satellites'] %}
        {% do return(hubsat.convert_to_list(value) | reject('mapping') | list == []) %}
    {% elif argument_type in ['lookups', 'path'] %}
        {% for item in hubsat.convert_to_list(value) if item is not mapping or hubsat.is_relation(item) %}
            {% do return(false) %}
        {% endfor %}
        {% do return(true) %}
    {% endif %}
    {% do return(value is string or value.isoformat is defined) %}
{% endmacro %}


{% macro describe_argument_type(argument_type) %}
    {% do return({
        'dict': 'a dict with names as its keys',
        'boolean': 'true or false',
        'ids': 'a load id in quotes or a list of them',
        'key': 'a column name or a list of them',
        'lookups': "a list of {'psa': ref(...), 'on': {...}, 'columns': [...]}",
        'models': "a model's name or a list of them",
        'name': 'one name',
        'name_pairs': 'column names, or a dict that maps column names to column names',
        'name_or_true': 'a column name or true',
        'names': 'a column name or a list of them',
        'path': "a list of {'link': ref(...), 'effectivity': ref(...), 'to': <hub key>}",
        'relation': 'a ref() or a source()',
        'satellites': 'a list of ref()s to satellites',
        'fraction': 'a fraction from 0 to 1',
        'sources': 'a ref() to a stage',
        'sql': 'a SQL condition in quotes',
        'tables': 'a list of ref()s to hubs and links',
        'text': 'text',
        'time': 'an ISO 8601 date or time',
        'values': 'its value, or a list or dict of them',
    }[argument_type]) %}
{% endmacro %}


{# Returns `value` with its relations replaced by none, since dbt cannot store them in a model's meta. #}
{% macro remove_relations(value) %}
    {% if value is undefined or hubsat.is_relation(value) or value is not iterable %}
        {% do return(none) %}
    {% endif %}
    {% set items = [] %}
    {% for item in (value.values() if value is mapping else value) %}
        {% do items.append(item if item is string or item is none or item is boolean or item is number or item in [[], {}]
            else hubsat.remove_relations(item)) %}
    {% endfor %}
    {% do return(dict(zip(value | map('string'), items)) if value is mapping else items) %}
{% endmacro %}
