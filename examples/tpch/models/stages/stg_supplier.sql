{{ hubsat.stage(ref('psa_supplier'), keys={'supplier_hk': 's_suppkey'}) }}
