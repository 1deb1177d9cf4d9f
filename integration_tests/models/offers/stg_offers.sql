{{ hubsat.stage(
    ref('customer_offers'),
    valid_from='offered_on',
    keys={
        'customer_hk': 'customer_id',
        'offer_hk': 'offer_id',
        'customer_offer_hk': ['customer_hk', 'offer_hk'],
    },
) }}
