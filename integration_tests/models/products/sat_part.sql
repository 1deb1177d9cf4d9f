{{ hubsat.satellite(ref('stg_product_versions'), key='part_hk', payload=['name', 'list_price']) }}
