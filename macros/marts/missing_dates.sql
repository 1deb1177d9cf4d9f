{# The as-of dates of a PIT or bridge, and which of them a run must build. In these CTEs, the date is dv_valid_from. #}

{# Appends the CTE `dates`: the distinct as-of dates, as timestamps. #}
{% macro add_date_ctes(ctes, dv, dates) %}
    {% set message = 'hubsat [invalid_as_of_date] in ' ~ model.name ~ ': ' ~ dates.name
        ~ ' has a date that is NULL or the maximum timestamp of year 9999. Exclude that row from it.' %}
    {% call hubsat.add_cte(ctes, 'as_of_rows', [], is_inlined=true) %}
        select * from {{ dates.relation }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'dates', ['as_of_rows'], materialize=[dv.valid_from]) %}
        select distinct
            case
                when {{ dv.as_of }} < {{ hubsat.get_max_timestamp() }} then {{ dv.as_of }}
                else {{ hubsat.get_primitive('get_error_expression')(hubsat.get_string_literal(message),
                    hubsat.get_capabilities()['time']) }}
            end as {{ dv.valid_from }}
        from (
            select {{ hubsat.add_alias(hubsat.cast_to_timestamp(dates.column, 'UTC', dates.name ~ '.' ~ dates.column.name), dv.as_of) }}
            from as_of_rows
        ) as times
    {% endcall %}
{% endmacro %}


{# Appends the CTE `missing_dates`. During a load, each date has a checksum of the rows of `periods` ({CTE name: columns}) that are valid
   at that date, and the table stores it. So after any change to the vault, a date is rebuilt if and only if its checksum differs.
   `stale_dates` has the stored dates to delete. #}
{% macro add_missing_date_ctes(ctes, table, periods) %}
    {% set dv, input_cte = table.dv, 'summed_dates' if table.loading else 'dates' %}
    {% do hubsat.add_date_checksum_ctes(ctes, table, periods) if table.loading %}
    {% if table.stored %}
        {% call hubsat.add_cte(ctes, 'stored_dates', [], materialize=[dv.valid_from]) %}
            select {{ dv.as_of }} as {{ dv.valid_from }}, {{ dv.checksum }}, count(*) as {{ dv.live }}
            from {{ table.target }}
            group by {{ dv.as_of }}, {{ dv.checksum }}
        {% endcall %}
        {# A sampled run changes no stored date. Only a PIT has one row per period, so only its row count is compared. #}
        {% call hubsat.add_cte(ctes, 'stale_dates', ['stored_dates', 'summed_dates' if not table.sampled], materialize=[dv.valid_from]) %}
            select distinct {{ dv.valid_from }}
            from stored_dates
            where {{ 'false' if table.sampled else 'not ' ~ hubsat.get_exists_condition('summed_dates',
                [dv.valid_from, dv.checksum] + ([dv.live] if table.kind == 'pit' else []), 'stored_dates') }}
        {% endcall %}
        {% call hubsat.add_cte(ctes, 'kept_dates', ['stored_dates', 'stale_dates']) %}
            select {{ dv.valid_from }}
            from stored_dates
            where not {{ hubsat.get_exists_condition('stale_dates', [dv.valid_from], 'stored_dates') }}
        {% endcall %}
    {% endif %}
    {% call hubsat.add_cte(ctes, 'missing_dates', [input_cte, 'kept_dates'], 'The dates to build.', materialize=[dv.valid_from]) %}
        select
            {{ dv.valid_from }},
            {{ 'cast(null as bigint) as ' if not table.loading }}{{ dv.checksum }}
        from {{ input_cte }}
        {{ 'where not ' ~ hubsat.get_exists_condition('kept_dates', [dv.valid_from], 'summed_dates') if table.stored }}
    {% endcall %}
{% endmacro %}


{# Appends the CTE `summed_dates`. A period adds its checksum at its start and subtracts it at its end. dv_live counts the open periods in
   the same way. #}
{% macro add_date_checksum_ctes(ctes, table, periods) %}
    {% set dv, table_structure = table.dv, [table.structure] %}
    {% call hubsat.add_cte(ctes, 'summed_periods', periods | list) %}
        {% for periods_cte, columns in periods.items() %}
        {% set values = [loop.index | string] %}
        {% for column in columns %}
            {% do values.append(hubsat.get_checksum_value(column)) %}
            {% do table_structure.append([column.name, column.type]) %}
        {% endfor %}
        {{ 'union all' if not loop.first }}
        select
            {{ hubsat.get_select_list([dv.valid_from, dv.valid_to]) }}
            sum({{ hubsat.get_primitive('get_row_checksum')(values) }}) as {{ dv.checksum }},
            count(*) as {{ dv.live }}
        from {{ periods_cte }}
        group by {{ dv.valid_from }}, {{ dv.valid_to }}
        {% endfor %}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'summed_dates', ['summed_periods', 'dates'], materialize=[dv.valid_from]) %}
        {% set structure_checksum = local_md5(tojson(table_structure))[:15] | int(base=16) %}
        {% set window = hubsat.get_window('running_window', 'order by ' ~ dv.valid_from ~ ' rows unbounded preceding') %}
        select
            {{ hubsat.get_select_list([dv.valid_from, dv.live]) }}
            cast(mod({{ dv.checksum }} + {{ structure_checksum }}, 9223372036854775807) as bigint) as {{ dv.checksum }}
        from (
            select
                {{ dv.valid_from }},
                max({{ dv.is_selected }}) as {{ dv.is_selected }},
                sum(sum({{ dv.checksum }})) over {{ window.reference }} as {{ dv.checksum }},
                sum(sum({{ dv.live }})) over {{ window.reference }} as {{ dv.live }}
            from (
                select {{ dv.valid_from }}, {{ dv.checksum }}, {{ dv.live }}, 0 as {{ dv.is_selected }} from summed_periods
                union all
                select
                    {{ dv.valid_to }} as {{ dv.valid_from }},
                    -{{ dv.checksum }} as {{ dv.checksum }},
                    -{{ dv.live }} as {{ dv.live }},
                    0 as {{ dv.is_selected }}
                from summed_periods
                union all
                select {{ dv.valid_from }}, 0 as {{ dv.checksum }}, 0 as {{ dv.live }}, 1 as {{ dv.is_selected }} from dates
            ) as starts_and_ends
            group by {{ dv.valid_from }}
            {{ window.clause }}
        ) as times
        where {{ dv.is_selected }} > 0 and {{ dv.live }} > 0
    {% endcall %}
{% endmacro %}
