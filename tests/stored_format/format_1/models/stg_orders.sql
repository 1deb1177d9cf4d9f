{{ hubsat.stage(
    source('src', 'raw_orders'), valid_from='changed_at', order_by='lsn',
    keys={
        'order_hk': 'order_id',
        'customer_hk': {'columns': 'customer_id', 'prefix': 'region'},
        'order_customer_hk': ['order_hk', 'customer_hk'],
        'order_event_hk': ['order_id', 'changed_at', 'status'],
    },
) }}
