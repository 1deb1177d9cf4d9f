{{ hubsat.psa_join(ref('psa_customer'), lookups=[
    {'psa': ref('psa_nation'), 'on': {'c_nationkey': 'n_nationkey'}, 'columns': {'nation': 'n_name'}, 'drives': true},
]) }}
