{{ hubsat.key_lookup(ref('stg_account_hub_keys'), [ref('link_numbered')]) }}
