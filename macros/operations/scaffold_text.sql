{# Returns the output of the operation scaffold: a stage, a hub for each business key, their link, and the type of satellite that the
   source rows require. #}
{% macro get_scaffold_text(name, business_keys, stage_arguments) %}
    {% set node, reference = hubsat.resolve_scaffold_table(name) %}
    {% set relation = hubsat.find_built_relation(node)
        or hubsat.raise_error('relation_not_found', 'The table ' ~ hubsat.get_node_relation(node) ~ ' does not exist. Create it first.') %}
    {% set columns, hubs, keys, time_columns = hubsat.fetch_input_columns(relation), hubsat.resolve_scaffold_hubs(business_keys), {}, [] %}
    {% for entity, names in hubs.items() | list %}
        {% set column_names = hubsat.resolve_columns(columns, names, 'business_keys', name) | map(attribute='name') | list %}
        {% do hubs.update({entity: column_names}) %}
        {% do keys.update({entity ~ '_hk': column_names[0] if column_names | length == 1 else column_names}) %}
    {% endfor %}
    {% for argument, value in stage_arguments.items() if argument != 'deleted' and value is not boolean %}
        {% do time_columns.extend(hubsat.resolve_columns(columns, value, argument, name)) %}
    {% endfor %}
    {% set business_columns = hubsat.find_columns(columns, hubs.values() | sum(start=[])) %}
    {% set delete_columns = [] %}
    {% for column in columns if hubsat.has_identifier(stage_arguments.deleted, column.name) %}
        {% do delete_columns.append(column) %}
    {% endfor %}
    {% set payload = hubsat.exclude_columns(hubsat.exclude_system_columns(columns), business_columns + time_columns + delete_columns)
        | map(attribute='name') | list %}

    {% set first_hub, link_name, table = hubs | first, hubs | join('_'), hubsat.convert_to_snake_case(node.name) %}
    {% set stage, files = "ref('stg_" ~ table ~ "')", {} %}
    {% do keys.update({link_name ~ '_hk': keys | list}) if hubs | length > 1 %}
    {% do files.update({'stg_' ~ table: hubsat.format_macro_call('stage', [reference], dict(stage_arguments, keys=keys))}) %}
    {% for entity, names in hubs.items() %}
        {% do files.update({'hub_' ~ entity: hubsat.format_macro_call('hub', [stage],
            {'key': entity ~ '_hk', 'business_key': keys[entity ~ '_hk']})}) %}
    {% endfor %}
    {% set is_unique_per_hub = hubsat.has_unique_versions(relation, columns, hubs[first_hub], time_columns) %}
    {% if hubs | length > 1 %}
        {% do files.update({'link_' ~ link_name: hubsat.format_macro_call('link', [stage],
            {'key': link_name ~ '_hk', 'hubs': keys[link_name ~ '_hk']})}) %}
        {# Without `snapshot`, a relationship can be closed only if each row is the complete state of its driving key. #}
        {% do files.update({'eff_' ~ link_name: hubsat.format_macro_call('effectivity_satellite',
            [stage, "link=ref('link_" ~ link_name ~ "')"],
            {'key': link_name ~ '_hk',
            'driver': first_hub ~ '_hk' if is_unique_per_hub or stage_arguments.snapshot else keys[link_name ~ '_hk']})}) %}
    {% endif %}
    {% set is_single_active = is_unique_per_hub
        or hubsat.has_unique_versions(relation, columns, business_columns | map(attribute='name') | list, time_columns) %}
    {% do files.update({'sat_' ~ (first_hub if is_unique_per_hub else link_name): hubsat.format_macro_call(
        'satellite' if is_single_active else 'multi_active_satellite', [stage],
        {'key': (first_hub if is_unique_per_hub else link_name) ~ '_hk', 'payload': payload})}) if payload %}

    {% set model_names, texts = hubsat.list_nodes(['model']) | map(attribute='name') | list, [] %}
    {% for file, text in files.items() %}
        {% set remedy = 'Add this stage to its sources.\n' if file.startswith(('hub_', 'link_')) else 'Choose another.\n' %}
        {% set warning = '-- The project has a model of this name. ' ~ remedy if file in model_names else '' %}
        {% do texts.append('-- ' ~ file ~ '.sql\n' ~ warning ~ text) %}
    {% endfor %}
    {% do return(texts | join('\n\n')) %}
{% endmacro %}


{# Returns the node of a source ('crm.accounts'), seed, snapshot or model, and its source() or ref() call. #}
{% macro resolve_scaffold_table(name) %}
    {% set choices = {} %}
    {% for node in hubsat.list_nodes(['source']) %}
        {% do choices.update({node.source_name ~ '.' ~ node.name: (node, 'source(%r, %r)' % (node.source_name, node.name))}) %}
    {% endfor %}
    {% for node in hubsat.list_nodes(['model', 'seed', 'snapshot']) %}
        {% do choices.update({node.name: (node, 'ref(%r)' % node.name)}) %}
    {% endfor %}
    {% do return(choices.get(name)
        or hubsat.raise_error('unknown_model', "No source or model is named '" ~ name ~ "'. "
        ~ hubsat.get_name_suggestion(name, choices | list))) %}
{% endmacro %}


{# Returns the columns of each business key by hub name. The default name is the column name without a suffix such as _id. #}
{% macro resolve_scaffold_hubs(business_keys) %}
    {% do hubsat.validate_arguments('business_keys', business_keys, dict.fromkeys(business_keys, 'names!')) if business_keys is mapping %}
    {% set hubs = {} %}
    {% for name, columns in hubsat.get_name_pairs(business_keys) %}
        {% set entity = hubsat.convert_to_snake_case(name) %}
        {% set short_name = entity if business_keys is mapping else modules.re.sub('(?<=.)_(id|key|no|number|code)$', '', entity) %}
        {% do hubs.update({entity if short_name in hubs else short_name: columns}) %}
    {% endfor %}
    {% do return(hubs) %}
{% endmacro %}


{% macro convert_to_snake_case(name) %}
    {% do return(modules.re.sub('\\W+', '_', modules.re.sub('(?<=[a-z])(?=[A-Z])', '_', name)).strip('_') | lower) %}
{% endmacro %}


{# Returns whether `relation` currently has at most one version for each combination of the key `names` and `time_columns`. #}
{% macro has_unique_versions(relation, columns, names, time_columns) %}
    {% set key = hubsat.find_columns(columns, names) %}
    {% set key_text = hubsat.get_natural_key_text(key, hubsat.get_normalization(none)) %}
    {% set payload_text = hubsat.get_payload_text(hubsat.exclude_columns(columns, key)) %}
    {% do return(not hubsat.fetch_rows('select 1 as found from ' ~ relation ~ ' where ' ~ key_text ~ ' is not null group by '
        ~ ([key_text] + time_columns | map(attribute='sql') | list) | join(', ') ~ ' having min(' ~ payload_text ~ ') <> max('
        ~ payload_text ~ ') limit 1')) %}
{% endmacro %}


{# Returns the text of a macro call, on one line if it fits. `jinja_arguments` are already Jinja source. #}
{% macro format_macro_call(macro, jinja_arguments, arguments) %}
    {% set argument_texts = jinja_arguments[:] %}
    {% for name, value in arguments.items() %}
        {% do argument_texts.append('%s=%r' % (name, value)) %}
    {% endfor %}
    {% set line = argument_texts | join(', ') %}
    {% do return('{{ hubsat.' ~ macro ~ '(' ~ (line if line | length < 90 else '\n    ' ~ argument_texts | join(',\n    ') ~ ',\n')
        ~ ') }}') %}
{% endmacro %}
