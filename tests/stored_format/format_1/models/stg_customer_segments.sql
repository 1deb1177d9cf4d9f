{{ hubsat.stage(ref('customers_with_segment'), keys={'customer_hk': {'columns': 'customer_id', 'prefix': 'region'}}) }}
