{{ hubsat.hub(ref('stg_accounts'), key='product_hk', business_key='product_id') }}
