{# Resolves the arguments of history, as_of and current into the specs that marts/ renders. #}

{# Returns the spec of the satellite or PSA `relation`. `macro_name` names the calling macro in error messages. #}
{% macro resolve_history_satellite(macro_name, relation, link) %}
    {% set node = hubsat.find_relation_node(relation) %}
    {% set declared = hubsat.get_declaration(node) %}
    {% set name = node.name if node else relation.identifier %}
    {% do hubsat.validate_not_unit_test(macro_name) %}
    {% if declared.get('kind') not in ['satellite', 'multi_active_satellite', 'effectivity_satellite', 'status_satellite', 'psa'] %}
        {% set message %}
            {{ macro_name }} cannot read {{ name }}, which has no validity periods.
            Pass a PSA or a satellite: a standard, multi-active, effectivity or status satellite.
        {% endset %}
        {% do hubsat.raise_error('wrong_model_type', message) %}
    {% elif declared.kind == 'satellite' and declared.driver and not link %}
        {% set message %}The timeline of {{ name }} is partitioned by its driving key (driver). Add link=ref(<its link>).{% endset %}
        {% do hubsat.raise_error('missing_argument', message) %}
    {% endif %}
    {% do return(hubsat.resolve_satellite(relation, node, hubsat.fetch_input_columns(relation),
        hubsat.resolve_link(link, hubsat.find_relation_node(link)) if link else none)) %}
{% endmacro %}


{% macro resolve_zero_records(table, is_requested) %}
    {% if is_requested and table.kind == 'effectivity_satellite' %}
        {% set message %}
            zero_records is not supported for an effectivity satellite, where a zero record would read as an open relationship.
            Remove the argument.
        {% endset %}
        {% do hubsat.raise_error('conflicting_arguments', message) %}
    {% endif %}
    {% do return(is_requested or table.zero_records) %}
{% endmacro %}


{% macro resolve_scd1_columns(table, names) %}
    {% if names and table.kind == 'multi_active_satellite' and not table.child_key %}
        {% set message %}
            scd1 needs a child_key to match the rows of a multi-active satellite over time. Add child_key to the satellite.
        {% endset %}
        {% do hubsat.raise_error('missing_child_key', message) %}
    {% endif %}
    {% do return(hubsat.resolve_columns(table.payload + table.extra, names, 'scd1', 'the payload')) %}
{% endmacro %}
