{{ hubsat.history(ref('lsat_offer_by_customer'), link=ref('link_customer_offer')) }}
