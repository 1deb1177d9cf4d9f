{{ config(materialized='incremental') }}
{{ datavault4dbt.pit(tracked_entity='hub_order', hashkey='order_hk', sat_names=['sat_order', 'sat_price'],
    snapshot_relation='dates', dimension_key='pit_key', sdts='dv_as_of') }}
