{{ hubsat.hub(ref('psa_customer_types'), key='type_id', virtual=true) }}
