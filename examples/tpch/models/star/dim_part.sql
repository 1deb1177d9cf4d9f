{{ hubsat.dimension(ref('hub_part'), [ref('sat_part')], scd1='p_name') }}
