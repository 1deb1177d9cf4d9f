"""Benchmarks hubsat through dbt, and its peers if --peers is given, and prints Markdown tables."""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmark import report
from benchmark.chart import write_chart
from benchmark.loads import BenchmarkResult, BenchmarkRunner
from benchmark.many_models import time_parse_and_compile
from benchmark.overhead import measure_overhead
from benchmark.packages import HUBSAT, PEERS, Package
from benchmark.pit import POINTER_COLUMNS, time_pit
from benchmark.spark_loads import run_spark_loads
from benchmark.wide import DATASETS, time_dataset
from benchmark.workloads import WORKLOADS, generate_orders
from tooling.engines import ENGINES, Engine

SMALL_ORDER_COUNT = 1500  # For the suites that ignore --orders.


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=SUITES, nargs="?", default="loads")
    parser.add_argument("--engine", choices=["duckdb", "postgres", "spark"], default="duckdb")
    parser.add_argument("--peers", type=Path, help="directory with checkouts of automate-dv, datavault4dbt, dbt-utils")
    parser.add_argument(
        "--orders", type=int, nargs="+", default=[1_500_000], help="order counts; those after the first run once"
    )
    parser.add_argument("--repeats", type=int, default=3, help="runs of each workload; the median is reported")
    parser.add_argument("--limit", type=float, default=300, help="timeout of a peer's run, in seconds")
    parser.add_argument("--memory", help="DuckDB's memory limit for hubsat, such as 4GB")
    parser.add_argument("--chart", type=Path, help="output file for a chart of the loads at the last order count")
    options = parser.parse_args()
    options.peers = options.peers and options.peers.resolve()
    for checkout in [name for peer in PEERS for name in peer.checkouts.values() if options.peers]:
        if not (options.peers / checkout / "dbt_project.yml").exists():
            parser.error(f"--peers {options.peers} has no checkout named {checkout}")
    if options.memory and options.engine != "duckdb":
        parser.error(f"--memory requires --engine duckdb, got {options.engine}")
    if options.engine == "spark" and (options.peers or options.suite != "loads"):
        parser.error("--engine spark supports only the suite loads, without --peers")
    return options


@contextmanager
def create_environment(engine_name: str) -> Iterator[tuple[Engine, Path]]:
    """Start the engine and create a temporary working directory."""
    with ENGINES[engine_name]() as engine, tempfile.TemporaryDirectory() as working_directory:
        yield engine, Path(working_directory)


def run_loads_suite(options: argparse.Namespace, packages: list[Package]) -> None:
    package_names = [package.display_name for package in packages]
    tuning_results: list[BenchmarkResult] = []
    for order_count in options.orders:
        with create_environment(options.engine) as (engine, working_directory):
            generate_orders(engine, order_count, working_directory)
            run_count = 1 if tuning_results else options.repeats
            runner = BenchmarkRunner(
                engine, working_directory, options.peers, run_count, options.limit, options.memory, tuning_results
            )
            results = runner.run_workloads(packages, WORKLOADS)
        tuning_results = tuning_results or results
        title = f"{order_count:,} orders on {options.engine}"
        tables = report.format_loads(results, package_names), report.format_profile(results)
        print(title, *tables, sep="\n\n", end="\n\n", flush=True)
        if options.chart:
            write_chart(results, package_names, title, options.chart)


def run_wide_suite(options: argparse.Namespace, packages: list[Package]) -> None:
    """Time hubsat only: the peers have no models for this suite."""
    with create_environment(options.engine) as (engine, working_directory):
        timings = {
            dataset.name: time_dataset(engine, working_directory / str(index), dataset, options.repeats)
            for index, dataset in enumerate(DATASETS)
        }
    print(report.format_wide(timings))


def run_models_suite(options: argparse.Namespace, packages: list[Package]) -> None:
    with create_environment(options.engine) as (engine, working_directory):
        generate_orders(engine, SMALL_ORDER_COUNT, working_directory)
        seconds = {
            package.display_name: time_parse_and_compile(
                engine, working_directory / package.name, package, options.peers, options.repeats
            )
            for package in packages
        }
    print(report.format_many_models(seconds))


def run_pit_suite(options: argparse.Namespace, packages: list[Package]) -> None:
    for order_count in options.orders:
        with create_environment(options.engine) as (engine, working_directory):
            generate_orders(engine, order_count, working_directory)
            timings = {
                package.display_name: time_pit(
                    engine, working_directory / package.name, package, options.peers, options.repeats
                )
                for package in packages
                if package.name in POINTER_COLUMNS
            }
        title = f"{order_count:,} orders on {options.engine}"
        print(title, report.format_pit(timings), sep="\n\n", end="\n\n", flush=True)


def run_overhead_suite(options: argparse.Namespace, packages: list[Package]) -> None:
    with create_environment(options.engine) as (engine, working_directory):
        generate_orders(engine, SMALL_ORDER_COUNT, working_directory)
        overheads = {
            package.display_name: measure_overhead(engine, working_directory / package.name, package, options.peers)
            for package in packages
        }
    print(report.format_overhead(overheads))


def run_spark_suite(order_count: int) -> None:
    with tempfile.TemporaryDirectory() as working_directory:
        results = list(run_spark_loads(Path(working_directory), order_count))
    print(report.format_spark_loads(results))
    if failed_workloads := [workload.name for workload, _, metrics in results if not metrics.is_scalable]:
        raise SystemExit(f"These workloads have a query plan that does not scale: {failed_workloads}")


SUITES = {
    "loads": run_loads_suite,
    "wide": run_wide_suite,
    "models": run_models_suite,
    "pit": run_pit_suite,
    "overhead": run_overhead_suite,
}


def main() -> None:
    options = parse_arguments()
    if options.engine == "spark":
        run_spark_suite(options.orders[0])
    else:
        SUITES[options.suite](options, [HUBSAT, *(PEERS if options.peers else [])])


if __name__ == "__main__":
    main()
