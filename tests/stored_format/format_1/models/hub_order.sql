{{ hubsat.hub(ref('stg_orders'), key='order_hk', business_key='order_id') }}
