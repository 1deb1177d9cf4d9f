{{ hubsat.record_tracking_satellite(ref('stg_products'), key='product_code') }}
