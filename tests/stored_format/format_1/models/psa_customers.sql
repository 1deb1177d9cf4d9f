{{ hubsat.psa(
    source('src', 'raw_customers'), key=['region', 'customer_id'],
    valid_from='changed_at', load_ts='loaded_at', order_by='lsn', deleted='is_deleted',
) }}
