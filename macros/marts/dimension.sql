{# Returns the query of dimension(). #}
{% macro get_dimension_sql(dimension) %}
    {% set dv, parent, ctes, version_ctes = dimension.dv, dimension.parent, [], [] %}
    {% set changing_columns, output_columns, scd1_ctes = [], [], [] %}
    {% do hubsat.add_parent_key_ctes(ctes, dv, parent) %}
    {% for satellite in dimension.satellites %}
        {% do changing_columns.extend(satellite.tracked_columns) %}
        {% do output_columns.extend(satellite.output_columns) %}
        {% do scd1_ctes.append('scd1_values' ~ satellite.suffix) if satellite.scd1 %}
        {% do hubsat.add_version_ctes(ctes, dv, parent, satellite) %}
        {% do version_ctes.append(hubsat.add_started_versions_cte(ctes, dv, satellite)) %}
        {% call hubsat.add_cte(ctes, 'scd1_values' ~ satellite.suffix, [version_ctes[-1]],
            'An scd1 column takes the value of the latest version that has started.') %}
            {{ hubsat.get_deduplicate_sql(dv, version_ctes[-1], satellite.scd1 + [dv.join], [dv.join],
                hubsat.get_current_first_order(dv)) }}
        {% endcall %}
    {% endfor %}
    {% do hubsat.add_aligned_version_ctes(ctes, dv, dimension.satellites, version_ctes) %}

    {% set has_no_started_satellite = hubsat.get_none_started_condition(dv, dimension.satellites) %}
    {% call hubsat.add_cte(ctes, 'attribute_versions', ['aligned'],
        'Until its first satellite version, a hub key has a version with NULL attributes.') %}
        select
            {{ hubsat.get_select_list(changing_columns + [dv.join]) }}
            {{ 'case when ' ~ has_no_started_satellite ~ ' then ' ~ hubsat.get_low_date() ~ ' else ' ~ dv.valid_from ~ ' end as '
                if dimension.backdate }}{{ dv.valid_from }},
            {{ hubsat.get_key_deleted_condition(dv, dimension.satellites) }} as {{ dv.deleted }}
        from aligned
    {% endcall %}
    {% do hubsat.add_period_ctes(ctes, {'dv': dv, 'partition_key': [dv.join], 'compared': changing_columns | selectattr('compared') | list},
        'attribute_versions', changing_columns + [dv.join, dv.valid_from, dv.deleted]) %}

    {% set zero_key, high_date = hubsat.get_model_hash_settings().zero, hubsat.get_high_date() %}
    {% call hubsat.add_cte(ctes, 'members', ['periods', 'parent_keys'] + scd1_ctes) %}
        select
            {{ hubsat.get_version_key(dv, parent) }} as {{ dv.version_key }},
            {{ hubsat.get_select_list(parent.key + parent.business_columns, 'parent_keys') }}
            {% for satellite in dimension.satellites %}
            {% for column in satellite.output_columns %}
            {{ 'scd1_values' ~ satellite.suffix if column in satellite.scd1 else 'periods' }}.{{ column.sql }},
            {% endfor %}
            {% endfor %}
            {{ hubsat.get_select_list([dv.valid_from, dv.valid_to], 'periods') }}
            periods.{{ dv.valid_to }} = {{ high_date }} as {{ dv.is_current }}
        from periods
        inner join parent_keys on {{ hubsat.get_equality_condition([dv.join], 'periods', 'parent_keys') }}
        {% for scd1_cte in scd1_ctes %}
        left join {{ scd1_cte }} on {{ hubsat.get_equality_condition([dv.join], 'periods', scd1_cte) }}
        {% endfor %}
        where not periods.{{ dv.deleted }}
    {% endcall %}
    {% set select %}
        select * from members
        union all
        select
            {{ zero_key }} as {{ dv.version_key }},
            {% for column in parent.key + parent.business_columns %}
            {{ hubsat.get_zero_key(column) if column.surrogate else 'null' }} as {{ column.sql }},
            {% endfor %}
            {{ hubsat.get_null_columns(output_columns) }}
            {{ hubsat.get_low_date() }} as {{ dv.valid_from }},
            {{ high_date }} as {{ dv.valid_to }},
            true as {{ dv.is_current }}
    {% endset %}
    {% do return(hubsat.format_query({'ctes': ctes, 'select': select, 'depends_on': ['members']})) %}
{% endmacro %}


{# Appends a CTE of the satellite's versions, starting at each key's first non-deleted version. Returns the CTE's name. #}
{% macro add_started_versions_cte(ctes, dv, satellite) %}
    {% call hubsat.add_cte(ctes, 'started_versions' ~ satellite.suffix, ['versions' ~ satellite.suffix]) %}
        select
            {{ hubsat.get_select_list(satellite.output_columns + [dv.join, dv.deleted]) }}
            {% if satellite.backdate %}
            case
                when {{ dv.valid_from }} > {{ dv.min_ts }} then {{ dv.valid_from }}
                else least({{ dv.valid_from }}, {{ hubsat.get_low_date() }})
            end as {{ dv.valid_from }}
            {% else %}
            {{ dv.valid_from }}
            {% endif %}
        from (
            select
                *,
                min(case when not {{ dv.deleted }} then {{ dv.valid_from }} end) over (partition by {{ dv.join }}) as {{ dv.min_ts }}
            from versions{{ satellite.suffix }}
        ) as all_versions
        where {{ dv.valid_from }} >= {{ dv.min_ts }}
    {% endcall %}
    {% do return('started_versions' ~ satellite.suffix) %}
{% endmacro %}


{% macro get_none_started_condition(dv, satellites) %}
    {% do return('(' ~ dv.live ~ satellites | map(attribute='suffix') | join(' is null and ' ~ dv.live) ~ ' is null)') %}
{% endmacro %}


{# Returns the condition that a key is deleted: it is active in no satellite. Status and effectivity satellites exist to record deletes,
   so they take precedence over the others. #}
{% macro get_key_deleted_condition(dv, satellites) -%}
    case
        {% for satellite_group in [satellites | selectattr('kind', 'ne', 'satellite') | list, satellites] if satellite_group %}
        {% set is_any_active = dv.live ~ satellite_group | map(attribute='suffix') | join(' or ' ~ dv.live) %}
        when not {{ hubsat.get_none_started_condition(dv, satellite_group) }} then not coalesce({{ is_any_active }}, false)
        {% endfor %}
        else false
    end
{%- endmacro %}


{# Returns the digest of the key and the version's valid_from. A hash key contributes its hex digits, which are the same for every hash
   type and engine. #}
{% macro get_version_key(dv, parent) %}
    {% set key, value = parent.key[0], 'periods.' ~ dv.join %}
    {% if parent.key | length > 1 or not key.surrogate %}
        {% set key_text = value %}
    {% elif key.surrogate == 'hash' %}
        {% set key_text = 'upper(' ~ hubsat.get_hash_hex(value, key.type) ~ ')' %}
    {% else %}
        {% set key_text = hubsat.get_canonical_text(dict(key, sql=value)) %}
    {% endif %}
    {% set valid_from_text = hubsat.get_primitive('get_canonical_text')('periods.' ~ dv.valid_from, 'timestamp', 'timestamp') %}
    {% do return(hubsat.get_digest(hubsat.concatenate_texts([key_text, valid_from_text], '||'))) %}
{% endmacro %}
