{{ hubsat.hub(ref('stg_supplier'), key='supplier_hk', business_key='s_suppkey') }}
