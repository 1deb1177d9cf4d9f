"""Benchmarks the loading of TPC-H orders through dbt. Run it with `make bench`."""
