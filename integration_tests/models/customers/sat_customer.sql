-- With no join: the customer keeps the code, and the label has a reference satellite.
{{ hubsat.satellite(ref('stg_customers'), key='customer_hk', payload=['name', 'type_id']) }}
