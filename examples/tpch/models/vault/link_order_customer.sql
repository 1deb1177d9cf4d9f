{{ hubsat.link(ref('stg_order'), key='order_customer_hk', hubs=['order_hk', 'customer_hk']) }}
