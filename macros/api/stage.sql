{# Returns a stage: the source's columns, derived columns, hash keys, and the dv_ columns from which loaders read the source type. #}
{% macro stage(
    source=none, keys={}, load_ts=none, valid_from=none, valid_to=none, snapshot=none, order_by=none, deleted=none,
    deleted_at=none, timezone='UTC', record_source=none, columns={}, exclude=[], where=none, append_only=false
) %}
    {%- do hubsat.validate_platform() -%}
    {%- set arguments = {
        'source': source, 'keys': keys, 'load_ts': load_ts, 'valid_from': valid_from, 'valid_to': valid_to, 'snapshot': snapshot,
        'order_by': order_by, 'deleted': deleted, 'deleted_at': deleted_at, 'timezone': timezone, 'record_source': record_source,
        'columns': columns, 'exclude': exclude, 'where': where, 'append_only': append_only,
    } -%}
    {%- set declared = hubsat.declare_model('stage', arguments) -%}
    {%- if execute -%}
        {%- do hubsat.validate_arguments('stage()', arguments, hubsat.get_stage_argument_types(), kwargs) -%}
        {%- set stage = hubsat.resolve_stage(source, declared) -%}
        {%- do hubsat.cache_view_spec(stage) if stage.source_type.psa -%}
        {{ hubsat.format_sql(hubsat.get_stage_sql(stage)) }}
    {%- endif -%}
{% endmacro %}
