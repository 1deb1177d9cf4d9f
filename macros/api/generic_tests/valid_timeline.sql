{# Returns the versions of a historized source that overlap the next, end before they start or, without `allow_gaps`, leave a gap. #}
{% test valid_timeline(model, key, valid_from, valid_to, allow_gaps=true, timezone='UTC') %}
    {%- do hubsat.validate_platform() -%}
    {%- if execute -%}
        {{ hubsat.get_timeline_faults_sql(model, key, valid_from, valid_to, allow_gaps, timezone) }}
    {%- endif -%}
{% endtest %}


{% macro get_timeline_faults_sql(relation, key, valid_from, valid_to, allow_gaps, timezone) %}
    {% do hubsat.validate_arguments('valid_timeline',
        {'key': key, 'valid_from': valid_from, 'valid_to': valid_to, 'allow_gaps': allow_gaps},
        {'key': 'names!', 'valid_from': 'name!', 'valid_to': 'name!', 'allow_gaps': 'boolean'}) %}
    {% set columns, keys, timestamps, ctes = hubsat.fetch_input_columns(relation), [], [], [] %}
    {% for name in hubsat.convert_to_list(key) %}
        {% do keys.append(hubsat.resolve_column(columns, name, 'key', relation.identifier)) %}
    {% endfor %}
    {% for argument, name in [('valid_from', valid_from), ('valid_to', valid_to)] %}
        {% do timestamps.append(hubsat.cast_to_timestamp(hubsat.resolve_column(columns, name, argument, relation.identifier), timezone,
            relation.identifier ~ '.' ~ name)) %}
    {% endfor %}

    {# Keys are compared as a stage would hash them, so that 'k1' and ' K1' are one key. #}
    {% set key_aliases = [] %}
    {% call hubsat.add_cte(ctes, 'source_rows', []) %}
        select
            {% for column in keys %}
            {% do key_aliases.append('key_' ~ loop.index) %}
            {{ hubsat.get_key_part_text({'column': column, 'trim': true}, timezone, escaped=false) }} as key_{{ loop.index }},
            {% endfor %}
            {{ timestamps[0] }} as version_start,
            {{ hubsat.normalize_end_date(timestamps[1]) }} as version_end
        from {{ relation }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'versions', ['source_rows']) %}
        {{ hubsat.get_next_start_sql('source_rows', key_aliases, 'version_start', 'version_end') }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'classified_versions', ['versions']) %}
        select
            *,
            case
                when starts_at is null then 'no start'
                when ends_at < starts_at then 'ends before it starts'
                when ends_at > next_start then 'overlaps the next version'
                {{ "when ends_at < next_start then 'leaves a gap before the next version'" if not allow_gaps }}
            end as fault
        from versions
    {% endcall %}
    {% set select = 'select *\nfrom classified_versions\nwhere fault is not null' %}
    {% do return(hubsat.format_query({'ctes': ctes, 'select': select, 'depends_on': ['classified_versions']})) %}
{% endmacro %}
