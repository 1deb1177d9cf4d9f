{# Aligns the timelines of several satellites of one parent. In these CTEs, dv_join is the parent's key. #}

{# Appends the CTE `parent_keys`, which excludes the zero key. #}
{% macro add_parent_key_ctes(ctes, dv, parent) %}
    {% call hubsat.add_cte(ctes, 'parent', [], is_inlined=true) %}
        select * from {{ parent.relation }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'parent_keys', ['parent'], is_inlined=true) %}
        select
            {{ hubsat.get_select_list(parent.key + parent.business_columns + [dv.valid_from]) }}
            {{ hubsat.get_key_value(parent.key, parent.normalization) }} as {{ dv.join }}
        from parent
        where {{ hubsat.get_nonzero_key_condition(parent.key, parent.normalization) }}
    {% endcall %}
{% endmacro %}


{% macro get_nonzero_key_condition(key, normalization) %}
    {% do return('not ' ~ hubsat.get_zero_key_condition(key) if key | selectattr('surrogate') | list
        else hubsat.get_key_value(key, normalization) ~ ' is not null') %}
{% endmacro %}


{# Appends the CTE `versions_n`: one row per key and valid_from of a satellite, with dv_deleted and `satellite.output_columns`. Each
   output column is an alias of a stored column, which is its `stored_column` entry. #}
{% macro add_version_ctes(ctes, dv, parent, satellite) %}
    {% set suffix, stored_columns = satellite.suffix, satellite.output_columns | map(attribute='stored_column') | list %}
    {% set is_record_tracking = satellite.kind == 'record_tracking_satellite' %}
    {% if is_record_tracking %}
        {% call hubsat.add_cte(ctes, 'latest_revisions' ~ suffix, [], is_inlined=true) %}
            select * from {{ satellite.target }}
        {% endcall %}
    {% else %}
        {% do hubsat.add_latest_revision_ctes(ctes, dict(satellite, audit_columns=[dv.revision],
            columns=satellite.key + satellite.columns | select('in', stored_columns) | list), suffix=suffix) %}
    {% endif %}
    {% set key, output_columns = hubsat.get_key_value(satellite.parent_key, parent.normalization), [] %}
    {% for column in satellite.output_columns %}
        {% do output_columns.append(hubsat.add_alias(column.stored_column.sql, column.sql)) %}
    {% endfor %}
    {% call hubsat.add_cte(ctes, 'versions' ~ suffix, ['latest_revisions' ~ suffix],
        'The next relationship of a driving key ends the previous one.' if not satellite.is_partition_key) %}
        select
            {{ hubsat.get_select_list(output_columns + [dv.valid_from, 'false as ' ~ dv.deleted if is_record_tracking else dv.deleted]) }}
            {{ key }} as {{ dv.join }}
        from latest_revisions{{ suffix }}
        {% if satellite.kind == 'multi_active_satellite' %}
        group by {{ hubsat.get_column_csv(hubsat.deduplicate_columns(satellite.key + stored_columns
            + [{'sql': dv.valid_from}, {'sql': dv.deleted}])) }}
        {% elif not satellite.is_partition_key %}
        union all
        select
            {{ hubsat.get_null_columns(satellite.output_columns) }}
            {{ dv.valid_from }},
            true as {{ dv.deleted }},
            {{ dv.match_ts }} as {{ dv.join }}
        from (
            {% set partition_csv = hubsat.get_column_csv(satellite.partition_key) %}
            select
                {{ dv.valid_from }},
                {{ key }} as {{ dv.join }},
                lag({{ key }}) over (partition by {{ partition_csv }} order by {{ dv.valid_from }}) as {{ dv.match_ts }}
            from latest_revisions{{ suffix }}
        ) as key_changes
        where {{ dv.match_ts }} <> {{ dv.join }}
        {% endif %}
    {% endcall %}
{% endmacro %}


{# Appends the CTE `aligned`: each timestamp at which the parent or a satellite has a row of a key, with every satellite's `tracked_columns`
   columns as of then, and the next such timestamp as dv_valid_to. dv_live_n is NULL before the first version of satellite n.
   `version_ctes` has the CTE name of each satellite. #}
{% macro add_aligned_version_ctes(ctes, dv, satellites, version_ctes) %}
    {% set columns = [dv.join, dv.valid_from] %}
    {% call hubsat.add_cte(ctes, 'with_satellite_0', ['parent_keys'] + version_ctes,
        'Every timestamp at which the parent or a satellite has a row of a key.') %}
        select
            {{ hubsat.get_select_list(columns) }}
            {{ hubsat.get_next_valid_from(dv, [dv.join], hubsat.get_max_timestamp()) }} as {{ dv.valid_to }}
        from (
            {{ hubsat.get_union_sql(['parent_keys'] + version_ctes, columns) }}
        ) as change_timestamps
        group by {{ hubsat.get_column_csv(columns) }}
    {% endcall %}
    {% do columns.append(dv.valid_to) %}
    {% for satellite in satellites %}
        {% do hubsat.add_inherited_value_ctes(ctes, dv, 'aligned' if loop.last
            else 'with_satellite_' ~ loop.index, 'with_satellite_' ~ loop.index0,
            columns, version_ctes[loop.index0], satellite.tracked_columns, dv.live ~ satellite.suffix, [dv.join]) %}
    {% endfor %}
{% endmacro %}
