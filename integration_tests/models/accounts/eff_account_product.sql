{{ hubsat.effectivity_satellite(
    ref('stg_accounts'), link=ref('link_account_product'), key='account_product_hk', driver='account_hk'
) }}
