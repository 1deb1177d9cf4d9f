{{ hubsat.satellite(ref('stg_products'), key='product_code', payload='price') }}
