{{ hubsat.hub(ref('stg_accounts'), key='account_hk', business_key='account_id') }}
