models:
  - name: hubsat_hash_vectors
    description: Business keys and the hash keys that they must give. Built only when the var hubsat_check_hashes is true.
  - name: hubsat_hash_check
    description: Hashes the known vectors in this warehouse. Built only when the var hubsat_check_hashes is true.
    columns:
      - name: verdict
        data_tests:
          - accepted_values:
              name: hubsat_hashes_match_the_vectors
              arguments:
                values: [same]
              config:
                enabled: "{{ var('hubsat_check_hashes', false) | as_bool }}"
