{# Loads a persistent staging area: every change of every column of a raw source, by the source's own key. #}
{% macro psa(
    source=none, key=none, keys={}, load_ts=none, valid_from=none, valid_to=none, snapshot=none, order_by=none, deleted=none,
    deleted_at=none, timezone='UTC', record_source=none, columns={}, exclude=[], where=none, append_only=false, extra=[],
    max_deleted=none
) %}
    {{- hubsat.load_table('psa', {
        'source': source, 'key': key, 'keys': keys, 'load_ts': load_ts, 'valid_from': valid_from, 'valid_to': valid_to,
        'snapshot': snapshot, 'order_by': order_by, 'deleted': deleted, 'deleted_at': deleted_at, 'timezone': timezone,
        'record_source': record_source, 'columns': columns, 'exclude': exclude, 'where': where, 'append_only': append_only,
        'extra': extra, 'max_deleted': max_deleted,
    }, dict(hubsat.get_stage_argument_types(), max_deleted='fraction'), kwargs) -}}
{% endmacro %}
