{{ config(materialized='incremental') }}
{{ datavault4dbt.hub(hashkey='customer_hk', business_keys='o_custkey', source_models='stg_orders') }}
