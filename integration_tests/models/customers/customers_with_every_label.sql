-- The types drive too: a new label shows at once, for every customer of the type.
{{ hubsat.psa_join(
    ref('psa_customers'),
    lookups=[{'psa': ref('psa_customer_types'), 'on': {'type_id': 'type_id'}, 'columns': ['label']}],
    bidirectional=true,
) }}
