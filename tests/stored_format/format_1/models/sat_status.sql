{{ hubsat.status_satellite(ref('stg_customers'), key='customer_hk') }}
