{{ hubsat.dimension(ref('hub_customer'), scd1='c_address', backdate=true, satellites=[
    ref('sat_customer'),
    {'satellite': ref('sat_customer_balance'), 'rename': {'balance': 'c_acctbal'}},
]) }}
