{% macro get_stored_key_columns(table_spec, columns) %}
    {% do return(hubsat.find_columns(columns, table_spec.key | map(attribute='name'))) %}
{% endmacro %}


{# Returns the hashdiff input columns of the satellite `table_spec`, from its stored `columns`. A missing one is NULL text. #}
{% macro get_stored_payload_columns(table_spec, columns) %}
    {% set payload = [] %}
    {% for column in table_spec.child_key + table_spec.payload %}
        {% do payload.append(hubsat.find_column(columns, column.name)
            or dict(hubsat.make_column(column.name, hubsat.get_text_type()), sql=hubsat.cast_to_text('null'))) %}
    {% endfor %}
    {% do return(payload) %}
{% endmacro %}


{# Appends the CTE `hashed_rows`: the stored `rows`, with the hashdiff that a load would compute for each as dv_set_digest. #}
{% macro add_hashdiff_cte(ctes, dv, rows, key, payload, is_multi_active) %}
    {% set version_columns = key + [dv.valid_from, dv.revision] %}
    {% call hubsat.add_cte(ctes, 'hashed_rows', [rows]) %}
        select
            {{ rows }}.*,
            case
                when {{ rows }}.{{ dv.revision }} < 0 then {{ hubsat.get_model_hash_settings().zero }}
                else {{ 'sets.' ~ dv.set_digest if is_multi_active else hubsat.get_hashdiff(payload) }}
            end as {{ dv.set_digest }}
        from {{ rows }}
        {% if is_multi_active %}
        inner join (
            select {{ hubsat.get_column_csv(version_columns) }}, {{ hubsat.get_set_digest(dv.member_text) }} as {{ dv.set_digest }}
            from (select {{ hubsat.get_column_csv(version_columns) }}, {{ hubsat.get_hashdiff_text(payload) }} as {{ dv.member_text }}
                from {{ rows }}) as members
            group by {{ hubsat.get_column_csv(version_columns) }}
        ) as sets on {{ hubsat.get_equality_condition(version_columns, rows, 'sets') }}
        {% endif %}
    {% endcall %}
{% endmacro %}
