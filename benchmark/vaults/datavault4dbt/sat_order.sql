{{ config(materialized='incremental') }}
{{ datavault4dbt.sat_v0(parent_hashkey='order_hk', src_hashdiff='hashdiff', src_payload=[
    'o_orderstatus', 'o_totalprice', 'o_orderdate', 'o_orderpriority', 'o_clerk', 'o_shippriority', 'o_comment',
], source_model='stg_orders', source_is_single_batch=env_var('SINGLE_BATCH') == 'yes') }}
