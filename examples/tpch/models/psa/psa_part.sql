{{ hubsat.psa(source('tpch', 'part'), key='p_partkey', snapshot='extracted_on') }}
