{{ hubsat.effectivity_satellite(ref('stg_orders'), link=ref('link_order_customer'), key='order_customer_hk', driver='order_hk') }}
