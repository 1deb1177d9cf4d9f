{{ hubsat.hub(ref('stg_order'), key='order_hk', business_key='o_orderkey') }}
