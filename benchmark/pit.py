"""Times a PIT over a hub and two satellites, and validates that it points to the rows in effect on each date."""

import shutil
from pathlib import Path

from benchmark.database_copies import restore_database, save_database
from benchmark.packages import VAULTS_DIRECTORY, Package
from benchmark.timing import Timing, get_median_timing, time_dbt
from benchmark.workloads import get_batch_sql, load_source
from tooling.engines import Engine

SETTINGS = {"STAGE": "table", "SINGLE_BATCH": "no", "APPEND_ONLY": "no"}
POINTER_COLUMNS = {"hubsat": "{}_valid_from", "datavault4dbt": "ldts_{}"}
# The days that each workload adds to the vault and to the dates: a full extract, and then a 1% delta each.
WORKLOADS = {"30 dates": range(1, 31), "One more date": range(31, 32)}


def validate_pointers(engine: Engine, package: Package, day_count: int) -> None:
    """Validate that an order points to day 1 until its price changes, and to the day of the change from then on."""
    change_day = "number % 100 + 2"
    expected = engine.sql(f"""
        select count(*), sum(case when {change_day} <= day then {change_day} else 1 end)
        from raw.orders cross join generate_series(1, {day_count}) as days (day)
    """)
    for satellite in ("sat_order", "sat_price"):
        pointer_column = POINTER_COLUMNS[package.name].format(satellite)
        actual = engine.sql(f"select count(*), sum(extract(day from {pointer_column})) from vault.pit")
        if actual != expected:
            raise SystemExit(
                f"{package.display_name}, {satellite}: expected (row count, sum of days) {expected}, actual {actual}"
            )


def time_pit(
    engine: Engine, project_directory: Path, package: Package, peers_directory: Path | None, run_count: int
) -> list[Timing]:
    engine.sql("drop schema if exists vault cascade")
    project = package.create_project(project_directory, engine, peers_directory)
    shutil.copytree(VAULTS_DIRECTORY / f"{package.name}_pit", project_directory / "models", dirs_exist_ok=True)
    timings = []
    for days in WORKLOADS.values():
        load_source(engine, [get_batch_sql(day, is_full_extract=day == 1) for day in days])
        dates_sql = " union all ".join(f"select timestamp '2024-01-{day:02} 12:00:00'" for day in range(1, days.stop))
        project.write_file(
            "models/dates.sql", f"{{{{ config(materialized='table') }}}} select * from ({dates_sql}) as d (dv_as_of)"
        )
        time_dbt(project, "run", "--select", "+pit", "--exclude", "pit", settings=SETTINGS)
        save_database(engine, "ready")
        run_timings = []
        for _ in range(run_count):
            restore_database(engine, "ready")
            run_timings.append(time_dbt(project, "run", "--select", "pit", settings=SETTINGS))
            validate_pointers(engine, package, days[-1])
        timings.append(get_median_timing(run_timings))
    return timings
