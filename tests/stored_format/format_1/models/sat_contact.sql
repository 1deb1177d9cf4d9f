{{ hubsat.satellite(ref('stg_contacts'), key='customer_hk', payload='phone') }}
