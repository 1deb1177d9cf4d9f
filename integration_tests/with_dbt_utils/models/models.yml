models:
  - name: sat_customer
    data_tests:
      - dbt_utils.unique_combination_of_columns:
          arguments:
            combination_of_columns: [customer_hk, dv_valid_from, dv_revision]
      - dbt_utils.expression_is_true:
          arguments:
            expression: (dv_record_source like '%south%') = (city is not null)
      - dbt_utils.relationships_where:
          arguments: {column_name: customer_hk, to: ref('hub_customer'), field: customer_hk}
  - name: customer_history
    data_tests:
      - dbt_utils.mutually_exclusive_ranges:
          arguments: {lower_bound_column: dv_valid_from, upper_bound_column: dv_valid_to, partition_by: customer_hk, gaps: not_allowed}
      - dbt_utils.equality:
          arguments:
            compare_model: ref('expected_history')
            compare_columns: [name, city, dv_valid_from]
