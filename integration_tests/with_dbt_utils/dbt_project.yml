name: hubsat_with_dbt_utils
profile: hubsat_with_dbt_utils

flags:
  send_anonymous_usage_stats: false
