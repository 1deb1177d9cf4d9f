{{ hubsat.satellite(ref('stg_customer_segments'), key='customer_hk', payload='label') }}
