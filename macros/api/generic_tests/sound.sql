{# Returns the rows of a vault table that violate an invariant of its declaration, each with its `fault`. #}
{% test sound(model, parents=[]) %}
    {%- do hubsat.validate_platform() -%}
    {%- if execute -%}
        {%- do hubsat.enable_hash_joins_only() -%}
        {{ hubsat.get_faults_sql(hubsat.resolve_tested_table(model, parents, kwargs)) }}
    {%- endif -%}
{% endtest %}
