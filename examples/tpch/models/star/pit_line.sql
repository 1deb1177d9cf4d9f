{{ hubsat.pit(ref('link_line'), [ref('sat_line')], as_of=ref('dates')) }}
