{# Returns the Mermaid flowchart of the vault or, with `around`, of those models and their direct neighbours. #}
{% macro get_diagram_text(around) %}
    {% set edges, visible_names, lines = [], around[:], ['flowchart LR'] %}
    {% for name in around %}
        {% do hubsat.get_loader_node(name) %}
    {% endfor %}
    {% set nodes = hubsat.list_loader_nodes() | rejectattr('config.meta.hubsat.kind', 'eq', 'psa') | list %}
    {% set driving_keys = {} %}
    {% for node in nodes if hubsat.get_declaration(node).driver %}
        {% do driving_keys.setdefault(hubsat.find_link_node(node).name, [])
            .extend(hubsat.get_lowercase_names(hubsat.get_declaration(node).driver)) %}
    {% endfor %}
    {% for node in nodes %}
        {% for parent in hubsat.get_parent_entities(node) if not around or node.name in around or parent.node.name in around %}
            {% set is_driving_key = parent.names[0] in driving_keys.get(node.name, []) %}
            {% set edge_label = ((parent.names if parent.names != hubsat.get_key_names(parent.node) else [])
                + (['driver'] if is_driving_key else [])) | join(', ') %}
            {% do visible_names.extend([node.name, parent.node.name]) %}
            {% do edges.append(hubsat.get_mermaid_id(parent.node.name) ~ (' ==>' if is_driving_key else ' ---')
                ~ ('|' ~ hubsat.get_mermaid_label([edge_label]) ~ '|' if edge_label else '')
                ~ ' ' ~ hubsat.get_mermaid_id(node.name)) %}
        {% endfor %}
    {% endfor %}
    {% for node in nodes if not around or node.name in visible_names %}
        {% set declared = hubsat.get_declaration(node) %}
        {% set entity_type = declared.kind.rpartition('_')[2] %}
        {% set label = hubsat.get_mermaid_label([node.name, declared.kind.rpartition('_')[0] | replace('_', '-'),
            'driver: ' ~ hubsat.convert_to_list(declared.driver) | join(', ') if declared.driver]) %}
        {% do lines.append(hubsat.get_mermaid_id(node.name)
            ~ {'hub': '([%s])', 'link': '{{%s}}', 'satellite': '[%s]'}[entity_type] % label ~ ':::' ~ entity_type ~ 's') %}
    {% endfor %}
    {% do return((lines + edges + [
        'classDef hubs fill:#cfe2ff,stroke:#1f4e9c,color:#000',
        'classDef links fill:#d3f0d8,stroke:#22703a,color:#000',
        'classDef satellites fill:#fff3c4,stroke:#9a7400,color:#000',
    ]) | join('\n    ')) %}
{% endmacro %}


{# Returns a node id for `name`. Mermaid reserves single words, such as `end`. #}
{% macro get_mermaid_id(name) %}
    {% do return(name if modules.re.search('^[a-zA-Z][a-zA-Z0-9_]*_[a-zA-Z0-9_]+$', name) else 'table_' ~ local_md5(name)[:6]) %}
{% endmacro %}


{% macro get_mermaid_label(lines) %}
    {% set escaped = lines | select | map('replace', '#', '#35;') | map('replace', '"', '#34;') | map('replace', '<', '#60;') %}
    {% do return('"' ~ escaped | join('<br>') ~ '"') %}
{% endmacro %}
