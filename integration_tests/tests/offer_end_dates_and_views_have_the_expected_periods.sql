{%- set models = {
    'lsat_offer_by_customer': 'driver',
    'offer_history_by_customer': 'driver',
    'lsat_offer_by_link': 'link',
    'offer_history_by_link': 'link',
} -%}

with found as (
    {%- for name in models %}
    select
        '{{ name }}' as model_name,
        customer.customer_id,
        offer.offer_id,
        sat.channel,
        sat.dv_valid_from,
        sat.dv_valid_to,
        sat.dv_is_current
    from {{ ref(name) }} as sat
    left join {{ ref('link_customer_offer') }} as links on sat.customer_offer_hk = links.customer_offer_hk
    left join {{ ref('hub_customer') }} as customer on links.customer_hk = customer.customer_hk
    left join {{ ref('hub_offer') }} as offer on links.offer_hk = offer.offer_hk
    {%- if not loop.last %}
    union all
    {%- endif %}
    {%- endfor %}
),

expected as (
    {%- for name, timeline in models.items() %}
    select
        '{{ name }}' as model_name,
        customer_id,
        offer_id,
        channel,
        dv_valid_from,
        dv_valid_to,
        dv_is_current
    from {{ ref('customer_offers_periods') }}
    where timeline = '{{ timeline }}'
    {%- if not loop.last %}
    union all
    {%- endif %}
    {%- endfor %}
)

{{ differences('found', 'expected') }}
