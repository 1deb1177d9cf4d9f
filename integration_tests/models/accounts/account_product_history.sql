{{ hubsat.history(ref('eff_account_product'), link=ref('link_account_product')) }}
