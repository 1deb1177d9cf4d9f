{{ hubsat.stage(ref('customers_with_label'), keys={'customer_hk': 'customer_id'}) }}
