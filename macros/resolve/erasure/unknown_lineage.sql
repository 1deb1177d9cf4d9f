{# Returns the `reason` why a table may contain data of an erased key although no column is traced to it, with `stops_load`: a plain model
   lies between it and the hub's data, it is a PSA upstream of an erased table, or it stores columns that it looked up in an erased PSA.
   None otherwise. #}
{% macro find_unknown_lineage(hub, node, decisions) %}
    {% if hubsat.is_key_table(node) and not hubsat.get_value_names(node) %}
        {% do return(none) %}
    {% endif %}
    {% set erased_tables, findings = hubsat.get_erased_tables(hub, decisions), [] %}
    {% for is_erased, staged_keys in [(true, erased_tables.staged_keys), (false, hubsat.get_hub_keys(hub))] %}
        {% for staged_key in staged_keys | unique(attribute='node.unique_id') %}
            {% set hub_root = hubsat.get_lineage_root(staged_key.node) %}
            {% set shared_ids = hubsat.get_upstream_ids(hub_root, {}) %}
            {% for root in hubsat.get_root_nodes(node) if root.unique_id != hub_root.unique_id
                and hubsat.get_upstream_ids(root, {}) | select('in', shared_ids) | list %}
                {% set bypasses = hubsat.get_upstream_ids(root, erased_tables.nodes) | select('in', shared_ids) | list != [] %}
                {% set plain_model = hub_root if root.unique_id in shared_ids else root %}
                {% do findings.append({'stops_load': is_erased and bypasses and not hubsat.is_key_table(node), 'reason': 'it shares an '
                    ~ 'upstream table with ' ~ staged_key.node.name ~ ', and the SQL of ' ~ plain_model.name ~ ' hides the lineage'}) %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {% for table in erased_tables.nodes.values() if hubsat.get_declaration(node).kind == 'psa'
        and node.unique_id in hubsat.get_ancestor_ids(table) %}
        {% do findings.append({'stops_load': false, 'reason': 'it feeds ' ~ table.name ~ ', but not by the key'}) %}
    {% endfor %}
    {% for psa in hubsat.find_looked_up_psas(node) if psa.name not in decisions.keep
        and (psa.name in decisions.include or hubsat.resolve_psa_scope(hub, psa, decisions, []).matchers) %}
        {% do findings.append({'stops_load': false, 'reason': 'its stored rows keep the columns that it looked up in ' ~ psa.name}) %}
    {% endfor %}
    {% do return((findings | selectattr('stops_load') | list + findings + [none]) | first) %}
{% endmacro %}


{# Returns the PSAs that provide, through a join, a column that the table stores. #}
{% macro find_looked_up_psas(node) %}
    {% set psas, root_ids = [], hubsat.get_root_nodes(node) | map(attribute='unique_id') | list %}
    {% for psa in hubsat.list_loader_nodes() | selectattr('unique_id', 'in', hubsat.get_ancestor_ids(node))
        if hubsat.get_declaration(psa).kind == 'psa' and hubsat.get_lineage_root(psa).unique_id not in root_ids %}
        {% set value_names = hubsat.get_value_names(node) %}
        {% set origins = hubsat.get_staged_keys(node, value_names) | map(attribute='origins') | map('join') | join if value_names else '' %}
        {% do psas.append(psa) if '<' ~ hubsat.get_lineage_root(psa).unique_id ~ '.' in origins %}
    {% endfor %}
    {% do return(psas) %}
{% endmacro %}


{# Returns the ids of a node and of all that it reads, without passing through any of `barriers`. #}
{% macro get_upstream_ids(node, barriers) %}
    {% if not barriers %}
        {% do return([node.unique_id] + hubsat.get_ancestor_ids(node) | list) %}
    {% endif %}
    {% set upstream_ids = [] %}
    {% do hubsat.collect_upstream_ids(node, barriers, upstream_ids) %}
    {% do return(upstream_ids) %}
{% endmacro %}


{% macro collect_upstream_ids(node, barriers, upstream_ids) %}
    {% if node.unique_id not in barriers and node.unique_id not in upstream_ids %}
        {% do upstream_ids.append(node.unique_id) %}
        {% for parent in hubsat.get_parent_nodes(node) %}
            {% do hubsat.collect_upstream_ids(parent, barriers, upstream_ids) %}
        {% endfor %}
    {% endif %}
{% endmacro %}
