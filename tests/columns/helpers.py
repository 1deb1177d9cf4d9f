"""Set-up that the column tests share."""

from tests.harness.every_loader import TABLE_NAMES

EPHEMERAL = "{{ config(materialized='ephemeral') }}"


def replace_source(vault, columns, *rows):
    """Creates `raw` again with `columns` and `rows`."""
    vault.execute_sql("drop table vault.raw cascade")
    vault.execute_sql(f"create table vault.raw ({columns})")
    vault.insert_rows(*rows)


def choose_tables(is_exhaustive, *default_tables):
    """Returns the tables of write_every_loader() to test: all of them in an exhaustive run."""
    return TABLE_NAMES if is_exhaustive else list(default_tables)


def run_with_ancestors(vault, models, *arguments):
    vault.run("--select", *(f"+{name}" for name in models), *arguments)


def count_table_rows(vault, tables):
    return {name: vault.count_rows(name) for name in tables}
