{{ hubsat.link(ref('stg_line'), key='line_hk', hubs=['order_hk', 'part_hk', 'supplier_hk'], child_key='l_linenumber') }}
