-- The same query on the extract of each day. A row is a nation and day on which the two differ.
with
from_source as (
    select
        dates.dv_as_of as on_day,
        nation.n_name as nation,
        sum(lineitem.l_extendedprice * (1 - lineitem.l_discount)) as revenue
    from {{ ref('dates') }} as dates
    inner join {{ source('tpch', 'lineitem') }} as lineitem on dates.dv_as_of = lineitem.extracted_on
    inner join {{ source('tpch', 'orders') }} as orders
        on lineitem.l_orderkey = orders.o_orderkey
        and dates.dv_as_of = orders.extracted_on
    inner join {{ source('tpch', 'customer') }} as customer
        on orders.o_custkey = customer.c_custkey
        and dates.dv_as_of = customer.extracted_on
    inner join {{ source('tpch', 'nation') }} as nation
        on customer.c_nationkey = nation.n_nationkey
        and dates.dv_as_of = nation.extracted_on
    group by dates.dv_as_of, nation.n_name
)

select
    coalesce(from_source.on_day, from_star.on_day) as on_day,
    coalesce(from_source.nation, from_star.nation) as nation,
    from_source.revenue as in_source,
    from_star.revenue as in_star
from from_source
full join {{ ref('revenue_by_nation') }} as from_star
    on from_source.on_day = from_star.on_day
    and from_source.nation = from_star.nation
where from_source.revenue is distinct from from_star.revenue
