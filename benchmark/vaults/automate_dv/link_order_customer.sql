{{ config(materialized='incremental') }}
{{ automate_dv.link(src_pk='order_customer_hk', src_fk=['order_hk', 'customer_hk'],
    src_ldts='loaded_at', src_source='record_source', source_model='stg_orders') }}
