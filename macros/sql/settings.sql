{# Returns the var hubsat_<name>. The defaults are defined here because a package's own vars are not visible in a user's model. #}
{% macro get_setting(name) %}
    {% set defaults = {
        'accept_late': false,
        'allow_full_refresh': [],
        'allow_type_change': [],
        'columns': {},
        'ghost_records': false,
        'hash_algorithm': 'md5',
        'hash_profile': 'hubsat',
        'hash_type': none,
        'load_until': none,
    } %}
    {% do return(var('hubsat_' ~ name, defaults[name])) %}
{% endmacro %}


{# Returns the var hubsat_<name> in lower case. Raises an error if it is not one of `choices`. #}
{% macro get_choice_setting(name, choices, default=none) %}
    {% set value = (hubsat.get_setting(name) or default) | string | lower %}
    {% if value not in choices %}
        {% set suggestion = hubsat.get_name_suggestion(value, choices) %}
        {% set message %}The var hubsat_{{ name }} has the invalid value '{{ value }}'. {{ suggestion }}{% endset %}
        {% do hubsat.raise_error('invalid_argument', message) %}
    {% endif %}
    {% do return(value) %}
{% endmacro %}


{# Returns the package whose hash keys the stages reproduce, or none for hubsat's own algorithm. #}
{% macro get_hash_profile() %}
    {% set profile = hubsat.get_choice_setting('hash_profile', ['hubsat', 'automate_dv', 'datavault4dbt', 'datavault4dbt_1']) %}
    {% do return(none if profile == 'hubsat' else profile) %}
{% endmacro %}
