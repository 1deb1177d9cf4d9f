{# Returns a satellite's rows as of the timestamp `at`, from all loaded records or from those that had arrived by `known_at`. #}
{% macro as_of(model=none, at=none, link=none, known_at=none) %}
    {%- do hubsat.validate_platform() -%}
    {%- if execute -%}
        {%- do hubsat.validate_arguments('as_of()', {'model': model, 'at': at, 'link': link, 'known_at': known_at},
            {'model': 'relation!', 'at': 'time!', 'link': 'relation', 'known_at': 'time'}, kwargs) -%}
        {%- set table = hubsat.resolve_history_satellite('as_of()', model, link) -%}
        {{ hubsat.get_history_sql(table, table.zero_records, at=hubsat.get_argument_timestamp_literal(at, 'at'),
            known_at=known_at and hubsat.get_argument_timestamp_literal(known_at, 'known_at')) }}
    {%- endif -%}
{% endmacro %}
