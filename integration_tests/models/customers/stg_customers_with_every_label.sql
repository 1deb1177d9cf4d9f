{{ hubsat.stage(ref('customers_with_every_label'), keys={'customer_hk': 'customer_id'}) }}
