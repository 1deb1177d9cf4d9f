name: tpch_vault
version: "1.0.0"
config-version: 2
profile: tpch_vault

flags:
  send_anonymous_usage_stats: false

vars:
  hubsat_ghost_records: true

models:
  tpch_vault:
    star:
      +materialized: table
