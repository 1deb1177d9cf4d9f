{{ hubsat.satellite(ref('stg_customer'), key='customer_hk', payload='c_acctbal') }}
