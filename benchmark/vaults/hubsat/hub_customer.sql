{{ hubsat.hub(ref('stg_orders'), key='customer_hk', business_key='o_custkey') }}
