{# A source type describes the rows of a node to a loader.
   kind           'versions' (versioned), 'snapshot' (full extracts) or 'arrivals' (incremental)
   own_time, own_load_ts   the rows have an effective timestamp, or a load timestamp; the default is the start of the run
   ordered, deletes, deleted_at, valid_to, append_only, timezone   from the stage's arguments
   has_join       the rows pass through a psa_join. If `joined`, a stage with load timestamps drives it: dv_load_ts advances when
                  a lookup changes, and dv_source_load_ts has the stage's load timestamp
   changes_only   an upstream PSA has removed the unchanged records
   psa            the rows are those of a PSA, with its timestamps, dv_key_hash and dv_revision. `node` is the PSA or the join that
                  has all rows, `filtered` is whether some may be filtered out here, and `key` has its parts if they are unchanged #}

{% macro get_source_type(node, strict=true) %}
    {% set declared, cache = hubsat.get_declaration(node), hubsat.get_cache('source_types') %}
    {% if declared and node.unique_id not in cache %}
        {% do cache.update({node.unique_id: hubsat.get_declared_source_type(node, declared)}) %}
    {% endif %}
    {% if declared %}
        {% set source_type = cache[node.unique_id] %}
    {% else %}
        {% set source_type = hubsat.get_plain_model_source_type(node, strict) if node else none %}
    {% endif %}
    {% if not source_type and strict %}
        {% set message %}
            Cannot determine the source type of {{ node.name if node else 'the source' }}.
            Load from a model that calls hubsat.stage or hubsat.psa.
        {% endset %}
        {% do hubsat.raise_error('unknown_source_type', message) %}
    {% endif %}
    {% do return(source_type) %}
{% endmacro %}


{% macro get_declared_source_type(node, declared) %}
    {% if declared.kind == 'stage' %}
        {% do return(hubsat.get_stage_source_type(hubsat.get_stage_arguments(node, declared))) %}
    {% elif declared.kind == 'psa' %}
        {% do return(hubsat.get_psa_source_type(node, hubsat.add_dbt_snapshot_arguments(declared, hubsat.get_source_node(node)))) %}
    {% elif declared.kind == 'psa_join' %}
        {% do return(hubsat.get_join_source_type(node, hubsat.get_source_type(hubsat.get_source_node(node)))) %}
    {% elif declared.kind == 'key_lookup' %}
        {% do return(dict(hubsat.get_source_type(hubsat.get_source_node(node)), append_only=false)) %}
    {% endif %}
    {% do return(none) %}
{% endmacro %}


{% macro get_stage_source_type(stage) %}
    {% set upstream_type, inherited = stage.upstream_type or {}, stage.inherited or [] %}
    {% set psa = upstream_type.psa if 'valid_from' in inherited else none %}
    {% if psa %}
        {% set derived_names = hubsat.get_lowercase_names(stage.columns) + hubsat.get_lowercase_names(stage['keys']) %}
        {% set psa = dict(psa, filtered=psa.filtered or stage.where is string,
            key=[] if psa.key | selectattr('column', 'in', derived_names) | list else psa.key) %}
    {% endif %}
    {% if stage.valid_from %}
        {% set kind = 'versions' %}
    {% elif stage.snapshot %}
        {% set kind = 'snapshot' %}
    {% else %}
        {% set kind = 'arrivals' %}
    {% endif %}
    {% do return({
        'kind': kind,
        'own_time': stage.valid_from is string or stage.snapshot is string,
        'own_load_ts': stage.load_ts is string,
        'ordered': hubsat.convert_to_list(stage.order_by) != [],
        'deletes': stage.deleted is string or stage.deleted_at is string or (stage.dbt_snapshot or {}).has_flag == true,
        'deleted_at': stage.deleted_at is string,
        'valid_to': stage.valid_to is string,
        'append_only': stage.append_only == true,
        'timezone': stage.timezone or 'UTC',
        'has_join': upstream_type.has_join == true,
        'joined': upstream_type.joined == true and 'load_ts' in inherited,
        'changes_only': upstream_type.changes_only == true,
        'psa': psa or none,
    }) %}
{% endmacro %}


{# Returns a versioned source type with explicit deletes. It also applies in a unit test, where the stage's declaration is unavailable. #}
{% macro get_versioned_source_type() %}
    {% do return(hubsat.get_stage_source_type({'valid_from': 'own', 'load_ts': 'own', 'deleted': 'own', 'order_by': none})) %}
{% endmacro %}


{% macro get_psa_source_type(node, declared) %}
    {% set key, times = [], {} %}
    {% for part in hubsat.expand_key_parts(node, declared.key, declared.normalization) %}
        {% do key.append(dict(part, column=part.column | lower)) %}
    {% endfor %}
    {% for name in ['load_ts', 'valid_from', 'valid_to', 'snapshot', 'order_by', 'deleted', 'deleted_at'] %}
        {% do times.update({name: declared[name]}) %}
    {% endfor %}
    {% do return(dict(hubsat.get_versioned_source_type(), ordered=true, append_only=true, changes_only=true, timezone=declared.timezone,
        psa={'node': node.unique_id, 'filtered': false, 'key': key, 'times': times,
        'deletes': true if times.snapshot or times.valid_to or times.deleted or times.deleted_at
        or (declared.dbt_snapshot or {}).has_flag else false})) %}
{% endmacro %}


{% macro get_join_source_type(node, source_type) %}
    {% set psa = dict(source_type.psa, node=node.unique_id) if source_type.psa and not source_type.psa.filtered else source_type.psa %}
    {% do return(dict(source_type, append_only=false, has_join=true, joined=source_type.own_load_ts and not psa, psa=psa)) %}
{% endmacro %}


{# Returns the source type of the stages upstream of a plain model, which may modify and filter their rows. None if there is no stage. #}
{% macro get_plain_model_source_type(node, strict) %}
    {% set ancestors, source_types = hubsat.find_upstream_declarations(node), [] %}
    {% for ancestor in ancestors if hubsat.get_declaration(ancestor).kind in ['stage', 'psa', 'psa_join', 'key_lookup'] %}
        {% set source_type = hubsat.get_source_type(ancestor) %}
        {% do source_types.append(dict(source_type, append_only=false,
            psa=dict(source_type.psa, filtered=true, key=[]) if source_type.psa else none)) %}
    {% endfor %}
    {% set source_types = source_types | rejectattr('psa') | list or source_types %}
    {% if source_types and source_types | reject('eq', source_types[0]) | list %}
        {% if strict or source_types | map(attribute='kind') | unique | list | length > 1 %}
            {% set ancestor_names = ancestors | map(attribute='name') | join(', ') %}
            {% set message %}
                {{ node.name }} combines stages with different source types or settings ({{ ancestor_names }}).
                Exclude the dv_ columns from {{ node.name }}, and read it through a hubsat.stage.
            {% endset %}
            {% do hubsat.raise_error('mixed_source_types', message) %}
        {% endif %}
        {% do return(dict(source_types[0], psa=none)) %}
    {% endif %}
    {% do return(source_types[0] if source_types else none) %}
{% endmacro %}
