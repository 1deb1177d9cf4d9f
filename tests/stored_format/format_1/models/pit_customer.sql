{{ hubsat.pit(ref('hub_customer'), [ref('sat_customer')], as_of=ref('dates')) }}
