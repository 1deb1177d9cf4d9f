{{ hubsat.link(ref('stg_offers'), key='customer_offer_hk', hubs=['customer_hk', 'offer_hk']) }}
