{{ hubsat.key_lookup(ref('stg_account_rows'), [ref('hub_account_numbered'), ref('hub_product_numbered')]) }}
