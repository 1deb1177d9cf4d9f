{{ hubsat.psa(source('tpch', 'customer'), key='c_custkey', snapshot='extracted_on') }}
