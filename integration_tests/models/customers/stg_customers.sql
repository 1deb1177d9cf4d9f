{{ hubsat.stage(ref('psa_customers'), keys={'customer_hk': 'customer_id'}) }}
