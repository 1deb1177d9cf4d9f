-- Once with hash keys and once with sequence keys.
with found as (
    {% for key, eff, link, suffix in [
        ('hk', 'eff_account_product', 'link_account_product', ''), ('seq', 'eff_numbered', 'link_numbered', '_numbered')
    ] %}
    {{ 'union all' if not loop.first }}
    select
        holders.account_id,
        products.product_id,
        eff.dv_valid_from,
        eff.dv_start_ts,
        eff.dv_end_ts
    from {{ ref(eff) }} as eff
    left join {{ ref(link) }} as links on eff.account_product_{{ key }} = links.account_product_{{ key }}
    left join {{ ref('hub_account' ~ suffix) }} as holders on links.account_{{ key }} = holders.account_{{ key }}
    left join {{ ref('hub_product' ~ suffix) }} as products on links.product_{{ key }} = products.product_{{ key }}
    {% endfor %}
),

expected as (
    select * from {{ ref('account_products_effectivity') }}
    union all
    select * from {{ ref('account_products_effectivity') }}
)

{{ differences('found', 'expected') }}
