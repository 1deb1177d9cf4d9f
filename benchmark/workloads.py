"""The source data, the batches of each workload, and the expected row counts of the vault."""

import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from tooling.engines import Engine

ORDERS_AT_SCALE_ONE = 1_500_000
ORDER_COLUMNS = """
    o_orderkey bigint, o_custkey bigint, o_orderstatus varchar(1), o_totalprice decimal(15, 2), o_orderdate date,
    o_orderpriority varchar(15), o_clerk varchar(15), o_shippriority integer, o_comment varchar(79)
"""
# Each table of the vault, with the source columns that uniquely identify its rows.
UNIQUE_COLUMNS = {
    "hub_order": "o_orderkey",
    "hub_customer": "o_custkey",
    "link_order_customer": "o_orderkey, o_custkey",
    "sat_order": "o_orderkey, o_totalprice, o_orderdate, o_comment",
}


def get_batch_sql(day: int, is_full_extract: bool) -> str:
    """Return the query of the batch for `day`. On each day after day 1, the price of another 1% of orders changes."""
    unchanged_columns = "o_orderdate, o_orderpriority, o_clerk, o_shippriority, o_comment"
    return f"""
        select o_orderkey, o_custkey, o_orderstatus,
            cast(o_totalprice + case when number % 100 < {day - 1} then 1 else 0 end as decimal(15, 2)) as o_totalprice,
            {unchanged_columns}, timestamp '2024-01-{day:02} 06:00:00' as loaded_at
        from raw.orders
        where {"true" if is_full_extract else f"number % 100 = {day - 2}"}
    """


@dataclass(frozen=True)
class Workload:
    name: str
    setup_batches: list[str]  # Loaded first, and not timed.
    timed_batches: list[str]
    append_only: bool = False

    @property
    def source_batches(self) -> list[str]:
        """The batches in the source table during the timed run."""
        return (self.setup_batches if self.append_only else []) + self.timed_batches


INITIAL_BATCH, DELTA_BATCH = get_batch_sql(1, is_full_extract=True), get_batch_sql(2, is_full_extract=False)
DELTA_WORKLOAD = Workload("A 1% delta", [INITIAL_BATCH], [DELTA_BATCH])
WORKLOADS = [
    Workload("First load", [], [INITIAL_BATCH]),
    Workload("Three full copies in one run", [], [get_batch_sql(day, is_full_extract=True) for day in (1, 2, 3)]),
    Workload("The next full copy, 1% changed", [INITIAL_BATCH], [get_batch_sql(2, is_full_extract=True)]),
    DELTA_WORKLOAD,
    Workload("A 1% delta in a source that keeps everything", [INITIAL_BATCH], [DELTA_BATCH], append_only=True),
]


def generate_orders(engine: Engine, order_count: int, output_directory: Path) -> None:
    generator = Path(sys.executable).with_name("tpchgen-cli")
    scale_factor = str(order_count / ORDERS_AT_SCALE_ONE)
    subprocess.run(
        [generator, "csv", "-s", scale_factor, "--tables", "orders", "--output-dir", output_directory], check=True
    )
    engine.sql("create schema raw")
    csv_file = output_directory / "orders.csv"
    using_clause = f"using csv options (header true, path '{csv_file}')" if engine.name == "spark" else ""
    engine.sql(f"create table raw.generated ({ORDER_COLUMNS}) {using_clause}")
    if engine.name == "duckdb":
        engine.sql(f"copy raw.generated from '{csv_file}' (header)")
    elif engine.name == "postgres":
        with closing(engine.connect()) as connection, csv_file.open() as rows:
            connection.cursor().copy_expert("copy raw.generated from stdin (format csv, header)", rows)
            connection.commit()
    engine.sql(
        "create table raw.orders as select *, row_number() over (order by o_orderkey) as number from raw.generated"
    )
    engine.sql("drop table raw.generated")
    csv_file.unlink()


def load_source(engine: Engine, batches: list[str]) -> None:
    engine.sql("drop table if exists raw.source_rows" + ("" if engine.name == "spark" else " cascade"))
    engine.sql("create table raw.source_rows as " + " union all ".join(batches))
    if engine.name != "spark":
        engine.sql("analyze raw.source_rows")


def fetch_expected_row_counts(engine: Engine, workload: Workload) -> dict[str, int]:
    """Count rows in the source. A price never reverts, so each distinct price of an order is one version."""
    union_sql = " union all ".join(workload.setup_batches + workload.timed_batches)
    return {
        table: engine.sql(f"select count(*) from (select distinct {columns} from ({union_sql}) as a) as b")[0][0]
        for table, columns in UNIQUE_COLUMNS.items()
    }


def validate_row_counts(engine: Engine, expected_counts: dict[str, int], run_name: str) -> None:
    actual_counts = {table: engine.sql(f"select count(*) from vault.{table}")[0][0] for table in expected_counts}
    if actual_counts != expected_counts:
        raise SystemExit(f"{run_name}: expected row counts {expected_counts}, actual {actual_counts}")
