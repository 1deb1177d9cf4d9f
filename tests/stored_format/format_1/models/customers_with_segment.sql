{{ hubsat.psa_join(
    ref('psa_customers'), lookups=[{'psa': ref('psa_segments'), 'on': 'segment_id', 'columns': 'label', 'drives': true}],
) }}
