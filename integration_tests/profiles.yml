hubsat_integration_tests:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: vault.duckdb
      threads: 4
