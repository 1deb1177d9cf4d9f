"""Loads the benchmark's vault on Spark with two executors, and collects plan and task metrics."""

import os
from collections.abc import Iterator
from pathlib import Path

from benchmark.packages import HUBSAT
from benchmark.spark_plans import PARTITION_COUNT, PlanMetrics, parse_event_log
from benchmark.workloads import (
    WORKLOADS,
    Workload,
    fetch_expected_row_counts,
    generate_orders,
    load_source,
    validate_row_counts,
)
from tooling.engines import Engine, start_spark

# Only the batch list is small enough to broadcast, and partitions are not coalesced or split, so key skew is visible.
CLUSTER_SETTINGS = {
    "spark.master": "local-cluster[2,1,2048]",
    "spark.executor.memory": "2g",
    "spark.sql.shuffle.partitions": str(PARTITION_COUNT),
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.autoBroadcastJoinThreshold": "20kB",
    "spark.sql.sources.default": "parquet",
    "spark.eventLog.enabled": "true",
    "spark.eventLog.compress": "false",
    "spark.eventLog.rolling.enabled": "false",
}


def set_null_keys(engine: Engine) -> None:
    """Set o_custkey to null in a third of the orders, and o_orderkey in two of every seven."""
    engine.sql("alter table raw.orders rename to raw.original_orders")
    engine.sql("""
        create table raw.orders as
        select if(number % 7 < 2, null, o_orderkey) as o_orderkey, if(number % 3 = 0, null, o_custkey) as o_custkey,
            o_orderstatus, o_totalprice, o_orderdate, o_orderpriority, o_clerk, o_shippriority, o_comment, number
        from raw.original_orders
    """)


def run_spark_loads(working_directory: Path, order_count: int) -> Iterator[tuple[Workload, float, PlanMetrics]]:
    """Yield each workload with its model seconds and metrics. All share a session, so the first includes warm-up."""
    (working_directory / "events").mkdir()
    with start_spark({**CLUSTER_SETTINGS, "spark.eventLog.dir": str(working_directory / "events")}) as engine:
        generate_orders(engine, order_count, working_directory)
        set_null_keys(engine)
        project = HUBSAT.create_project(working_directory / "project", engine, None)
        (event_log,) = (working_directory / "events").glob("app*")
        for workload in WORKLOADS:
            os.environ.update(HUBSAT.get_settings(workload)[0])
            engine.sql("drop schema if exists vault cascade")
            if workload.setup_batches:
                load_source(engine, workload.setup_batches)
                project.run_command("run")
            load_source(engine, workload.source_batches)
            expected_counts = fetch_expected_row_counts(engine, workload)
            line_offset = len(event_log.read_text().splitlines())
            seconds = sum(result.execution_time for result in project.run_command("run"))
            metrics = parse_event_log(event_log.read_text().split("\n")[line_offset:-1])
            validate_row_counts(engine, expected_counts, workload.name)
            yield workload, seconds, metrics
