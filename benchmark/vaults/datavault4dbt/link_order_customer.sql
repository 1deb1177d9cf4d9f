{{ config(materialized='incremental') }}
{{ datavault4dbt.link(link_hashkey='order_customer_hk', foreign_hashkeys=['order_hk', 'customer_hk'],
    source_models='stg_orders') }}
