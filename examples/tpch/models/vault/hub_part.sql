{{ hubsat.hub(ref('stg_part'), key='part_hk', business_key='p_partkey') }}
