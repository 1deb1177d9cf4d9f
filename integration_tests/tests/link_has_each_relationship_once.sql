with found as (
    select
        holders.account_id,
        products.product_id
    from {{ ref('link_account_product') }} as links
    inner join {{ ref('hub_account') }} as holders on links.account_hk = holders.account_hk
    inner join {{ ref('hub_product') }} as products on links.product_hk = products.product_hk
),

expected as (
    select distinct
        account_id,
        product_id
    from {{ ref('account_products') }}
)

{{ differences('found', 'expected') }}
