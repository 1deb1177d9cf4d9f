"""Loads the three days of the accounts example, and prints the inserted rows by business key."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from tooling.engines import Engine, start_duckdb
from tooling.project import Project

DAYS = ["2024-01-01", "2024-01-02", "2024-01-03"]
TABLES = ["hub_account", "hub_product", "link_account_product", "eff_account_product"]
HUB_JOINS = "join vault.hub_account using (account_hk) join vault.hub_product using (product_hk)"
BUSINESS_KEYS = "account_id, coalesce(product_id, '(none)')"


def print_query_result(engine: Engine, column_names: Sequence[str], query: str) -> None:
    for row in [column_names, *engine.sql(query)]:
        print("  " + "".join(f"{value!s:<12}" for value in row).rstrip())
    print()


def fetch_inserted_row_count(engine: Engine, table: str, load_number: int) -> int:
    return int(engine.sql(f"select rows_inserted from vault.{table}__loads where load_number = {load_number}")[0][0])


def main() -> None:
    with start_duckdb() as engine, tempfile.TemporaryDirectory() as project_directory:
        project = Project(Path(project_directory), engine, "vault")
        project.copy_example()
        project.run_command("seed", "--select", "account_products")
        for load_number, day in enumerate(DAYS, start=1):
            project.run_command("run", "--select", "stg_accounts+", variables={"day": day})
            inserts = [f"{fetch_inserted_row_count(engine, table, load_number)} into {table}" for table in TABLES]
            print(f"Day {load_number} inserted {', '.join(inserts)}")
            print_query_result(
                engine,
                ["account", "product", "row", "start", "end"],
                f"""
                select {BUSINESS_KEYS}, case when dv_deleted then 'close' else 'open' end,
                    dv_start_ts::date, dv_end_ts::date
                from vault.eff_account_product as eff
                join vault.link_account_product using (account_product_hk) {HUB_JOINS}
                join vault.eff_account_product__loads on eff.dv_load_id = load_id
                where load_number = {load_number}
                order by 1, 3, 2
            """,
            )

        print("Current relationships")
        print_query_result(
            engine,
            ["account", "product", "since"],
            f"""
            select {BUSINESS_KEYS}, periods.dv_valid_from::date
            from vault.account_product_now as periods {HUB_JOINS} order by 1, 2
        """,
        )
        print("Full history")
        print_query_result(
            engine,
            ["account", "product", "from", "to"],
            f"""
            select {BUSINESS_KEYS}, periods.dv_valid_from::date, dv_valid_to::date
            from vault.account_product_history as periods {HUB_JOINS} order by 1, 3, 2
        """,
        )


if __name__ == "__main__":
    main()
