{{ config(materialized='incremental', meta={'apply_source_filter': env_var('SOURCE_FILTER') == 'yes'}) }}
{{ automate_dv.sat(src_pk='order_hk', src_hashdiff='hashdiff', src_payload=[
    'o_orderstatus', 'o_totalprice', 'o_orderdate', 'o_orderpriority', 'o_clerk', 'o_shippriority', 'o_comment',
], src_ldts='loaded_at', src_source='record_source', source_model='stg_orders') }}
