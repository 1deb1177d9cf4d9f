"""Counts the fixed cost of a 1% delta load: macro calls, round trips and macro source. Nothing is timed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

from dbt.clients.jinja import MacroGenerator

from benchmark.packages import Package
from benchmark.workloads import DELTA_WORKLOAD, fetch_expected_row_counts, load_source, validate_row_counts
from tooling.engines import Engine
from tooling.project import DbtError, Project


@dataclass(frozen=True)
class Overhead:
    macro_call_count: int  # Of the package's macros only.
    round_trip_count: int  # Including dbt's own queries, BEGIN and COMMIT.
    macro_source_bytes: int  # Each called macro counts once, as dbt compiles it once per process.


@contextmanager
def record_macro_calls(package_name: str) -> Iterator[list[Any]]:
    """Yield a list that receives the macro's node on each call of a macro in `package_name`."""
    called_macros: list[Any] = []
    call_macro = MacroGenerator.call_macro

    def record_call(generator: MacroGenerator, /, *arguments: Any, **keyword_arguments: Any) -> Any:
        macro: Any = generator.macro
        if macro.package_name == package_name:
            called_macros.append(macro)
        return call_macro(generator, *arguments, **keyword_arguments)

    with patch.object(MacroGenerator, "call_macro", record_call):
        yield called_macros


def measure_run(project: Project, package_name: str) -> Overhead:
    """Count the overhead of one in-process `dbt run`."""
    event_names: list[str] = []
    with record_macro_calls(package_name) as called_macros:
        outcome = project.invoke("run", event_callback=lambda event: event_names.append(event.info.name))
    if not outcome.success:
        raise DbtError("\n".join(project.logged_errors) or str(outcome.exception))
    source_by_macro = {macro.unique_id: macro.macro_sql for macro in called_macros}
    return Overhead(
        macro_call_count=len(called_macros),
        round_trip_count=event_names.count("SQLQuery"),
        macro_source_bytes=sum(len(source.encode()) for source in source_by_macro.values()),
    )


def measure_overhead(
    engine: Engine, project_directory: Path, package: Package, peers_directory: Path | None
) -> Overhead:
    """Run the initial load, then count the delta load. That reuses the first run's parse, so parsing is excluded."""
    engine.sql("drop schema if exists vault cascade")
    project = package.create_project(project_directory, engine, peers_directory)
    with patch.dict(os.environ, package.get_settings(DELTA_WORKLOAD)[0]):
        load_source(engine, DELTA_WORKLOAD.setup_batches)
        project.run_command("run")
        load_source(engine, DELTA_WORKLOAD.source_batches)
        overhead = measure_run(project, package.name)
    expected_counts = fetch_expected_row_counts(engine, DELTA_WORKLOAD)
    validate_row_counts(engine, expected_counts, f"{package.display_name}, {DELTA_WORKLOAD.name}")
    return overhead
