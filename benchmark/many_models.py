"""Times dbt's parse and compile of a project with many copies of the benchmark's vault."""

from pathlib import Path
from statistics import median

from benchmark.packages import Package
from benchmark.timing import time_dbt
from benchmark.workloads import WORKLOADS, load_source
from tooling.engines import Engine

MODEL_COUNT = 500


def time_parse_and_compile(
    engine: Engine, project_directory: Path, package: Package, peers_directory: Path | None, run_count: int
) -> list[float]:
    """Return the process seconds, on a loaded vault, of a full parse, a compile with partial parsing, and both."""
    project = package.create_project(project_directory, engine, peers_directory)
    model_files = list((project_directory / "models").glob("*.sql"))
    for file in model_files:
        for index in range(MODEL_COUNT // len(model_files)):
            sql = file.read_text().replace("stg_orders", f"stg_orders_{index}")
            project.write_file(f"models/{file.stem}_{index}.sql", sql)
        file.unlink()
    engine.sql("drop schema if exists vault cascade")
    load_source(engine, [f"{WORKLOADS[0].timed_batches[0]} limit 100"])
    settings = package.get_settings(WORKLOADS[0])[0]
    time_dbt(project, "run", settings=settings)
    commands = [("parse", "--no-partial-parse"), ("compile",), *[("compile", "--no-partial-parse")] * run_count]
    parse_seconds, compile_seconds, *combined_seconds = (
        time_dbt(project, *command, settings=settings).process_seconds for command in commands
    )
    return [parse_seconds, compile_seconds, median(combined_seconds)]
