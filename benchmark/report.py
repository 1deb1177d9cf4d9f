"""Formats the benchmark's results as Markdown tables. Times are in seconds."""

from collections.abc import Sequence

from benchmark import pit
from benchmark.loads import BenchmarkResult
from benchmark.overhead import Overhead
from benchmark.spark_plans import PlanMetrics
from benchmark.timing import Timing
from benchmark.wide import FULL_SCAN_MODELS
from benchmark.workloads import UNIQUE_COLUMNS, Workload

FLAG_LABELS = {"SOURCE_FILTER": "filter", "SINGLE_BATCH": "single"}


def format_table(header: Sequence[str], rows: Sequence[Sequence[str | float]]) -> str:
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    cells = [[cell if isinstance(cell, str) else f"{cell:.2f}" for cell in line] for line in lines]
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def format_loads(results: list[BenchmarkResult], package_names: list[str]) -> str:
    """Format hubsat's time, each peer's time with its fastest settings, and the speed-up over the fastest peer."""
    peer_names = package_names[1:]
    rows: list[list[str | float]] = []
    for result in results:
        hubsat_seconds = result.timings["hubsat"].total_seconds
        peer_timings = {name: result.timings.get(name) for name in peer_names}
        row: list[str | float] = [result.workload.name, hubsat_seconds]
        for name, timing in peer_timings.items():
            settings = result.settings.get(name, {})
            labels = [label for flag, label in FLAG_LABELS.items() if settings.get(flag) == "yes"]
            description = ", ".join([settings.get("STAGE", ""), *labels])
            row.append(f"{timing.total_seconds:.2f} ({description})" if timing else "timed out")
        peer_seconds = [timing.total_seconds for timing in peer_timings.values() if timing]
        if peer_names:
            row.append(f"{min(peer_seconds) / hubsat_seconds:.1f}x" if peer_seconds else "")
        rows.append(row)
    return format_table(["Workload", *package_names, *(["Speed-up"] if peer_names else [])], rows)


def format_profile(results: list[BenchmarkResult]) -> str:
    """Format hubsat's time by model, and split into SQL and dbt, next to the baseline."""
    model_names = ["stg_orders", *UNIQUE_COLUMNS]
    rows: list[list[str | float]] = []
    for result in results:
        timing, baseline = result.timings["hubsat"], result.timings["baseline"]
        breakdown = [timing.sql_seconds, timing.total_seconds - timing.sql_seconds, baseline.total_seconds]
        rows.append([result.workload.name, *(timing.model_seconds[name] for name in model_names), *breakdown])
    return format_table(["Workload", *model_names, "SQL", "dbt and Jinja", "Baseline"], rows)


def format_wide(timings_by_dataset: dict[str, list[Timing]]) -> str:
    """Format each model's initial and incremental load of the full dataset, and their ratios to the reduced one."""
    model_names = sorted(next(iter(timings_by_dataset.values()))[0].model_seconds)
    loader_names = [name for name in model_names if name not in FULL_SCAN_MODELS]
    seconds_rows, growth_rows = [], []
    for label, summed_models in [*((name, [name]) for name in model_names), ("The vault", loader_names)]:
        seconds_row, growth_row = [label], [label]
        for timings in timings_by_dataset.values():
            reduced_initial, reduced_incremental, initial, incremental = (
                sum(timing.model_seconds[name] for name in summed_models) for timing in timings
            )
            seconds_row.append(f"{initial:.2f} / {incremental:.2f}")
            growth_row.append(f"{initial / reduced_initial:.1f}x / {incremental / reduced_incremental:.1f}x")
        seconds_rows.append(seconds_row)
        growth_rows.append(growth_row)
    tables = [("Seconds", seconds_rows), ("Growth", growth_rows)]
    return "\n\n".join(format_table([title, *timings_by_dataset], rows) for title, rows in tables)


def format_pit(timings_by_package: dict[str, list[Timing]]) -> str:
    rows: list[list[str | float]] = []
    for name, hubsat_timing, *peer_timings in zip(pit.WORKLOADS, *timings_by_package.values(), strict=True):
        row: list[str | float] = [name, hubsat_timing.total_seconds, hubsat_timing.sql_seconds]
        for timing in peer_timings:
            row += [timing.total_seconds, f"{timing.total_seconds / hubsat_timing.total_seconds:.1f}x"]
        rows.append(row)
    peer_columns = [column for name in list(timings_by_package)[1:] for column in (name, "Speed-up")]
    return format_table(["Workload", "hubsat", "SQL", *peer_columns], rows)


def format_many_models(seconds_by_package: dict[str, list[float]]) -> str:
    header = ["Package", "Parse", "Compile", "Parse and compile"]
    return format_table(header, [[name, *seconds] for name, seconds in seconds_by_package.items()])


def format_overhead(overhead_by_package: dict[str, Overhead]) -> str:
    rows = [
        [
            name,
            f"{overhead.macro_call_count:,}",
            f"{overhead.round_trip_count:,}",
            f"{overhead.macro_source_bytes / 1000:.0f} kB",
        ]
        for name, overhead in overhead_by_package.items()
    ]
    return format_table(["Package", "Macro calls", "Round trips", "Macro source"], rows)


def format_spark_loads(results: list[tuple[Workload, float, PlanMetrics]]) -> str:
    header = ["Workload", "Seconds", "Executors", "Unpartitioned windows", "Loop joins", "Largest result", "Skew"]
    rows: list[list[str | float]] = []
    for workload, seconds, metrics in results:
        counts = map(str, [len(metrics.executor_ids), metrics.unpartitioned_window_count, metrics.loop_join_count])
        rows.append([workload.name, seconds, *counts, f"{metrics.max_result_bytes / 1000:.0f} kB", metrics.skew])
    return format_table(header, rows)
