{{ hubsat.stage(ref('customers_with_nation'), keys={'customer_hk': 'c_custkey'}) }}
