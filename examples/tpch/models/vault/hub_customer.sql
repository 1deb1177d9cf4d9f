{{ hubsat.hub(ref('stg_customer'), key='customer_hk', business_key='c_custkey') }}
