{{ hubsat.hub(ref('stg_customers'), key='customer_hk', business_key=['region', 'customer_id']) }}
