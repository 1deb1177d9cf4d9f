{{ hubsat.bridge(ref('hub_customer'), as_of=ref('dates'), path=[
    {'link': ref('link_order_customer'), 'effectivity': ref('eff_order_customer'), 'to': 'order_hk'},
    {'link': ref('link_line'), 'effectivity': ref('sat_line'), 'to': 'part_hk'},
]) }}
