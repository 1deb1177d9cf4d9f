{{ hubsat.satellite(ref('psa_customer_types'), key='type_id', payload='label', virtual=true) }}
