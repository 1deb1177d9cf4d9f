{{ hubsat.satellite(ref('stg_orders'), key='order_hk', payload='o_totalprice') }}
