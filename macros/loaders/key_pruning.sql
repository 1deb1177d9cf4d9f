{# Key pruning: finds the keys of a simple satellite that need the full load query. Most rows of a large batch equal the stored rows, and
   most rows of a first load equal those of its first batch. Only the rows of the other keys are copied, validated and sorted. #}

{# Appends the CTEs `affected_keys` and `keyed`, the staged rows of those keys. #}
{% macro add_key_pruning_ctes(ctes, table, strategy) %}
    {% set source = table.sources[0] %}
    {% set query = hubsat.build_changed_keys_query(table, strategy) if strategy.key_pruning == 'stored_rows'
        else hubsat.build_first_load_changed_keys_query(table) %}
    {% do ctes.extend(query.ctes) %}
    {% call hubsat.add_cte(ctes, 'affected_keys', query.depends_on, materialize=source.grouping_columns) %}{{ query.select }}{% endcall %}
    {% call hubsat.add_cte(ctes, 'keyed', ['staged', 'affected_keys'], materialize=[table.key[0].sql]) %}
        select * from staged
        where not {{ hubsat.get_zero_key_condition(source.grouping_columns) }}
            and {{ hubsat.get_exists_condition('affected_keys', hubsat.get_affected_key_columns(table), 'staged') }}
    {% endcall %}
{% endmacro %}


{# Returns the query of the keys that differ from the target table. A snapshot source must have exactly one new batch. #}
{% macro build_changed_keys_query(table, strategy) %}
    {% set dv, key, ctes = table.dv, table.partition_key, [] %}
    {% call hubsat.add_cte(ctes, 'scanned_rows', ['staged', 'new_batches']) %}
        {{ hubsat.get_stored_rows_sql(table, table.columns, 'true' if strategy.scans_table
            else hubsat.get_affected_rows_condition(table)) }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'last_scanned_rows', ['scanned_rows']) %}
        {{ hubsat.get_last_rows_sql(table, 'scanned_rows') }}
    {% endcall %}
    {% set select %}
        {{ hubsat.get_differing_keys_sql(table, 'nonzero_rows', 'last_scanned_rows') }}
        {% if table.sets %}
        union all
        select {{ hubsat.get_column_csv(key) }}
        from last_scanned_rows
        where (not {{ dv.deleted }} or {{ dv.valid_from }} > (select min(delivery) from new_batches))
            and not {{ hubsat.get_exists_condition('staged', key, 'last_scanned_rows') }}
        {% endif %}
    {% endset %}
    {% do return({'ctes': ctes, 'select': select, 'depends_on': ['nonzero_rows', 'last_scanned_rows', 'staged', 'new_batches']}) %}
{% endmacro %}


{% macro build_first_batch_ctes(table) %}
    {% set ctes = [] %}
    {% call hubsat.add_cte(ctes, 'first_batch', ['staged', 'new_batches'], is_inlined=true) %}
        select * from staged where {{ table.dv.valid_from }} = (select min(delivery) from new_batches)
    {% endcall %}
    {% do return(ctes) %}
{% endmacro %}


{# Returns the query for an empty target: the keys that change after the first batch, which must have no duplicate keys. #}
{% macro build_first_load_changed_keys_query(table) %}
    {% set dv, key = table.dv, hubsat.get_affected_key_columns(table) %}
    {% set select %}
        select distinct {{ hubsat.get_column_csv(key, 'staged') }}
        from staged
        left join first_batch on {{ hubsat.get_equality_condition(key, 'staged', 'first_batch') }}
        where staged.{{ dv.valid_from }} > (select min(delivery) from new_batches)
            and (
                staged.{{ dv.deleted }} is distinct from first_batch.{{ dv.deleted }}
                or {{ hubsat.get_distinct_condition(table.compared, 'staged', 'first_batch') }}
            )
        {% if table.sets %}
        union distinct
        select {{ hubsat.get_column_csv(key) }}
        {# Postgres 15 can take quadratic time over a parallel `distinct`. #}
        from (
            select {{ hubsat.get_column_csv(key + [dv.valid_from]) }} from staged
            group by {{ hubsat.get_column_csv(key + [dv.valid_from]) }}
        ) as observations
        group by {{ hubsat.get_column_csv(key) }}
        having count(*) < (select count(*) from new_batches)
        {% endif %}
    {% endset %}
    {% do return({'ctes': hubsat.build_first_batch_ctes(table), 'select': select,
        'depends_on': ['staged', 'first_batch', 'new_batches']}) %}
{% endmacro %}


{# Returns the columns of `affected_keys`. A single key part is compared with `=`: if NULL it gives the zero key, which need not match and
   never counts as unchanged. #}
{% macro get_affected_key_columns(table) %}
    {% set columns = table.sources[0].grouping_columns %}
    {% do return([columns[0].sql] if columns | length == 1 and columns != table.partition_key else columns) %}
{% endmacro %}


{# Returns the condition that a staged row of `rows` is not deleted and that its key is not in `affected_keys`. #}
{% macro get_unchanged_key_condition(table, rows) %}
    {% do return('not ' ~ table.dv.deleted ~ ' and not ' ~ hubsat.get_zero_key_condition(table.sources[0].grouping_columns) ~ ' and not '
        ~ hubsat.get_exists_condition('affected_keys', hubsat.get_affected_key_columns(table), rows)) %}
{% endmacro %}
