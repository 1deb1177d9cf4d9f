{{ hubsat.psa(source('tpch', 'lineitem'), key=['l_orderkey', 'l_linenumber'], snapshot='extracted_on') }}
