{{ config(materialized='incremental') }}
{{ automate_dv.hub(src_pk='order_hk', src_nk='o_orderkey',
    src_ldts='loaded_at', src_source='record_source', source_model='stg_orders') }}
