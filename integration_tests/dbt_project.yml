name: hubsat_integration_tests
version: "1.0.0"
config-version: 2
profile: hubsat_integration_tests

flags:
  send_anonymous_usage_stats: false

vars:
  hubsat_check_hashes: true
