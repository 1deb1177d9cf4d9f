-- The timeline is the customer's: one offer at a time.
{{ hubsat.satellite(
    ref('stg_offers'), key='customer_offer_hk', payload='channel',
    link=ref('link_customer_offer'), driver='customer_hk', end_dates=true, zero_records=true,
) }}
