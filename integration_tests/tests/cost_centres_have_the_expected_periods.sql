with found as (
    {% for descriptions, name in [('latest', 'latest_text'), ('all', 'all_texts')] %}
    {{ 'union all' if not loop.first }}
    select
        '{{ descriptions }}' as descriptions,
        code,
        manager,
        description,
        dv_valid_from,
        dv_valid_to
    from {{ ref('cost_centre_history_with_' ~ name) }}
    {% endfor %}
),

expected as (
    select * from {{ ref('cost_centre_periods') }}
)

{{ differences('found', 'expected') }}
