{# Returns the spec that hubsat.build_bridge_query() renders. In each of its `path_steps`, `start` has the link columns that join to the
   preceding key, `key` and `to` are the output columns of the link key and the target key, and `previous_hub` is the preceding hub, as
   far as it is known. #}
{% macro resolve_bridge(hub, path) %}
    {% set parent = dict(hubsat.resolve_parent('bridge()', hub), business_columns=[]) %}
    {% set used_columns, path_steps = parent.key[:], [] %}
    {% set previous = namespace(hub=dict(parent, names=[parent.key | map(attribute='name') | map('lower') | list])) %}
    {% for item in hubsat.convert_to_list(path) %}
        {% do hubsat.validate_argument_item('a step of path', item, {
            'link': 'relation!', 'effectivity': 'relation', 'to': 'names!', 'from': 'names', 'name': 'names', 'unmatched': 'text'}) %}
        {% set unmatched, choices, node = item.get('unmatched') or 'drop', ['drop', 'keep', 'stay'], hubsat.find_relation_node(item.link) %}
        {% if unmatched not in choices %}
            {% set message %}
                A step of path has the invalid value unmatched='{{ unmatched }}'. {{ hubsat.get_name_suggestion(unmatched, choices) }}
            {% endset %}
            {% do hubsat.raise_error('invalid_argument', message) %}
        {% endif %}
        {% set link, hubs = hubsat.resolve_link(item.link, node), hubsat.get_declared_hubs(node) %}
        {% set to_columns = hubsat.resolve_link_hub_keys(link, item.to, 'to') %}
        {% set is_same_link = path_steps and path_steps[-1].link.name == link.name
            and path_steps[-1].to | map(attribute='stored_column') | list == to_columns %}
        {% if item['from'] %}
            {% set from_columns = hubsat.resolve_link_hub_keys(link, item['from'], 'from') %}
        {% elif is_same_link %}
            {% set from_columns = path_steps[-1].start %}
        {% else %}
            {% set from_columns = hubsat.resolve_entry_key(link, hubs, to_columns, previous.hub) %}
        {% endif %}
        {% do hubsat.validate_parent_key(previous.hub, from_columns, link.name) %}
        {% do hubsat.validate_parent_key(previous.hub, to_columns, link.name) if unmatched == 'stay' %}

        {% set next_hub = previous.hub.node if unmatched == 'stay' else hubs.get(to_columns[0].name | lower) %}
        {% set declared, suffix = hubsat.get_declaration(next_hub), '_' ~ loop.index %}
        {% set path_step = {
            'suffix': suffix, 'link': link, 'start': from_columns, 'previous_hub': previous.hub, 'unmatched': unmatched,
            'normalization': previous.hub.normalization if unmatched == 'stay' else declared.normalization or link.normalization,
            'effectivity': hubsat.resolve_effectivity(link, item.effectivity) if item.effectivity,
            'to': hubsat.get_path_step_columns(used_columns, to_columns, suffix, hubsat.convert_to_list(item.get('name'))),
        } %}
        {% do path_steps.append(dict(path_step, key=hubsat.get_path_step_columns(used_columns, link.key, suffix))) %}
        {% set previous.hub = {'name': link.name, 'node': next_hub, 'key': path_step.to, 'normalization': path_step.normalization,
            'names': [to_columns | map(attribute='name') | map('lower') | list, hubsat.get_key_names(next_hub)]} %}
    {% endfor %}
    {% set path_signature = [] %}
    {% for path_step in path_steps %}
        {% do path_signature.append([path_step.link.name, path_step.start | map(attribute='name') | list, path_step.unmatched,
            path_step.previous_hub.normalization]) %}
    {% endfor %}
    {% do return({'kind': 'bridge', 'parent': parent, 'path_steps': path_steps, 'dv': hubsat.get_system_columns(used_columns),
        'structure': path_signature}) %}
{% endmacro %}


{% macro resolve_link_hub_keys(link, names, argument) %}
    {% do return(hubsat.resolve_columns(link.hubs + link.child_key + link.key, names, "'" ~ argument ~ "'", 'the key of ' ~ link.name)) %}
{% endmacro %}


{# Returns the columns of `link` that hold the key of `hub`: those that match one of `hub.names`, or else the one that `hubs` maps to it. #}
{% macro resolve_entry_key(link, hubs, to_columns, hub) %}
    {% set candidates = hubsat.exclude_columns(link.hubs + link.key, to_columns) %}
    {% for names in hub.names if names and not names | reject('in', candidates | map(attribute='name') | map('lower') | list) | list %}
        {% do return(hubsat.resolve_link_hub_keys(link, names, 'from')) %}
    {% endfor %}
    {% set declared_columns = [] %}
    {% for column in candidates if hub.node and hubs.get(column.name | lower, {}).get('unique_id') == hub.node.unique_id %}
        {% do declared_columns.append(column) %}
    {% endfor %}
    {% if declared_columns | length != 1 %}
        {% set choices = hubsat.exclude_columns(link.hubs, to_columns) | map(attribute='name') | list %}
        {% set message %}
            Cannot determine which key of {{ link.name }} joins to {{ hub.names[0] | join(', ') }}, the preceding key in path.
            Add 'from' to that step. {{ hubsat.get_name_suggestion('', choices) }}
        {% endset %}
        {% do hubsat.raise_error('ambiguous_column', message) %}
    {% endif %}
    {% do return(declared_columns) %}
{% endmacro %}


{% macro resolve_effectivity(link, relation) %}
    {% set satellite = hubsat.resolve_child_satellite(link, relation) %}
    {% if satellite.kind == 'record_tracking_satellite' %}
        {% set message %}
            {{ satellite.name }} cannot be the 'effectivity' of a step, because it never ends a relationship.
            Pass an effectivity or status satellite.
        {% endset %}
        {% do hubsat.raise_error('wrong_model_type', message) %}
    {% endif %}
    {% do return(satellite) %}
{% endmacro %}


{# Returns a link's `columns` as output columns. Without `names`, a column whose name is in `used_columns` gets the step's `suffix`. #}
{% macro get_path_step_columns(used_columns, columns, suffix, names=[]) %}
    {% if names and names | length != columns | length %}
        {% set message %}
            In a step of path, 'name' has length {{ names | length }} and 'to' has length {{ columns | length }}.
            Give one name for each column.
        {% endset %}
        {% do hubsat.raise_error('invalid_argument', message) %}
    {% endif %}
    {% set output_columns = [] %}
    {% for column in columns %}
        {% do output_columns.append(hubsat.make_output_column(column, names[loop.index0]
            or (column.name ~ suffix if hubsat.find_column(used_columns, column.name)))) %}
    {% endfor %}
    {% do hubsat.reserve_column_names(used_columns, output_columns, 'step ' ~ suffix[1:] ~ ' of path', "Set another 'name' in a step.") %}
    {% do return(output_columns) %}
{% endmacro %}
