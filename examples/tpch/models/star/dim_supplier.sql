{{ hubsat.dimension(ref('hub_supplier'), [ref('sat_supplier')]) }}
