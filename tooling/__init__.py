"""Code shared by the tests, the demo and the benchmark: database engines, and dbt projects that use hubsat."""
