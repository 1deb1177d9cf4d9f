hubsat_with_dbt_utils:
  target: duckdb
  outputs:
    duckdb: {type: duckdb, path: vault.duckdb}
