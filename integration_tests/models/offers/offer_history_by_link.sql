{{ hubsat.history(ref('lsat_offer_by_link')) }}
