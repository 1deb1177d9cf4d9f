{# The entry points of loaders/. A load builds its query in three parts, each from what the part before it has shown:
   build_batch_ctes, build_staged_ctes and build_load_query. #}

{# Returns the strategy that is correct for any data. A load chooses a cheaper one in runtime/strategy.sql. No strategy changes the
   inserted rows, which are those of the SQL that `dbt compile` shows.
   unique_key_sources  the numbers of the sources in which no two staged rows have the same key
   has_zero_keys       a staged row may have the zero key
   has_repeats         a staged row may be unchanged. If not, every staged row is inserted
   is_small_delta      there are few staged rows relative to the stored rows
   key_pruning         only the keys that differ from the 'stored_rows', or from the 'first_batch', can change: see key_pruning.sql
   scans_table         so many rows are staged that key pruning is faster with a full scan of the target
   prunes_history      the stored rows of each key are read only as far back as the load needs: see history_pruning.sql
   in_place_ctes       the names of the CTEs with staged rows that are read from their source, without a copy #}
{% macro get_default_strategy() %}
    {% do return({
        'unique_key_sources': [], 'has_zero_keys': true, 'has_repeats': true, 'is_small_delta': false, 'key_pruning': none,
        'scans_table': false, 'prunes_history': false, 'in_place_ctes': [],
    }) %}
{% endmacro %}


{# Returns the query of the rows to insert into `table`. `staged_ctes` has the CTE `staged` of each source. A satellite's query also has
   `records_cte`, the CTE with the records that the source sent, and `record_table`, the spec as it applies to those. #}
{% macro build_load_query(table, staged_ctes, strategy) %}
    {% do return(hubsat.build_satellite_query(table, staged_ctes, strategy) if table.partition_key
        else hubsat.build_hub_link_query(table, staged_ctes, strategy)) %}
{% endmacro %}


{# Returns the query of a view, a test or `dbt compile`, which cannot profile its rows first. #}
{% macro build_standalone_query(table) %}
    {% set ctes = [] %}
    {% for source in table.sources %}
        {% do ctes.extend(hubsat.build_batch_ctes(table, source) + hubsat.build_staged_ctes(table, source)) %}
    {% endfor %}
    {% do return(hubsat.build_load_query(table, ctes, hubsat.get_default_strategy())) %}
{% endmacro %}
