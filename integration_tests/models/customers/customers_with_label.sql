-- Only the customers drive: a new label shows with a customer's next change.
{{ hubsat.psa_join(
    ref('psa_customers'),
    lookups=[{'psa': ref('psa_customer_types'), 'on': {'type_id': 'type_id'}, 'columns': ['label']}],
) }}
