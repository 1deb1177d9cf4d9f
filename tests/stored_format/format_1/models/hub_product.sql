{{ hubsat.hub(ref('stg_products'), key='product_code') }}
