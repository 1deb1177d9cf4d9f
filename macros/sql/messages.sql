{% macro format_log_message(message) %}{% do return('hubsat: ' ~ model.name ~ ' ' ~ message) %}{% endmacro %}


{% macro log_info(message) %}{% do log(hubsat.format_log_message(message), info=true) %}{% endmacro %}


{# Returns a hint for a `name` that is not in `choices`: the most similar choice, or else the list of all choices. #}
{% macro get_name_suggestion(name, choices) %}
    {% set scored_choices = [] %}
    {% set bigrams = modules.re.findall('(?=(..))', ' ' ~ name | lower ~ ' ') %}
    {% for choice in choices %}
        {% set shared_bigram_count = bigrams | select('in', ' ' ~ choice | lower ~ ' ') | list | length %}
        {% do scored_choices.append((2 * shared_bigram_count / (bigrams | length + choice | length + 1), choice)) %}
    {% endfor %}
    {% if scored_choices and (scored_choices | max)[0] >= 0.5 %}
        {% do return("Did you mean '" ~ (scored_choices | max)[1] ~ "'?") %}
    {% endif %}
    {% do return('Choose from: ' ~ choices | join(', ') ~ '.' if choices else 'There is nothing to choose from.') %}
{% endmacro %}
