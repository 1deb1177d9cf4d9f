-- The history of the descriptions does not matter: every version takes the latest English one.
{{ hubsat.psa_join(ref('psa_cost_centres'), lookups=[{
    'psa': ref('psa_cost_centre_texts'), 'on': 'code', 'columns': 'description', 'where': "language = 'EN'", 'latest': true,
}]) }}
