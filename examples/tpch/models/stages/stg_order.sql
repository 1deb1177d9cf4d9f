{{ hubsat.stage(ref('psa_orders'), keys={
    'order_hk': 'o_orderkey',
    'customer_hk': 'o_custkey',
    'order_customer_hk': ['order_hk', 'customer_hk'],
}) }}
