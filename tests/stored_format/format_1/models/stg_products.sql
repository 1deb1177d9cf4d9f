{{ hubsat.stage(source('src', 'raw_products'), snapshot='extracted_at') }}
