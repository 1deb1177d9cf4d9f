{{ hubsat.stage(ref('psa_part'), keys={'part_hk': 'p_partkey'}) }}
