{# Returns a stage's rows with the sequence keys that hubs and links have assigned to them. #}
{% macro key_lookup(source=none, tables=none) %}
    {%- do hubsat.validate_platform() -%}
    {%- set arguments = {'source': source, 'tables': tables} -%}
    {%- do hubsat.declare_model('key_lookup', arguments) -%}
    {%- if execute -%}
        {%- do hubsat.validate_arguments('key_lookup()', arguments, {'source': 'relation!', 'tables': 'tables!'}, kwargs) -%}
        {{ hubsat.get_key_lookup_sql(hubsat.resolve_key_lookup(source, tables)) }}
    {%- endif -%}
{% endmacro %}
