-- Each line item that was on the books on each day, with the versions of its dimensions that held then.
select
    paths.dv_as_of as on_day,
    dim_customer.dv_version_key as customer_key,
    dim_order.dv_version_key as order_key,
    dim_part.dv_version_key as part_key,
    dim_supplier.dv_version_key as supplier_key,
    link_line.l_linenumber as line_number,
    sat_line.l_quantity as quantity,
    sat_line.l_extendedprice * (1 - sat_line.l_discount) as revenue
from {{ ref('bridge_customer_line') }} as paths
inner join {{ ref('link_line') }} as link_line on paths.line_hk = link_line.line_hk
inner join {{ ref('pit_line') }} as pit_line
    on paths.line_hk = pit_line.line_hk
    and paths.dv_as_of = pit_line.dv_as_of
inner join {{ ref('sat_line') }} as sat_line
    on pit_line.sat_line_key = sat_line.line_hk
    and pit_line.sat_line_valid_from = sat_line.dv_valid_from
    and pit_line.sat_line_revision = sat_line.dv_revision
{%- for name, keys in {'customer': 'paths', 'order': 'paths', 'part': 'paths', 'supplier': 'link_line'}.items() %}
inner join {{ ref('dim_' ~ name) }} as dim_{{ name }}
    on {{ keys }}.{{ name }}_hk = dim_{{ name }}.{{ name }}_hk
    and paths.dv_as_of >= dim_{{ name }}.dv_valid_from
    and paths.dv_as_of < dim_{{ name }}.dv_valid_to
{%- endfor %}
