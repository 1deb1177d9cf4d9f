{{ hubsat.psa(source('tpch', 'supplier'), key='s_suppkey', snapshot='extracted_on') }}
