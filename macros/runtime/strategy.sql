{# Returns the strategy that the `profiles` of the staged rows allow. loaders/query.sql describes its keys. #}
{% macro choose_strategy(table, state, profiles, ctes) %}
    {% set in_place_ctes = [] %}
    {% for source in table.sources if profiles[source.number - 1].is_in_place %}
        {% do in_place_ctes.append('staged' ~ source.suffix) %}
    {% endfor %}
    {% set strategy = dict(hubsat.get_default_strategy(), in_place_ctes=in_place_ctes,
        is_small_delta=profiles | map(attribute='row_count') | sum * 20 < state.row_count) %}
    {% if table.partition_key %}
        {% do return(hubsat.choose_satellite_strategy(table, state, profiles[0], ctes, strategy)) %}
    {% endif %}
    {% set unique_key_sources = [] %}
    {% for source in table.sources if source.grouping_columns and profiles[source.number - 1].batch_count == 1
        and not table.capabilities.has_fast_deduplication %}
        {% do unique_key_sources.append(source.number) if not hubsat.has_duplicate_keys(ctes, 'staged' ~ source.suffix, source) %}
    {% endfor %}
    {% do return(dict(strategy, unique_key_sources=unique_key_sources)) %}
{% endmacro %}


{% macro choose_satellite_strategy(table, state, profile, ctes, strategy) %}
    {% set source, key_pruning, has_unique_keys = table.sources[0], none, false %}
    {% if table.simple and profile.row_count %}
        {% if table.stored and not strategy.is_small_delta and (profile.batch_count == 1 or not table.sets) %}
            {% set key_pruning = 'stored_rows' %}
        {% elif profile.batch_count == 1 %}
            {% set has_unique_keys = not hubsat.has_duplicate_keys(ctes, 'staged', source) %}
        {% elif profile.batch_count > 1 and not (table.stored or table.repeats_columns)
            and not hubsat.has_duplicate_keys(ctes + hubsat.build_first_batch_ctes(table), 'first_batch', source) %}
            {% set key_pruning = 'first_batch' %}
        {% endif %}
    {% endif %}
    {% set has_repeats = not has_unique_keys or table.stored or profile.delete_count > 0 %}
    {# A set member with its own end date may outlast any number of later members. Until the periods are known to be contiguous,
       validate_exclusive_end_dates also needs the whole history. #}
    {% set needs_whole_history = table.by_periods or (table.infers_ends and table.kind == 'effectivity_satellite')
        or (table.source_type.valid_to and not state.persisted_state.has_contiguous_periods) %}
    {% do return(dict(strategy,
        unique_key_sources=[source.number] if has_unique_keys else [],
        has_zero_keys=profile.zero_key_count > 0,
        has_repeats=has_repeats,
        key_pruning=key_pruning,
        scans_table=key_pruning == 'stored_rows' and profile.row_count * 2 > state.row_count,
        prunes_history=table.can_prune_history and profile.row_count > 0 and not key_pruning and not needs_whole_history,
        in_place_ctes=[] if has_repeats and not key_pruning else strategy.in_place_ctes,
    )) %}
{% endmacro %}


{% macro has_duplicate_keys(ctes, cte_name, source) %}
    {% set select = 'select 1 as found from ' ~ cte_name ~ ' group by ' ~ hubsat.get_column_csv(source.grouping_columns)
        ~ ' having count(*) > 1' %}
    {% do return(hubsat.fetch_first_row(ctes, select, [cte_name]) is not none) %}
{% endmacro %}
