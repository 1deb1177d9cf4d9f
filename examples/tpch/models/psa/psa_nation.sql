{{ hubsat.psa(source('tpch', 'nation'), key='n_nationkey', snapshot='extracted_on') }}
