{{ hubsat.transactional_link(ref('stg_orders'), key='order_event_hk', hubs=['order_hk', 'customer_hk'], payload='status') }}
