{# Locks and returns the tables from which `erasures` delete rows, and logs the plan. With `apply`, raises an error for a table that may
   contain data of an erased key and is in neither `keep` nor `include`. #}
{% macro plan_erasure(hub_table, erasures, apply) %}
    {% set hub, tables, undecided = hub_table.node, [], {} %}
    {% set definitions, groups = hubsat.fetch_stored_key_definitions(hub, hub_table.target), hubsat.group_erasures(erasures) %}
    {% for node in hubsat.list_loader_nodes() %}
        {% set scopes = hubsat.get_group_scopes(node, groups) %}
        {% set stored_tables = hubsat.list_stored_tables(node) if scopes else [] %}
        {% do hubsat.begin_operation(stored_tables, apply) %}
        {% set erased_tables = hubsat.find_erased_rows(stored_tables, scopes, definitions) %}
        {% set reason = hubsat.find_undecided_reason(erased_tables[-1] or stored_tables[-1], scopes, definitions) %}
        {% do tables.extend(erased_tables) %}
        {% do undecided.update({node.name: reason}) if reason %}
    {% endfor %}

    {% set unmanaged_nodes = hubsat.find_unmanaged_nodes(hub, erasures) %}
    {% for node in unmanaged_nodes if node.config.materialized != 'table' %}
        {% do undecided.update({node.name: 'dbt keeps its old rows, and hubsat cannot erase them (keep only)'}) %}
    {% endfor %}
    {% for table in tables %}
        {% do hubsat.log_info('removes ' ~ table.removed_count ~ ' of the ' ~ table.row_count ~ ' rows of ' ~ table.name
            ~ ', and keeps them out of later loads.') %}
    {% endfor %}
    {% set rebuilt_names = unmanaged_nodes | selectattr('config.materialized', 'eq', 'table') | map(attribute='name') | list %}
    {% do hubsat.log_info('leaves the key itself in ' ~ hub.name ~ ' and its links, and the source as it is.'
        ~ (' These tables may have copies until dbt builds them again: ' ~ rebuilt_names | join(', ') ~ '.' if rebuilt_names else '')) %}
    {% do hubsat.report_undecided_tables(hub, undecided, apply) if undecided %}
    {% do return(tables) %}
{% endmacro %}


{# Returns a table's scope for each group of erasures that affects it, with the group as `erasures`. #}
{% macro get_group_scopes(node, groups) %}
    {% set scopes = [] %}
    {% for erasures in groups %}
        {% set scope = hubsat.resolve_erasure_scope(erasures[0].hub, node, erasures[0].decisions, hubsat.fetch_psa_names(node)) %}
        {% do scopes.append(dict(scope, erasures=erasures)) if scope and (scope.matchers or scope.suspects or scope.unknown) %}
    {% endfor %}
    {% do return(scopes) %}
{% endmacro %}


{# Returns the lowercase column names of a built PSA. Empty for any other node. #}
{% macro fetch_psa_names(node) %}
    {% set columns = hubsat.fetch_node_columns(node) if hubsat.get_declaration(node).kind == 'psa' %}
    {% do return(hubsat.exclude_system_columns(columns or []) | map(attribute='name') | map('lower') | list) %}
{% endmacro %}


{% macro get_stored_rows(node, relation) %}
    {% set zone = hubsat.get_declaration(node).get('timezone') or 'UTC' %}
    {% do return({'relation': relation, 'columns': hubsat.fetch_columns(relation.render()), 'zone': zone}) %}
{% endmacro %}


{# Returns the stored tables of one model, each with the `condition` of its erased rows, `repeats_condition` and the row counts. If a
   relation lacks the matched columns, as a source satellite or a PSA's __repeats may, a row is erased if all rows of its key in the
   model's main table are. #}
{% macro find_erased_rows(stored_tables, scopes, definitions) %}
    {% if not stored_tables or not scopes | selectattr('matchers') | list %}
        {% do return([]) %}
    {% endif %}
    {% set main_table, tables = stored_tables[-1], [] %}
    {% set main_condition = hubsat.get_scopes_condition(main_table.node, main_table.target, scopes, definitions) %}
    {% do hubsat.raise_unmatched_rows_error(scopes[0].erasures[0].hub, main_table.node) if not main_condition %}
    {% set has_transforms = scopes | map(attribute='matchers') | sum(start=[]) | selectattr('transforms') | list != [] %}
    {% for table in stored_tables %}
        {% set direct_condition = hubsat.get_scopes_condition(main_table.node, table.target, scopes, definitions) if table.part
            else main_condition %}
        {% set condition = direct_condition or hubsat.get_fully_erased_condition(table.target, main_table, main_condition) %}
        {% set repeats_condition = table.repeats and (
            (not has_transforms and hubsat.get_scopes_condition(main_table.node, table.repeats, scopes, definitions))
            or hubsat.get_fully_erased_condition(table.repeats, main_table, main_condition)) %}
        {% do tables.append(dict(table, condition=condition, repeats_condition=repeats_condition,
            has_key_columns=direct_condition is string,
            row_count=hubsat.fetch_row_count(table.target), removed_count=hubsat.fetch_row_count(table.target, condition),
            has_foreign_partition=scopes | selectattr('has_foreign_partition') | list != [])) %}
    {% endfor %}
    {% do return(tables) %}
{% endmacro %}


{# Returns the condition for the erased rows of `relation` under any of `scopes`, or none if it lacks the columns. #}
{% macro get_scopes_condition(node, relation, scopes, definitions) %}
    {% set rows, conditions = hubsat.get_stored_rows(node, relation), [] %}
    {% for scope in scopes %}
        {% do conditions.append(hubsat.get_match_condition(scope.erasures, scope.matchers, rows, definitions)) %}
    {% endfor %}
    {% do return(hubsat.get_disjunction(conditions) if false not in conditions else none) %}
{% endmacro %}


{% macro get_fully_erased_condition(relation, main_table, main_condition) %}
    {% set declared = hubsat.get_declaration(main_table.node) %}
    {% set key_names = [hubsat.get_system_column_names().key_hash] if declared.kind == 'psa' else hubsat.get_key_names(main_table.node) %}
    {% set key = hubsat.find_columns(hubsat.fetch_columns(relation.render()), key_names) %}
    {% if not key %}
        {% do return(none) %}
    {% endif %}
    {% set key_text = hubsat.get_natural_key_text(key, declared.normalization) %}
    {{ key_text }} in (
        select erased_key
        from (select {{ key_text }} as erased_key, coalesce({{ main_condition }}, false) as is_erased
            from {{ main_table.target }}) as keyed_rows
        group by erased_key
        having {{ hubsat.get_capabilities()['bool_and'] }}(is_erased)
    )
{% endmacro %}


{# Returns the reason why a model needs a decision, or none. `table` is its main table, if it is built. #}
{% macro find_undecided_reason(table, scopes, definitions) %}
    {% for scope in scopes if scope.unknown and not hubsat.get_declaration(scope.node).virtual %}
        {% do return(scope.unknown.reason) %}
    {% endfor %}
    {% for scope in scopes if table %}
        {% set rows = hubsat.get_stored_rows(table.node, table.target) %}
        {% for suspect in scope.suspects %}
            {% set condition = hubsat.get_match_condition(scope.erasures, [suspect], rows, definitions) %}
            {% set row_count = condition and hubsat.fetch_row_count(table.target,
                condition ~ (' and not coalesce(' ~ table.condition ~ ', false)' if table.condition else '')) %}
            {% if row_count %}
                {% do return(row_count ~ ' of its rows have the key in ' ~ hubsat.get_matcher_names(suspect) | join(', ')) %}
            {% endif %}
        {% endfor %}
        {% for matcher in scope.matchers if matcher.parent and not scope.is_included %}
            {% set key = hubsat.resolve_key_columns(table.node, rows.columns, matcher.names, 'its key') %}
            {% set row_count = hubsat.fetch_row_count(table.target, 'not ' ~ hubsat.get_zero_key_condition(key) ~ ' and not coalesce('
                ~ hubsat.get_parent_condition(scope.erasures, matcher, rows, definitions, any_row=true) ~ ', false)') %}
            {% if row_count %}
                {% do return(row_count ~ ' of its rows have a key that ' ~ matcher.parent.name ~ ' lacks, and so cannot be traced to '
                    ~ hubsat.get_matcher_names(matcher) | join(', ') ~ '. Load them into it first, or they stay') %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {% do return(none) %}
{% endmacro %}


{# Returns the built unmanaged tables and snapshots that are not in `keep` and share an upstream table with the hub's data. #}
{% macro find_unmanaged_nodes(hub, erasures) %}
    {% set upstream_ids, unmanaged_nodes = {}, [] %}
    {% for staged_key in hubsat.get_hub_keys(hub) + hubsat.get_erased_tables(hub, erasures[0].decisions).staged_keys %}
        {% do upstream_ids.update(dict.fromkeys(hubsat.get_upstream_ids(staged_key.node, {}))) %}
    {% endfor %}
    {% set kept_names = erasures | map(attribute='decisions.keep') | list %}
    {% for node in hubsat.list_nodes(['model', 'snapshot']) | sort(attribute='name')
        if node.config.materialized not in ['view', 'ephemeral'] and not hubsat.is_loader(node)
        and hubsat.get_declaration(node).get('kind') not in ['pit', 'bridge']
        and kept_names | map('select', 'eq', node.name) | map('list') | reject | list
        and hubsat.get_upstream_ids(node, {}) | select('in', upstream_ids) | list and hubsat.find_built_relation(node) %}
        {% do unmanaged_nodes.append(node) %}
    {% endfor %}
    {% do return(unmanaged_nodes) %}
{% endmacro %}


{% macro report_undecided_tables(hub, undecided, apply) %}
    {% set message %}
        These tables may hold data of the erased key of {{ hub.name }}, and the declarations do not prove whether to erase it:
        {%- for name, reason in undecided.items() %}
          - {{ name }}: {{ reason }}
        {%- endfor %}
        Nothing is erased until --args lists each of them, in include: {<model>: <its columns with the key>} or in keep: [<model>].
    {% endset %}
    {% do hubsat.report_blocking_error('erasure_undecided', message, apply) %}
{% endmacro %}
