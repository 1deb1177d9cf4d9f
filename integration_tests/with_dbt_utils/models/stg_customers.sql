{{ hubsat.stage(ref('all_customers'), valid_from='changed_on', keys={'customer_hk': 'customer_id'}) }}
