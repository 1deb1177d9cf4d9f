{{ hubsat.psa(ref('customer_types'), key='type_id', valid_from='changed_on') }}
