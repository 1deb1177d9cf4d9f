{{ hubsat.hub(ref('stg_account_rows'), business_key='product_id', sequence='product_seq') }}
