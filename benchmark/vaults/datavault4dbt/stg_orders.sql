{{ config(materialized=env_var('STAGE')) }}
{{ datavault4dbt.stage(
    source_model={'tpch': 'source_rows'},
    ldts='loaded_at',
    rsrc='!tpch',
    hashed_columns={
        'order_hk': ['o_orderkey'],
        'customer_hk': ['o_custkey'],
        'order_customer_hk': ['o_orderkey', 'o_custkey'],
        'hashdiff': {'is_hashdiff': true, 'columns': [
            'o_orderstatus', 'o_totalprice', 'o_orderdate', 'o_orderpriority', 'o_clerk', 'o_shippriority', 'o_comment',
        ]},
    },
    enable_ghost_records=false,
) }}
