-- The accounts again, as a Data Vault 1.0 with no hash keys.
{{ hubsat.stage(ref('account_products'), valid_from='applied_on') }}
