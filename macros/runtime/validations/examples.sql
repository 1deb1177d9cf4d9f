{% macro get_example_select_list(table, source) -%}
    {%- for column in source.example_columns -%}
        {%- set typed_column = dict(column, kind=column.get('kind'), type=column.get('type')) -%}
        {{ hubsat.get_canonical_text(typed_column) }} as example_{{ loop.index }},{{ ' ' }}
    {%- endfor -%}
    {{ hubsat.format_timestamp(table.dv.valid_from) }} as effective_ts
{%- endmacro %}


{# Returns text such as "account_hk 4f2a... (account_id A1)". A hash key is followed by its business key if the stage has it. #}
{% macro format_example_key(table, source, example) %}
    {% set key_texts = [] %}
    {% for column in source.example_columns %}
        {% set value, parts = example['example_' ~ loop.index], source.parts.get(column.name) %}
        {% set name = column.link_column.name if column.link_column else column.name %}
        {% if parts %}
            {% set query %}
                select
                    {% for part in parts %}{{ hubsat.get_canonical_text(part.column) }} as part_{{ loop.index }}
                    {{- ', ' if not loop.last }}{% endfor %}
                from {{ source.relation }}
                where {{ hubsat.get_canonical_text(source.reads[column.name]) }} = {{ hubsat.get_string_literal(value) }}
                limit 1
            {% endset %}
            {% set row = hubsat.fetch_rows(hubsat.render_hook_query(source.ctes or [], query, [source.relation])) | first | default([]) %}
            {% set business_key_text = zip(parts | map(attribute='column.name'), row) | map('join', ' ') | join(', ') %}
            {% do key_texts.append(business_key_text if table.kind == 'psa' else name ~ ' ' ~ value ~ ' (' ~ business_key_text ~ ')') %}
        {% else %}
            {% do key_texts.append(name ~ ' ' ~ ('NULL' if value is none else value)) %}
        {% endif %}
    {% endfor %}
    {% do return(key_texts | join(', ')) %}
{% endmacro %}


{# Returns the first row of `cte_name` that meets `condition`, as "<key> at <timestamp>", or none. `condition` reads the CTEs
   `depends_on`. The key is that of `source`, by default the first. #}
{% macro fetch_example(table, ctes, cte_name, condition, depends_on=[], source=none) %}
    {% set source = source or table.sources[0] %}
    {% set example = hubsat.fetch_first_row(ctes, 'select ' ~ hubsat.get_example_select_list(table, source) ~ '\nfrom ' ~ cte_name
        ~ '\nwhere ' ~ condition, [cte_name] + depends_on) %}
    {% do return(hubsat.format_example_key(table, source, example) ~ ' at ' ~ example.effective_ts if example else none) %}
{% endmacro %}


{# Returns an example row of `cte_name` that meets one of `conditions`, or none. They scan whole relations, so they run only if the
   CTE has rows. #}
{% macro find_first_example(table, ctes, cte_name, conditions, depends_on) %}
    {% for condition in (conditions if conditions and hubsat.fetch_first_row(ctes, 'select 1 as found from ' ~ cte_name, [cte_name])
        else []) %}
        {% set example = hubsat.fetch_example(table, ctes, cte_name, condition, depends_on) %}
        {% if example %}
            {% do return(example) %}
        {% endif %}
    {% endfor %}
    {% do return(none) %}
{% endmacro %}
