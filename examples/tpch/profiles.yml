tpch_vault:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: tpch.duckdb
      threads: 4
