{% macro validate_calendar(start, end, every, keep) %}
    {% set units = hubsat.get_calendar_units() | list %}
    {% if every not in units %}
        {% set message %}every='{{ every }}' is not a calendar unit. {{ hubsat.get_name_suggestion(every, units) }}{% endset %}
        {% do hubsat.raise_error('invalid_argument', message) %}
    {% elif end < start %}
        {% set message %}The dates start at {{ start }}, after their end at {{ end }}. Set an earlier start or a later end.{% endset %}
        {% do hubsat.raise_error('invalid_date_range', message) %}
    {% endif %}
    {% set allowed_units = units[units.index(every):] %}
    {% for unit, count in keep.items() %}
        {% if unit not in allowed_units %}
            {% set message %}
                keep has the key '{{ unit }}', which is not a calendar unit at least as long as every='{{ every }}'.
                {{ hubsat.get_name_suggestion(unit, allowed_units) }}
            {% endset %}
            {% do hubsat.raise_error('invalid_argument', message) %}
        {% elif count != 'all' and (count is not integer or count < 1) %}
            {% set message %}
                keep={'{{ unit }}': {{ count | tojson }}} has an invalid count.
                Use a positive integer or 'all', as in {'day': 31, 'month': 'all'}.
            {% endset %}
            {% do hubsat.raise_error('invalid_argument', message) %}
        {% endif %}
    {% endfor %}
{% endmacro %}
