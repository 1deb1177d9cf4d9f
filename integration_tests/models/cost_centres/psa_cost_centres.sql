{{ hubsat.psa(ref('cost_centres'), key='code', valid_from='starts_on', valid_to='ends_on') }}
