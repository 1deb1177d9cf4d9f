{{ hubsat.stage(ref('psa_lineitem'), keys={
    'order_hk': 'l_orderkey',
    'part_hk': 'l_partkey',
    'supplier_hk': 'l_suppkey',
    'line_hk': ['order_hk', 'l_linenumber', 'part_hk', 'supplier_hk'],
}) }}
