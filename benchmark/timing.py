"""Times one dbt command in a subprocess, as a pipeline runs it."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tooling.project import Project


@dataclass(frozen=True)
class Timing:
    model_seconds: dict[str, float]  # dbt's execution_time, by model.
    sql_seconds: float  # The part of total_seconds spent waiting for the engine.
    process_seconds: float  # Wall-clock time, including dbt's startup and parsing.

    @property
    def total_seconds(self) -> float:
        return sum(self.model_seconds.values())


def time_dbt(
    project: Project, *arguments: str, settings: Mapping[str, str] | None = None, timeout: float | None = None
) -> Timing:
    """Run dbt with `settings` as environment variables. Raise TimeoutExpired after `timeout` seconds."""
    results_file = project.project_directory / "target" / "run_results.json"
    log_file = project.project_directory / "logs" / "dbt.log"
    for file in (results_file, log_file):
        file.unlink(missing_ok=True)
    command = [
        str(Path(sys.executable).with_name("dbt")),
        *arguments,
        "--log-level",
        "error",
        "--log-level-file",
        "debug",
    ]
    environment = {**os.environ, "DO_NOT_TRACK": "1", "DBT_LOG_FILE_MAX_BYTES": "0", **(settings or {})}
    start_time = time.perf_counter()
    subprocess.run(command, cwd=project.project_directory, env=environment, timeout=timeout, check=True)
    process_seconds = time.perf_counter() - start_time
    nodes = json.loads(results_file.read_text())["results"] if results_file.exists() else []
    model_log = log_file.read_text().partition("Began running node")[2]
    return Timing(
        model_seconds={node["unique_id"].split(".")[-1]: node["execution_time"] for node in nodes},
        sql_seconds=sum(map(float, re.findall(r"SQL status: .* in ([\d.]+) seconds", model_log))),
        process_seconds=process_seconds,
    )


def get_median_timing(timings: list[Timing]) -> Timing:
    return sorted(timings, key=lambda timing: timing.total_seconds)[len(timings) // 2]
