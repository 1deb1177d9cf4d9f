select
    fct_order_book.on_day,
    dim_customer.nation,
    sum(fct_order_book.revenue) as revenue
from {{ ref('fct_order_book') }} as fct_order_book
inner join {{ ref('dim_customer') }} as dim_customer on fct_order_book.customer_key = dim_customer.dv_version_key
group by fct_order_book.on_day, dim_customer.nation
