{{ hubsat.satellite(key='customer_hk', source=[
    {'source': ref('stg_customers'), 'payload': 'name'},
    {'source': ref('stg_contacts'), 'payload': 'phone'},
]) }}
