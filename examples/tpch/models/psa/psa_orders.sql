{{ hubsat.psa(source('tpch', 'orders'), key='o_orderkey', snapshot='extracted_on') }}
