-- With --vars '{day: 2024-01-02}' the stage holds that day's delivery. Without, it holds all three days.
{{ hubsat.stage(
    ref('account_products'),
    valid_from='applied_on',
    keys={
        'account_hk': 'account_id',
        'product_hk': 'product_id',
        'account_product_hk': ['account_hk', 'product_hk'],
    },
    where="applied_on = date '" ~ var('day') ~ "'" if var('day', none) else none,
) }}
