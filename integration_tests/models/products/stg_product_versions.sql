{{ hubsat.stage(
    ref('product_versions'), valid_from='starts_on', valid_to='ends_on', keys={'part_hk': 'product_number'}
) }}
