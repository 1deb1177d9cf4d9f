{# Excludes erased keys from a load. #}

{# Sets the condition `erased` on each source of `table` that may have erased rows. With `erases_by_delete`, such a row is loaded as a
   delete. Otherwise it is excluded, which in a snapshot is equivalent. Also sets `undecided`: for each hub, the `condition` of the rows
   that need a decision, and the `reason`. These conditions may read `source.relation`, which may be a CTE. #}
{% macro add_erasures(table) %}
    {% set node = hubsat.get_node(hubsat.get_target_node().unique_id) if hubsat.is_loader(hubsat.get_target_node()) %}
    {# An operation resolves a table spec only to read its columns, and rehash is the remedy for an error below. #}
    {% for source in table.sources if node and flags.WHICH != 'run-operation' %}
        {% set rows = {'relation': source.relation, 'columns': source.columns, 'zone': source.source_type.timezone} %}
        {% set psa_names = hubsat.exclude_system_columns(source.columns) | map(attribute='name') | map('lower') | list
            if table.kind == 'psa' %}
        {% set conditions, undecided = [], [] %}
        {% for erasures in hubsat.group_erasures(hubsat.get_erasures()) %}
            {% set hub = erasures[0].hub %}
            {% set scope = hubsat.resolve_erasure_scope(hub, node, erasures[0].decisions, psa_names or []) %}
            {% if scope and (scope.matchers or scope.suspects or scope.unknown) %}
                {% set definitions = hubsat.get_key_definitions(hub) %}
                {% set condition = hubsat.get_match_condition(erasures, hubsat.get_source_matchers(hub, scope.matchers, source), rows,
                    definitions) %}
                {% do hubsat.raise_unmatched_rows_error(hub, node) if condition is false and not hubsat.is_compile_only() %}
                {% do conditions.append(condition) %}
                {% if condition and scope.has_foreign_partition and source.source_type.kind != 'snapshot' %}
                    {% do table.update(erases_by_delete=true, source_type=dict(table.source_type, deletes=true)) %}
                {% endif %}
                {# A transactional link or effectivity satellite keeps the erased key's rows by default. #}
                {% set suspects = scope.suspects | selectattr('is_orphaned') | list if hubsat.is_key_table(node) else scope.suspects %}
                {% do undecided.append(dict(scope.unknown, hub=hub, condition='true')) if scope.unknown.stops_load %}
                {% for suspect in hubsat.get_source_matchers(hub, suspects, source) %}
                    {% do undecided.append({'hub': hub, 'condition': hubsat.get_match_condition(erasures, [suspect], rows, definitions)}) %}
                {% endfor %}
            {% endif %}
        {% endfor %}
        {% do source.update(erased=hubsat.get_disjunction(conditions), undecided=undecided | selectattr('condition') | list) %}
    {% endfor %}
{% endmacro %}


{% macro get_source_matchers(hub, matchers, source) %}
    {% set staged_matchers = [] %}
    {% for matcher in matchers %}
        {% do staged_matchers.extend(hubsat.get_staged_matchers(hub, matcher, source)) %}
    {% endfor %}
    {% do return(staged_matchers) %}
{% endmacro %}


{% macro raise_unmatched_rows_error(hub, node) %}
    {% set message %}
        Cannot tell which rows of {{ node.name }} belong to the erased keys of {{ hub.name }}: a column that holds the key is missing,
        or the hub or link that resolves it is not built. Build that table first, or name the columns in the include of hubsat.erase.
    {% endset %}
    {% do hubsat.raise_error('erased_key_not_found', message) %}
{% endmacro %}
