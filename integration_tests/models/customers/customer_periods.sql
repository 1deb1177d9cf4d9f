-- The two satellites joined in time: one row wherever their periods overlap.
select
    customers.customer_hk,
    customers.name,
    customer_types.label,
    greatest(customers.dv_valid_from, customer_types.dv_valid_from) as dv_valid_from,
    least(customers.dv_valid_to, customer_types.dv_valid_to) as dv_valid_to
from {{ ref('customer_history') }} as customers
inner join {{ ref('customer_type_history') }} as customer_types
    on
    customers.type_id = customer_types.type_id
    and customers.dv_valid_from < customer_types.dv_valid_to
    and customers.dv_valid_to > customer_types.dv_valid_from
