{# Returns the query of the test hubsat.sound: one row per fault, with its key and valid_from. #}
{% macro get_faults_sql(table) %}
    {% set dv, ctes, faults, depends_on = table.dv, [], [], [] %}
    {% call hubsat.add_cte(ctes, 'tested', [], is_inlined=true) %}
        select * from {{ table.target }}
    {% endcall %}
    {% set input_cte = 'tested' %}
    {% if table.driver %}
        {% set input_cte = 'with_driver' %}
        {% do hubsat.add_driving_key_cte(ctes, table.link, table.driver) %}
        {% call hubsat.add_cte(ctes, input_cte, ['tested', 'link_keys'], is_inlined=true) %}
            select
                tested.*,
                {{ hubsat.get_column_list(table.driver, 'link_keys') }}
            from tested
            inner join link_keys on {{ hubsat.get_equality_condition(table.key, 'tested', 'link_keys') }}
        {% endcall %}
    {% endif %}

    {% set required_columns = [dv.valid_from, dv.load_ts] + ([dv.revision, dv.deleted] if table.partition_key else [])
        + table.columns | selectattr('surrogate') | map(attribute='sql') | unique | list %}
    {% do faults.append(('a key or time is NULL', 'tested', required_columns | join(' is null or ') ~ ' is null')) %}
    {% do hubsat.add_grain_fault_ctes(ctes, faults, table, input_cte) %}
    {% do hubsat.add_period_fault_ctes(ctes, faults, table, input_cte) if table.end_dates %}
    {% do faults.append(('ends before it starts', 'tested', dv.end_ts ~ ' < ' ~ dv.start_ts)) if table.kind == 'effectivity_satellite' %}
    {% do hubsat.add_collision_fault_ctes(ctes, faults, table) if table.business_columns and table.key[0].surrogate == 'hash' %}
    {% for parent in table.parents %}
        {% do hubsat.add_orphan_fault_ctes(ctes, faults, table, parent, loop.index) %}
        {% do depends_on.append('parents_' ~ loop.index) %}
    {% endfor %}

    {% set key_texts = [] %}
    {% for column in table.key %}
        {% do key_texts.append('coalesce(' ~ hubsat.get_canonical_text(column) ~ ", 'NULL')") %}
    {% endfor %}
    {% set select %}
        {% for fault, fault_cte, condition in faults %}
        {% do depends_on.append(fault_cte) %}
        {{ 'union all' if not loop.first }}
        select
            {{ hubsat.get_string_literal(fault) }} as fault,
            {{ hubsat.concatenate_texts(key_texts, ', ') }} as faulty_key,
            {{ dv.valid_from }}
        from {{ fault_cte }}
        where {{ condition }}
        {% endfor %}
    {% endset %}
    {% do return(hubsat.format_query({'ctes': ctes, 'select': select, 'depends_on': depends_on})) %}
{% endmacro %}


{# Appends a CTE and an entry of `faults` for each set of columns that must be unique. #}
{% macro add_grain_fault_ctes(ctes, faults, table, input_cte) %}
    {% set dv, identity_columns = table.dv, hubsat.get_identity_columns(table.key, table.normalization, table.dv) %}
    {% if table.partition_key %}
        {% set version_columns = [dv.valid_from, dv.revision] %}
    {% else %}
        {% set version_columns = [dv.valid_from] if table.kind == 'record_tracking_satellite' else [] %}
    {% endif %}
    {% set member_values = hubsat.get_comparable_values(table.child_key or table.payload)
        if table.kind == 'multi_active_satellite' else [] %}
    {% for fault, grain_input_cte, grain, condition in [
        ('is stored twice', hubsat.add_normalized_key_cte(ctes, 'tested', identity_columns),
            identity_columns + version_columns + member_values, none),
        ('shares its sequence key', 'tested', table.sequence, none) if table.sequence,
        ('shares its moment with another relationship of its driver', input_cte, table.driver + version_columns,
        'not ' ~ hubsat.get_zero_key_condition(table.zero_columns)) if table.driver,
    ] | select %}
        {% call hubsat.add_cte(ctes, 'grain_' ~ loop.index, [grain_input_cte]) %}
            select
                {{ hubsat.get_select_list(table.key + [dv.valid_from]) }}
                row_number() over (partition by {{ hubsat.get_column_csv(grain) }} order by {{ dv.valid_from }}) as {{ dv.row_number }}
            from {{ grain_input_cte }}
            {{ 'where ' ~ condition if condition }}
        {% endcall %}
        {% do faults.append((fault, 'grain_' ~ loop.index, dv.row_number ~ ' > 1')) %}
    {% endfor %}
{% endmacro %}


{# Appends the checks that stored periods, including those of deletes, are contiguous up to the high date. #}
{% macro add_period_fault_ctes(ctes, faults, table, input_cte) %}
    {% set dv, high_date = table.dv, hubsat.get_high_date() %}
    {% call hubsat.add_cte(ctes, 'stored_periods', [input_cte]) %}
        select
            {{ hubsat.get_select_list(table.key + [dv.valid_from, dv.valid_to]) }}
            {{ hubsat.get_next_valid_from(dv, table.partition_key, high_date, by_revision=true) }} as {{ dv.next_ts }}
        from {{ input_cte }}
        where {{ dv.valid_to }} > {{ dv.valid_from }}
    {% endcall %}
    {% do faults.extend([
        ('overlaps the next period', 'stored_periods', dv.valid_to ~ ' > ' ~ dv.next_ts),
        ('ends with no next period', 'stored_periods', dv.valid_to ~ ' < ' ~ dv.next_ts),
        ('ends before it starts', 'tested', 'coalesce(' ~ dv.valid_to ~ ' < ' ~ dv.valid_from ~ ', true)'),
        ('has the wrong current flag', 'tested', dv.is_current ~ ' is distinct from (' ~ dv.valid_to ~ ' = ' ~ high_date ~ ')'),
    ]) %}
{% endmacro %}


{% macro add_collision_fault_ctes(ctes, faults, table) %}
    {% set dv = table.dv %}
    {% call hubsat.add_cte(ctes, 'business_keys', ['tested']) %}
        {% for key_source in [{'relation': 'tested', 'key': table.key, 'business_columns': table.business_columns}] + table.stages %}
        {{ 'union all' if not loop.first }}
        select
            {% for column in key_source.key %}
            {{ hubsat.add_alias(column.sql, table.key[loop.index0].sql) }},
            {% endfor %}
            {{ dv.valid_from }},
            coalesce({{ hubsat.get_natural_key_text(key_source.business_columns, hubsat.get_normalization(none)) }}, '') as {{ dv.join }}
        from {{ key_source.relation }}
        {{ 'where ' ~ hubsat.parenthesize_user_sql(key_source.where) if key_source.where }}
        {% endfor %}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'business_key_counts', ['business_keys']) %}
        select
            {{ hubsat.get_select_list(table.key) }}
            min({{ dv.valid_from }}) as {{ dv.valid_from }},
            min({{ dv.join }}) <> max({{ dv.join }}) as {{ dv.changed }}
        from business_keys
        where not {{ hubsat.get_zero_key_condition(table.key) }}
        group by {{ hubsat.get_column_csv(table.key) }}
    {% endcall %}
    {% do faults.append(('stands for two business keys', 'business_key_counts', dv.changed)) %}
{% endmacro %}


{% macro add_orphan_fault_ctes(ctes, faults, table, parent, parent_number) %}
    {% set dv = table.dv %}
    {% for name, passthrough_columns, key, relation in [
        ('children', table.key + [dv.valid_from], parent.foreign_key, 'tested'), ('parents', [], parent.referenced_key, parent.relation),
    ] %}
        {% call hubsat.add_cte(ctes, name ~ '_' ~ parent_number, [relation], is_inlined=true) %}
            select
                {{ hubsat.get_select_list(passthrough_columns) }}
                {{ key[0].sql if parent.referenced_key | length == 1 and parent.referenced_key[0].surrogate
                    else hubsat.get_natural_key_text(key, parent.normalization) }} as {{ dv.join }}
            from {{ relation }}
            where not {{ hubsat.get_zero_key_condition(key) }}{{ ' and ' ~ dv.revision ~ ' >= 0' if table.partition_key and loop.first }}
        {% endcall %}
    {% endfor %}
    {% do faults.append(('has no row in ' ~ parent.name, 'children_' ~ parent_number,
        'children_' ~ parent_number ~ '.' ~ dv.join ~ ' is not null and not '
        ~ hubsat.get_exists_condition('parents_' ~ parent_number, [dv.join], 'children_' ~ parent_number))) %}
{% endmacro %}
