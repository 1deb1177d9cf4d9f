{{ hubsat.hub(ref('stg_offers'), key='offer_hk', business_key='offer_id') }}
