{{ hubsat.stage(
    source('src', 'raw_contacts'), valid_from='changed_at', order_by=['lsn', 'sequence_value', 'row_index'],
    keys={'customer_hk': {'columns': 'customer_id', 'prefix': 'region'}},
) }}
