{{ hubsat.history(ref('ref_sat_customer_type')) }}
