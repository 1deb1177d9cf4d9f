{# Returns the dates for a PIT or bridge, as the column dv_as_of. `keep` limits the retention of older dates. #}
{% macro as_of_dates(start=none, end=none, every='day', keep=none, timezone='UTC') %}
    {%- do hubsat.validate_platform() -%}
    {%- if execute -%}
        {%- do hubsat.validate_arguments('as_of_dates()', {'start': start, 'end': end, 'every': every, 'keep': keep, 'timezone': timezone},
            {'start': 'time!', 'end': 'time', 'every': 'text!', 'keep': 'dict', 'timezone': 'text!'}, kwargs) -%}
        {%- do hubsat.validate_timezone(timezone) -%}
        {%- set start_ts, end_ts = hubsat.parse_timestamp_argument(start, 'start', timezone),
            hubsat.parse_timestamp_argument(end or run_started_at, 'end', timezone) -%}
        {%- do hubsat.validate_calendar(start_ts, end_ts, every, keep or {}) -%}
        {{ hubsat.get_as_of_dates_sql(start_ts, end_ts, every, keep or {}, timezone) }}
    {%- endif -%}
{% endmacro %}
