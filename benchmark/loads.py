"""Loads each workload with hubsat and with each peer, and validates the row counts after every run."""

import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import TimeoutExpired

from benchmark.database_copies import restore_database, save_database
from benchmark.packages import HUBSAT, VAULTS_DIRECTORY, Package
from benchmark.timing import Timing, get_median_timing, time_dbt
from benchmark.workloads import UNIQUE_COLUMNS, Workload, fetch_expected_row_counts, load_source, validate_row_counts
from tooling.engines import Engine
from tooling.project import Project


@dataclass
class BenchmarkResult:
    """One workload's timing and fastest settings, by package. A peer whose runs all timed out has no entry."""

    workload: Workload
    timings: dict[str, Timing] = field(default_factory=dict)
    settings: dict[str, dict[str, str]] = field(default_factory=dict)


@dataclass
class BenchmarkRunner:
    engine: Engine
    working_directory: Path
    peers_directory: Path | None
    run_count: int
    timeout: float  # In seconds, for the peers only.
    memory_limit: str | None = None  # DuckDB's setting, for hubsat only.
    # Results at another order count, whose fastest settings are reused.
    tuning_results: list[BenchmarkResult] = field(default_factory=list)

    def run_workloads(self, packages: list[Package], workloads: list[Workload]) -> list[BenchmarkResult]:
        results = [BenchmarkResult(workload) for workload in workloads]
        expected_counts = {workload.name: fetch_expected_row_counts(self.engine, workload) for workload in workloads}
        save_database(self.engine, "unloaded")
        for package in packages:
            project = package.create_project(self.working_directory / package.name, self.engine, self.peers_directory)
            if self.memory_limit and package is HUBSAT:
                project.write_profile(settings={"memory_limit": self.memory_limit})
            saved_mode = None
            for result in results:
                workload = result.workload
                settings = self.get_candidate_settings(package, workload)[0]
                # APPEND_ONLY is the only setting that must match between the setup load and the timed load.
                mode = settings.get("APPEND_ONLY", "any")
                restore_database(self.engine, "loaded" if workload.setup_batches and saved_mode == mode else "unloaded")
                if workload.setup_batches and saved_mode != mode:
                    load_source(self.engine, workload.setup_batches)
                    time_dbt(project, "run", settings=settings)
                    save_database(self.engine, "loaded")
                    saved_mode = mode
                load_source(self.engine, workload.source_batches)
                save_database(self.engine, "ready")
                self.time_package(result, package, project, expected_counts[workload.name])
                if package is HUBSAT:
                    result.timings["baseline"] = self.time_baseline(workload)
        return results

    def get_candidate_settings(self, package: Package, workload: Workload) -> list[dict[str, str]]:
        tuned_settings = [
            result.settings.get(package.display_name) for result in self.tuning_results if result.workload == workload
        ]
        return [settings for settings in tuned_settings if settings] or package.get_settings(workload)

    def time_package(
        self, result: BenchmarkResult, package: Package, project: Project, expected_counts: dict[str, int]
    ) -> None:
        """Run each candidate's settings once, repeat the fastest, and record its median timing in `result`."""

        def time_run(settings: dict[str, str], timeout: float | None) -> Timing:
            restore_database(self.engine, "ready")
            timing = time_dbt(project, "run", settings=settings, timeout=timeout)
            validate_row_counts(self.engine, expected_counts, f"{package.display_name}, {result.workload.name}")
            print(
                f"{result.workload.name}: {package.display_name} {settings} {timing.total_seconds:.2f} s",
                file=sys.stderr,
            )
            return timing

        completed_runs: list[tuple[Timing, dict[str, str]]] = []
        for settings in self.get_candidate_settings(package, result.workload):
            # A run that is already slower than a completed one need not finish.
            timeout = min([self.timeout, *(timing.process_seconds + 3 for timing, _ in completed_runs)])
            with suppress(TimeoutExpired):
                completed_runs.append((time_run(settings, None if package is HUBSAT else timeout), settings))
        if completed_runs:
            first_timing, fastest_settings = min(completed_runs, key=lambda run: run[0].total_seconds)
            timings = [first_timing, *(time_run(fastest_settings, None) for _ in range(self.run_count - 1))]
            result.timings[package.display_name] = get_median_timing(timings)
            result.settings[package.display_name] = fastest_settings

    def time_baseline(self, workload: Workload) -> Timing:
        """Time five plain dbt models that only insert the precomputed rows of hubsat's last run."""
        project_directory = self.working_directory / "baseline"
        project = Project(project_directory, self.engine, "vault", packages={})
        project.write_file("models/stg_orders.sql", "select * from {{ source('tpch', 'source_rows') }}")
        shutil.copy(VAULTS_DIRECTORY / "sources.yml", project_directory / "models")
        for table in UNIQUE_COLUMNS:
            last_load_sql = f"select load_id from vault.{table}__loads order by load_number desc limit 1"
            self.engine.sql(
                f"create table raw.new_{table} as select * from vault.{table} where dv_load_id = ({last_load_sql})"
            )
            config = "{{ config(materialized='incremental', incremental_strategy='append') }}"
            project.write_file(f"models/{table}.sql", f"{config} select * from raw.new_{table}")
        if not workload.setup_batches:
            self.engine.sql("drop schema vault cascade")
        return time_dbt(project, "run")
