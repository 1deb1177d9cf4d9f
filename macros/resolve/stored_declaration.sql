{# The only code that knows the names in the JSON of __loads.declaration. Stored names are frozen: a name may be added, but never
   changed or removed. To rename a key in the macros, change only the left-hand side of its entry here.

   A schema maps each key of an internal dict to its stored name, or to (stored name, schema of the value). '*' gives the schema of
   the values under user-defined keys, and a list has the schema of its items. A key that is not listed is stored under its own name. #}

{% macro get_declaration_schema() %}
    {% set high_water_mark = {'number': 'number', 'started': 'started', 'rows': 'rows'} %}
    {% set chunk = {'until': 'until', 'rows': 'rows', 'checksum': 'checksum'} %}
    {% do return({
        'format': 'format',
        'kind': 'kind',
        'key': 'key',
        'key_normalization': 'key treatment',
        'hash': ('hash', hubsat.get_hash_settings_schema()),
        'key_definitions': ('recipes', {'*': {'*': hubsat.get_key_part_schema()}}),
        'key_types': 'key types',
        'driver': 'driver',
        'source_type': 'feed',
        'digest': 'digest',
        'persisted_state': ('learnt', {
            'has_contiguous_periods': 'ends_meet', 'instants': 'instants', 'first_payload': 'first_payload', 'parts': 'parts',
            'source_satellites': 'fed_by', 'first_keys': 'first_keys', 'whole_sets': 'whole_sets',
            'joins': ('joins', {'*': {'digest': 'digest', 'marks': ('marks', high_water_mark), 'whole': 'whole'}}),
            'piece': ('piece', chunk),
        }),
    }) %}
{% endmacro %}


{% macro get_hash_settings_schema() %}{% do return({'algorithm': 'algorithm', 'type': 'type'}) %}{% endmacro %}


{% macro get_key_part_schema() %}
    {% do return({'column': 'column', 'case_sensitive': 'case_sensitive', 'trim': 'trim', 'qualifies': 'qualifies',
        'profile': 'profile', 'bare': 'bare', 'sequence': 'sequence'}) %}
{% endmacro %}


{% macro serialize_declaration(declaration) %}
    {% do return(tojson(hubsat.translate_keys(declaration, hubsat.get_declaration_schema()))) %}
{% endmacro %}


{% macro deserialize_declaration(json_text) %}
    {% do return(hubsat.translate_keys(fromjson(json_text), hubsat.get_declaration_schema(), to_stored=false)) %}
{% endmacro %}


{# Returns the source type of a satellite as stored under the JSON key `feed`. #}
{% macro get_stored_source_type_name(table) %}
    {% set names = {'versions': 'valid_from', 'snapshot': 'snapshot', 'arrivals': 'neither valid_from nor snapshot'} %}
    {% if table.recomputes_from == 'parts' %}
        {% do return('in parts') %}
    {% elif table.recomputes_from and table.kind in ['effectivity_satellite', 'multi_active_satellite'] %}
        {% do return('a PSA') %}
    {% endif %}
    {% do return(names[table.source_type.kind] ~ (' and valid_to' if table.by_periods else '')) %}
{% endmacro %}


{# Returns the value of `digest`: a checksum of the arguments and column types that determine what a batch loads. #}
{% macro get_declaration_digest(table, hash_settings) %}
    {% set key_part_schema = hubsat.get_key_part_schema() %}
    {% set arguments_schema = {'kind': 'kind', 'parts': 'parts', 'is_part': 'is_part', 'is_recheck': 'retake',
        'normalization': ('treatment', key_part_schema)} %}
    {% set stored_kinds = {'versions': 'versions', 'snapshot': 'snapshot', 'arrivals': 'arrivals'} %}
    {% set source_type_schema = {
        'kind': 'kind', 'own_time': 'own_time', 'own_load_ts': 'own_load_ts', 'ordered': 'ordered', 'deletes': 'deletes',
        'deleted_at': 'deleted_at', 'valid_to': 'valid_to', 'append_only': 'append_only', 'timezone': 'timezone',
        'has_join': 'has_join', 'joined': 'joined', 'changes_only': 'changes_only',
        'psa': ('psa', {'node': 'node', 'filtered': 'filtered', 'key': ('key', key_part_schema), 'times': 'times',
            'deletes': 'deletes'}),
    } %}
    {% set columns_schema = {'*': {'name': 'name', 'sql': 'sql', 'type': 'type', 'kind': 'kind', 'key_definitions': 'recipes'}} %}
    {% set inputs = [] %}
    {% for source in table.sources %}
        {% do inputs.append([source.name,
            hubsat.translate_keys(dict(source.source_type, kind=stored_kinds[source.source_type.kind]), source_type_schema),
            hubsat.translate_keys(source.reads, columns_schema),
            hubsat.translate_keys(hubsat.get_declaration(source.node), arguments_schema)]) %}
    {% endfor %}
    {% do return(local_md5(tojson([hubsat.translate_keys(table.declared, arguments_schema), inputs,
        hubsat.translate_keys(hash_settings, hubsat.get_hash_settings_schema())], sort_keys=true))) %}
{% endmacro %}


{# Returns a copy of `value` with the stored names of `schema` or, with to_stored=false, with the internal ones. #}
{% macro translate_keys(value, schema, to_stored=true) %}
    {% set result = [] %}
    {% for parent, key, item, item_schema in [(result, none, value, schema)] recursive %}
        {% set children, entries = [], {} %}
        {% if item_schema and item is mapping %}
            {% set copy = {} %}
            {% for internal_name, entry in item_schema.items() if internal_name != '*' %}
                {% set stored_name, child_schema = (entry, none) if entry is string else entry %}
                {% do entries.update({internal_name: (stored_name, child_schema)} if to_stored
                    else {stored_name: (internal_name, child_schema)}) %}
            {% endfor %}
            {% for name, child in item.items() %}
                {% set new_name, child_schema = entries.get(name, (name, item_schema.get('*'))) %}
                {% do children.append((copy, new_name, child, child_schema)) %}
            {% endfor %}
        {% elif item_schema and item is sequence and item is not string %}
            {% set copy = [] %}
            {% for child in item %}
                {% do children.append((copy, none, child, item_schema)) %}
            {% endfor %}
        {% else %}
            {% set copy = item %}
        {% endif %}
        {% do parent.update({key: copy}) if parent is mapping else parent.append(copy) %}
        {{ loop(children) if children }}
    {% endfor %}
    {% do return(result[0]) %}
{% endmacro %}
