{{ hubsat.link(ref('stg_account_hub_keys'), hubs=['account_seq', 'product_seq'], sequence='account_product_seq') }}
