with found as (
    select
        hub.product_number,
        sat.name,
        sat.list_price,
        sat.dv_valid_from
    from {{ ref('hub_part') }} as hub
    left join {{ ref('sat_part') }} as sat on hub.part_hk = sat.part_hk
),

expected as (
    select
        product_number,
        name,
        list_price,
        starts_on
    from {{ ref('product_versions') }}
)

{{ differences('found', 'expected') }}
