{{ hubsat.satellite(ref('stg_line'), key='line_hk', payload=['l_quantity', 'l_extendedprice', 'l_discount']) }}
