{{ hubsat.psa(ref('customers'), key='customer_id', valid_from='changed_on') }}
