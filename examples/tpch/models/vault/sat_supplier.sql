{{ hubsat.satellite(ref('stg_supplier'), key='supplier_hk', payload=['s_name', 's_phone', 's_acctbal']) }}
