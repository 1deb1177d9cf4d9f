{{ hubsat.hub(ref('stg_account_rows'), business_key='account_id', sequence='account_seq') }}
