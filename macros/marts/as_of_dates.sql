{# Returns {unit: (interval count, SQL interval unit, length in hours or none if it varies)}. #}
{% macro get_calendar_units() %}
    {% do return({
        'hour': (1, 'hour', 1), 'day': (1, 'day', 24), 'week': (7, 'day', 168),
        'month': (1, 'month', none), 'quarter': (3, 'month', none), 'year': (12, 'month', none),
    }) %}
{% endmacro %}


{# Returns the query of as_of_dates(). `start` and `end` are local datetimes in the time zone `zone`. #}
{% macro get_as_of_dates_sql(start, end, every, keep, zone) %}
    {% set dv, ctes, input_ctes = hubsat.get_system_columns(), [], [] %}
    {% set interval_count, unit, hours = hubsat.get_calendar_units()[every] %}
    {% set months = (end.year - start.year) * 12 + end.month - start.month %}
    {% set last_number = months // interval_count if unit == 'month' else ((end - start).total_seconds() // (3600 * hours)) | int %}
    {% set number, series_join = hubsat.get_primitive('get_integer_series')('0', 'bounds.last_number') %}
    {% call hubsat.add_cte(ctes, 'calendar', []) %}
        select {{ hubsat.get_timestamp_literal(start) }} + step_number * interval '{{ interval_count }}' {{ unit }} as local_time
        from (
            select {{ number }} as step_number
            from (select {{ last_number }} as last_number) as bounds
            {{ series_join }}
        ) as numbered
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'all_dates', ['calendar']) %}
        select local_time
        from calendar
        where local_time <= {{ hubsat.get_timestamp_literal(end) }}
    {% endcall %}
    {% for unit, period_count in keep.items() %}
        {% do input_ctes.append('each_' ~ unit) %}
        {% call hubsat.add_cte(ctes, input_ctes[-1], ['all_dates']) %}
            select min(local_time) as first_time
            from all_dates
            group by {{ 'local_time' if unit == every else "date_trunc('" ~ unit ~ "', local_time)" }}
            {{ 'order by first_time desc\nlimit ' ~ period_count if period_count != 'all' }}
        {% endcall %}
    {% endfor %}
    {% set time_column = 'first_time' if keep else 'local_time' %}
    {% set select %}
        select distinct {{ time_column if zone == 'UTC'
            else hubsat.get_primitive('convert_local_to_utc')(time_column, zone) }} as {{ dv.as_of }}
        {% if keep %}
        from (
            {{ hubsat.get_union_sql(input_ctes, ['first_time']) }}
        ) as kept
        {% else %}
        from all_dates
        {% endif %}
    {% endset %}
    {% do return(hubsat.format_query({'ctes': ctes, 'select': select, 'depends_on': input_ctes or ['all_dates']})) %}
{% endmacro %}
