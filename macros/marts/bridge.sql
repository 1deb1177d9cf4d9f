{# Returns the load query of a bridge. Each link's open periods are expanded over the as-of dates, so that links are joined on key and
   date alone. In the rows of a path step, dv_join is the key that it starts from and dv_named is the key that it leads to. #}
{% macro build_bridge_query(bridge) %}
    {% set dv, parent, ctes, periods = bridge.dv, bridge.parent, [], {} %}
    {% do hubsat.add_date_ctes(ctes, dv, bridge.dates) %}
    {% do hubsat.add_parent_key_ctes(ctes, dv, parent) %}
    {% set reachable_keys = namespace(rows='parent_keys') %}
    {% for path_step in bridge.path_steps %}
        {% set start_columns = parent.key if loop.first and path_step.unmatched == 'drop' else [] %}
        {% do hubsat.add_link_period_ctes(ctes, dv, path_step, reachable_keys.rows, start_columns) %}
        {% do periods.update({'periods' ~ path_step.suffix: start_columns + path_step.key + path_step.to}) %}
        {% call hubsat.add_cte(ctes, 'reachable_keys' ~ path_step.suffix,
            ['periods' ~ path_step.suffix, reachable_keys.rows if path_step.unmatched == 'stay']) %}
            select {{ dv.named }} as {{ dv.join }} from periods{{ path_step.suffix }}
            {{ 'union all\nselect ' ~ dv.join ~ ' from ' ~ reachable_keys.rows if path_step.unmatched == 'stay' }}
        {% endcall %}
        {% set reachable_keys.rows = 'reachable_keys' ~ path_step.suffix %}
    {% endfor %}
    {% set starts_at_hub = bridge.path_steps[0].unmatched != 'drop' %}
    {% if starts_at_hub %}
        {% do hubsat.add_hub_period_cte(ctes, dv, parent) %}
        {% do periods.update(periods_0=parent.key) %}
    {% endif %}

    {% set checksum_columns = dict(periods) %}
    {% for path_step in bridge.path_steps %}
        {% set start_column = path_step.start[0] if path_step.start | length == 1 and path_step.start[0].surrogate
            else hubsat.make_column(dv.join, hubsat.get_text_type()) %}
        {% do checksum_columns.update({'periods' ~ path_step.suffix: periods['periods' ~ path_step.suffix]
            + [dict(start_column, sql=dv.join)]}) %}
    {% endfor %}
    {% do hubsat.add_missing_date_ctes(ctes, bridge, checksum_columns) %}
    {% for periods_cte, columns in periods.items() %}
        {% do hubsat.add_interval_join_ctes(ctes, dv, [], periods_cte, columns + [dv.join, dv.named], dv.valid_to, 'missing_dates',
            [dv.checksum], periods_cte | replace('periods', '')) %}
    {% endfor %}
    {% set path = namespace(rows='covered_0' if starts_at_hub else 'covered_1',
        columns=periods['periods_0' if starts_at_hub else 'periods_1']) %}
    {% for path_step in bridge.path_steps if starts_at_hub or path_step.suffix != '_1' %}
        {% do hubsat.add_path_cte(ctes, dv, path_step, path.rows, path.columns) %}
        {% set path.rows = 'paths' ~ path_step.suffix %}
        {% set path.columns = path.columns + path_step.key + path_step.to %}
    {% endfor %}
    {% set path_columns = path.columns[parent.key | length:] %}
    {% set select %}
        select
            {{ hubsat.get_select_list(parent.key) }}
            {{ dv.match_ts }} as {{ dv.as_of }},
            {{ hubsat.get_column_list(path_columns + [dv.checksum]) }}
        from {{ path.rows }}
    {% endset %}
    {% do return({'ctes': ctes, 'select': select, 'depends_on': [path.rows],
        'columns': parent.key + [dv.as_of] + path_columns + [dv.checksum]}) %}
{% endmacro %}


{# Appends the CTE `periods_n`: the periods in which each relationship of a key in `reachable_keys_cte` was open, with the `start_columns`
   of that CTE. Without an effectivity satellite, a relationship is open from its first observation. #}
{% macro add_link_period_ctes(ctes, dv, path_step, reachable_keys_cte, start_columns) %}
    {% set suffix, link = path_step.suffix, path_step.link %}
    {% set pairs_cte, validity_cte = 'pairs' ~ suffix, 'open' ~ suffix if path_step.effectivity else 'pairs' ~ suffix %}
    {% call hubsat.add_cte(ctes, 'link' ~ suffix, [], is_inlined=true) %}
        select * from {{ link.relation }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, pairs_cte, ['link' ~ suffix], is_inlined=true) %}
        select
            {% for column in path_step.key + path_step.to %}
            {{ hubsat.add_alias(column.stored_column.sql, column.sql) }},
            {% endfor %}
            {{ hubsat.get_key_value(path_step.start, path_step.previous_hub.normalization) }} as {{ dv.join }},
            {{ hubsat.get_key_value(path_step.to | map(attribute='stored_column') | list, path_step.normalization) }} as {{ dv.named }},
            {{ hubsat.get_key_value(link.key, link.normalization) }} as {{ dv.match_ts }},
            {{ dv.valid_from }},
            {{ hubsat.get_max_timestamp() }} as {{ dv.valid_to }}
        from link{{ suffix }}
        where {{ hubsat.get_nonzero_key_condition(path_step.start, path_step.previous_hub.normalization) }}
            {{ 'and ' ~ hubsat.get_nonzero_key_condition(path_step.to | map(attribute='stored_column') | list, path_step.normalization)
                if path_step.unmatched == 'stay' }}
    {% endcall %}
    {% if path_step.effectivity %}
        {% do hubsat.add_version_ctes(ctes, dv, link, dict(path_step.effectivity, suffix=suffix, output_columns=[])) %}
        {% call hubsat.add_cte(ctes, validity_cte, ['versions' ~ suffix]) %}
            select
                {{ hubsat.get_select_list([dv.join, dv.valid_from, dv.deleted]) }}
                {{ hubsat.get_next_valid_from(dv, [dv.join], hubsat.get_max_timestamp()) }} as {{ dv.valid_to }}
            from versions{{ suffix }}
        {% endcall %}
    {% endif %}
    {% call hubsat.add_cte(ctes, 'periods' ~ suffix, [pairs_cte, validity_cte, reachable_keys_cte],
        'The periods in which each relationship was open.', materialize=[dv.join, dv.named, dv.valid_from, dv.valid_to]) %}
        select
            {{ hubsat.get_select_list(start_columns, reachable_keys_cte) }}
            {{ hubsat.get_select_list(path_step.key + path_step.to + [dv.join, dv.named], pairs_cte) }}
            {{ hubsat.get_column_list([dv.valid_from, dv.valid_to], validity_cte) }}
        from {{ pairs_cte }}
        {% if path_step.effectivity %}
        {% set is_open = 'not ' ~ validity_cte ~ '.' ~ dv.deleted %}
        inner join {{ validity_cte }} on {{ pairs_cte }}.{{ dv.match_ts }} = {{ validity_cte }}.{{ dv.join }} and {{ is_open }}
        {% endif %}
        {% if start_columns %}
        inner join {{ reachable_keys_cte }} on {{ hubsat.get_equality_condition([dv.join], pairs_cte, reachable_keys_cte) }}
        {% else %}
        where {{ hubsat.get_exists_condition(reachable_keys_cte, [dv.join], pairs_cte) }}
        {% endif %}
    {% endcall %}
{% endmacro %}


{# Appends the CTE `periods_0`: each hub key, valid from its earliest timestamp in the hub or in the first link. #}
{% macro add_hub_period_cte(ctes, dv, parent) %}
    {% set max_ts = hubsat.get_max_timestamp() %}
    {% call hubsat.add_cte(ctes, 'periods_0', ['parent_keys', 'periods_1'], materialize=[dv.named, dv.valid_from, dv.valid_to]) %}
        select
            {{ hubsat.get_select_list(parent.key + [dv.join], 'parent_keys') }}
            parent_keys.{{ dv.join }} as {{ dv.named }},
            least(parent_keys.{{ dv.valid_from }}, coalesce(linked.{{ dv.valid_from }}, {{ max_ts }})) as {{ dv.valid_from }},
            {{ max_ts }} as {{ dv.valid_to }}
        from parent_keys
        left join (
            select
                {{ dv.join }},
                min({{ dv.valid_from }}) as {{ dv.valid_from }}
            from periods_1
            group by {{ dv.join }}
        ) as linked on {{ hubsat.get_equality_condition([dv.join], 'parent_keys', 'linked') }}
    {% endcall %}
{% endmacro %}


{# Appends the CTE `paths_n`: the paths in `paths_cte`, extended by `path_step`. #}
{% macro add_path_cte(ctes, dv, path_step, paths_cte, columns) %}
    {% set step_cte, keeps_previous_key = 'covered' ~ path_step.suffix, path_step.unmatched == 'stay' %}
    {% call hubsat.add_cte(ctes, 'paths' ~ path_step.suffix, [paths_cte, step_cte], 'The paths, extended by one link.') %}
        select
            {{ hubsat.get_select_list(columns + [dv.match_ts, dv.checksum], paths_cte) }}
            {% for column in path_step.key + path_step.to %}
            {% set value = step_cte ~ '.' ~ column.sql %}
            {% if keeps_previous_key and column in path_step.to %}
            {% set previous_column = path_step.previous_hub.key[path_step.to.index(column)] %}
            {% set previous_value = paths_cte ~ '.' ~ previous_column.sql %}
            case when {{ step_cte }}.{{ dv.join }} is null then {{ previous_value }} else {{ value }} end as {{ column.sql }},
            {% else %}
            {{ 'coalesce(' ~ value ~ ', ' ~ hubsat.get_zero_key(column) ~ ') as ' ~ column.sql
                if column.surrogate and path_step.unmatched != 'drop' else value }},
            {% endif %}
            {% endfor %}
            {{ 'coalesce(' ~ step_cte ~ '.' ~ dv.named ~ ', ' ~ paths_cte ~ '.' ~ dv.named ~ ') as ' if keeps_previous_key
                else step_cte ~ '.' }}{{ dv.named }}
        from {{ paths_cte }}
        {{ 'inner' if path_step.unmatched == 'drop' else 'left' }} join {{ step_cte }}
            on {{ paths_cte }}.{{ dv.named }} = {{ step_cte }}.{{ dv.join }}
            and {{ hubsat.get_equality_condition([dv.match_ts], paths_cte, step_cte) }}
    {% endcall %}
{% endmacro %}
