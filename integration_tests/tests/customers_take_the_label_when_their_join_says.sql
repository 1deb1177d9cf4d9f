with versions as (
    {% for driven_by, name in [
        ('customers', 'sat_customer_with_label'), ('both', 'sat_customer_with_every_label'), ('both', 'customer_periods')
    ] %}
    {{ 'union all' if not loop.first }}
    select
        '{{ driven_by }}' as driven_by,
        customer_hk,
        name,
        label,
        dv_valid_from
    from {{ ref(name) }}
    {% endfor %}
),

found as (
    select
        versions.driven_by,
        hub.customer_id,
        versions.name,
        versions.label,
        versions.dv_valid_from
    from versions
    left join {{ ref('hub_customer') }} as hub on versions.customer_hk = hub.customer_hk
),

-- The reference satellite, joined in time, gives the rows of the bidirectional join again.
expected as (
    select * from {{ ref('customer_labels') }}
    union all
    select * from {{ ref('customer_labels') }}
    where driven_by = 'both'
)

{{ differences('found', 'expected') }}
