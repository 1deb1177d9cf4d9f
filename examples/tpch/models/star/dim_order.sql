{{ hubsat.dimension(ref('hub_order'), [ref('sat_order')]) }}
