{# Returns the spec of a loaded table for hubsat.get_faults_sql(). `rows` is the relation or subquery that dbt passes to the test. #}
{% macro resolve_tested_table(rows, parents, unknown_arguments) %}
    {% do hubsat.validate_arguments('hubsat.sound', {'parents': parents}, {'parents': 'tables'}, unknown_arguments) %}
    {% set node = hubsat.get_tested_loader('sound') %}
    {% set declared, columns = hubsat.get_declaration(node), hubsat.fetch_node_columns(node) %}
    {% if hubsat.is_insert_once(declared.kind) %}
        {% set table = {'kind': declared.kind, 'target': rows, 'dv': hubsat.get_system_columns(columns or []), 'stages': []} %}
        {% for role in ['key', 'sequence', 'business_key', 'hubs', 'child_key'] %}
            {% do table.update({role: hubsat.resolve_key_columns(node, columns, declared.get(role), role)}) %}
        {% endfor %}
        {% set business_columns = table.business_key + table.hubs + table.child_key %}
        {% do table.update(business_columns=business_columns, key=table.key or business_columns,
            columns=table.sequence + table.key + business_columns) %}
        {% do table.update(stages=hubsat.resolve_staged_business_keys(node, table))
            if table.key[0].surrogate == 'hash' and business_columns %}
    {% else %}
        {% set table = hubsat.resolve_satellite_with_link(rows, node, columns) %}
    {% endif %}

    {% set table = dict(table, normalization=declared.normalization, end_dates=declared.end_dates == true, parents=[]) %}
    {% for item in hubsat.convert_to_list(parents) %}
        {% for names, relation in ([(none, item)] if hubsat.is_relation(item) else item.items()) %}
            {% do hubsat.validate_arguments('hubsat.sound', {'parents': relation}, {'parents': 'relation!'}) %}
            {% set parent = hubsat.find_relation_node(relation) %}
            {% set parent_declared = hubsat.get_declaration(parent) %}
            {% if not hubsat.is_insert_once(parent_declared.get('kind')) %}
                {% set message %}parents lists {{ parent.name }}, which is not a hub or a link.{% endset %}
                {% do hubsat.raise_error('wrong_model_type', message) %}
            {% endif %}
            {% set key = parent_declared.key or parent_declared.sequence %}
            {% do table.parents.append({
                'name': parent.name, 'relation': relation, 'normalization': parent_declared.normalization,
                'referenced_key': hubsat.resolve_key_columns(parent, hubsat.fetch_node_columns(parent), key, 'its key'),
                'foreign_key': hubsat.resolve_key_columns(node, columns, names or key,
                    'parents (give {<column>: ref(...)} for another name)'),
            }) %}
        {% endfor %}
    {% endfor %}
    {% do return(table) %}
{% endmacro %}


{# Returns the built stages of `node`, with their `key` and `business_columns`. A hub stores only the first business key of a hash key, so a
   collision is visible only in a stage. An ephemeral stage cannot be queried. #}
{% macro resolve_staged_business_keys(node, table) %}
    {% set stages = [] %}
    {% for item in hubsat.get_source_items(node) if hubsat.find_built_relation(item.node) %}
        {% set source = hubsat.resolve_sources({'source': hubsat.find_built_relation(item.node), 'columns': item.get('columns')})[0] %}
        {% set source_columns = [] %}
        {% for column in table.key + table.business_columns %}
            {% do source_columns.append(hubsat.resolve_column(source.columns, source.renames.get(column.name | lower, column.name),
                'its key', source.name, source.node)) %}
        {% endfor %}
        {% do stages.append({'relation': source.relation, 'key': source_columns[:table.key | length],
            'business_columns': source_columns[table.key | length:], 'where': hubsat.get_declaration(node).where}) %}
    {% endfor %}
    {% do return(stages) %}
{% endmacro %}


{% macro get_tested_loader(test_name) %}
    {% set node = hubsat.get_target_node() %}
    {% if not hubsat.is_loader(node) %}
        {% set message %}
            hubsat.{{ test_name }} is on a model that calls no loader. Put it on a hub, a link, a satellite or a PSA.
        {% endset %}
        {% do hubsat.raise_error('wrong_model_type', message) %}
    {% endif %}
    {% do return(node) %}
{% endmacro %}
