-- Each pair of customer and offer has a timeline of its own.
{{ hubsat.satellite(ref('stg_offers'), key='customer_offer_hk', payload='channel', end_dates=true, zero_records=true) }}
