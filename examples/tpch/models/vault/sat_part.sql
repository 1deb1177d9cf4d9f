{{ hubsat.satellite(ref('stg_part'), key='part_hk', payload=['p_name', 'p_brand', 'p_type', 'p_retailprice']) }}
