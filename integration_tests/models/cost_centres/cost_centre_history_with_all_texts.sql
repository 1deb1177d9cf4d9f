{{ hubsat.history(ref('sat_cost_centre_with_all_texts')) }}
