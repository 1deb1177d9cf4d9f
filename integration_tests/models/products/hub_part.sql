{{ hubsat.hub(ref('stg_product_versions'), key='part_hk', business_key='product_number') }}
