{{ hubsat.link(ref('stg_orders'), key='order_customer_hk', hubs=['order_hk', 'customer_hk']) }}
