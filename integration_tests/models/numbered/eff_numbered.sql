{{ hubsat.effectivity_satellite(
    ref('stg_account_link_keys'), link=ref('link_numbered'), key='account_product_seq', driver='account_seq'
) }}
