{{ hubsat.satellite(ref('stg_customers_with_label'), key='customer_hk', payload=['name', 'label']) }}
