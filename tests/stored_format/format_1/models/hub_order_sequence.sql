{{ hubsat.hub(ref('stg_orders'), business_key='order_id', sequence='order_seq') }}
