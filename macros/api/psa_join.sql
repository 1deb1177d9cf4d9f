{# Returns each row of a stage or PSA, with columns of other PSAs as of its effective timestamp. #}
{% macro psa_join(source=none, lookups=none, bidirectional=false) %}
    {%- do hubsat.validate_platform() -%}
    {%- set arguments = {'source': source, 'lookups': lookups, 'bidirectional': bidirectional} -%}
    {%- do hubsat.declare_model('psa_join', arguments) -%}
    {%- if execute -%}
        {%- do hubsat.validate_arguments('psa_join()', arguments,
            {'source': 'relation!', 'lookups': 'lookups!', 'bidirectional': 'boolean'}, kwargs) -%}
        {%- set join = hubsat.resolve_join(source, lookups, bidirectional) -%}
        {%- do hubsat.cache_view_spec(join) -%}
        {{ hubsat.format_sql(hubsat.get_join_sql(join)) }}
    {%- endif -%}
{% endmacro %}
