{{ hubsat.satellite(ref('stg_customer'), key='customer_hk', payload=['c_name', 'c_address', 'c_mktsegment', 'nation']) }}
