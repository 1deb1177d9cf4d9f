with found as (
    select
        holders.account_id,
        products.product_id
    from {{ ref('account_product_now') }} as held
    left join {{ ref('hub_account') }} as holders on held.account_hk = holders.account_hk
    left join {{ ref('hub_product') }} as products on held.product_hk = products.product_hk
),

expected as (
    select
        account_id,
        product_id
    from {{ ref('account_products') }}
    where applied_on = date '2024-01-03'
)

{{ differences('found', 'expected') }}
