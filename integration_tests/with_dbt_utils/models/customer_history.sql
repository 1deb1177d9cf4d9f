{{ hubsat.history(ref('sat_customer')) }}
