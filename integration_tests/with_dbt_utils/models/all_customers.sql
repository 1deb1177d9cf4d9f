{{ dbt_utils.union_relations([ref('north_customers'), ref('south_customers')], source_column_name='dv_record_source') }}
