{{ config(materialized='incremental') }}
{{ datavault4dbt.hub(hashkey='order_hk', business_keys='o_orderkey', source_models='stg_orders') }}
