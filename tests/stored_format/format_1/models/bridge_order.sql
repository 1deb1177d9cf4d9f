{{ hubsat.bridge(ref('hub_order'), as_of=ref('dates'), path=[
    {'link': ref('link_order_customer'), 'effectivity': ref('sat_effectivity'), 'to': 'customer_hk'},
]) }}
