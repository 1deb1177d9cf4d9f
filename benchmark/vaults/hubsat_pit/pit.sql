{{ hubsat.pit(ref('hub_order'), [ref('sat_order'), ref('sat_price')], ref('dates')) }}
