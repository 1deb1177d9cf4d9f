{{ hubsat.link(ref('stg_accounts'), key='account_product_hk', hubs=['account_hk', 'product_hk']) }}
