{{ hubsat.history(ref('sat_cost_centre_with_latest_text')) }}
