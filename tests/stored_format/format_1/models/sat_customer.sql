{{ hubsat.satellite(ref('stg_customers'), key='customer_hk', payload='name', end_dates=true) }}
