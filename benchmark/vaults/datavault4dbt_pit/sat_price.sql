{{ config(materialized='incremental') }}
{{ datavault4dbt.sat_v0(parent_hashkey='order_hk', src_hashdiff='hashdiff', src_payload=['o_totalprice'], source_model='stg_orders') }}
