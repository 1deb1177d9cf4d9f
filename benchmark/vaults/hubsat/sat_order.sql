{{ hubsat.satellite(ref('stg_orders'), key='order_hk', payload=[
    'o_orderstatus', 'o_totalprice', 'o_orderdate', 'o_orderpriority', 'o_clerk', 'o_shippriority', 'o_comment',
]) }}
