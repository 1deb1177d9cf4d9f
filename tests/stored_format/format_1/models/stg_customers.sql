{{ hubsat.stage(
    source('src', 'raw_customers'), valid_from='changed_at', load_ts='loaded_at', order_by='lsn', deleted='is_deleted',
    keys={'customer_hk': {'columns': 'customer_id', 'prefix': 'region'}},
) }}
