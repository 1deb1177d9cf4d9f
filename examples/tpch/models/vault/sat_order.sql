{{ hubsat.satellite(ref('stg_order'), key='order_hk', payload=['o_orderdate', 'o_orderstatus', 'o_orderpriority']) }}
