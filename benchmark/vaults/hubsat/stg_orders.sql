{{ hubsat.stage(
    source('tpch', 'source_rows'),
    load_ts='loaded_at',
    keys={
        'order_hk': 'o_orderkey',
        'customer_hk': 'o_custkey',
        'order_customer_hk': ['order_hk', 'customer_hk'],
    },
    append_only=env_var('APPEND_ONLY') == 'yes',
) }}
