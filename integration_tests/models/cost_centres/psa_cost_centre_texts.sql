{{ hubsat.psa(ref('cost_centre_texts'), key=['code', 'language'], valid_from='starts_on', valid_to='ends_on') }}
