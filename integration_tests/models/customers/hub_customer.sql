{{ hubsat.hub([ref('stg_customers'), ref('stg_offers')], key='customer_hk', business_key='customer_id') }}
