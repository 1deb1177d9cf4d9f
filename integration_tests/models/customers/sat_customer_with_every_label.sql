{{ hubsat.satellite(ref('stg_customers_with_every_label'), key='customer_hk', payload=['name', 'label']) }}
