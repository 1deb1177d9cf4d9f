-- Two historized tables merged into one timeline.
{{ hubsat.psa_join(ref('psa_cost_centres'), lookups=[{
    'psa': ref('psa_cost_centre_texts'), 'on': 'code', 'columns': 'description', 'where': "language = 'EN'", 'drives': true,
}]) }}
