"""A dbt project in its own directory, run in this process."""

import json
import os
import shutil
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import yaml
from dbt.cli.main import dbtRunner, dbtRunnerResult

from tooling.engines import Engine

PACKAGE = Path(__file__).resolve().parent.parent
EXAMPLE = PACKAGE / "integration_tests"


class DbtError(Exception):
    """A dbt command failed. The message is the errors that it logged."""


class Project:
    """Has hubsat, or else `packages`, installed as `dbt deps` installs a local package, and builds into one schema."""

    def __init__(
        self,
        project_directory: Path,
        engine: Engine,
        schema: str,
        threads: int = 1,
        packages: Mapping[str, Path] | None = None,
    ) -> None:
        self.project_directory, self.engine, self.schema = project_directory, engine, schema
        self.logged_errors: list[str] = []
        self.write_file("dbt_project.yml", yaml.safe_dump({"name": "vault", "version": "1.0.0", "profile": "vault"}))
        self.write_profile(threads=threads)
        self.install_packages({"hubsat": PACKAGE} if packages is None else packages)

    def write_profile(self, **settings: Any) -> None:
        output = {**self.engine.profile, "schema": self.schema, "threads": 1, **settings}
        self.write_file("profiles.yml", yaml.safe_dump({"vault": {"target": "test", "outputs": {"test": output}}}))

    def install_packages(self, packages: Mapping[str, Path]) -> None:
        entries = [{"local": str(path)} for path in packages.values()]
        self.write_file("packages.yml", yaml.safe_dump({"packages": entries}))
        (self.project_directory / "dbt_packages").mkdir(exist_ok=True)
        for name, path in packages.items():
            (self.project_directory / "dbt_packages" / name).symlink_to(path)

    def write_file(self, path: str, text: str) -> None:
        file = self.project_directory / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")

    def copy_example(self) -> None:
        """Copy the models, seeds, tests and macros of integration_tests/."""
        for name in ("models", "seeds", "tests", "macros"):
            shutil.copytree(EXAMPLE / name, self.project_directory / name, dirs_exist_ok=True)

    def record_error(self, event: Any) -> None:
        if event.info.name in ("RunResultError", "RunResultFailure", "RunningOperationCaughtError"):
            self.logged_errors.append(event.info.msg)

    def invoke(
        self,
        *arguments: str,
        variables: Mapping[str, Any] | None = None,
        event_callback: Callable[[Any], None] | None = None,
    ) -> dbtRunnerResult:
        """Run a command. `event_callback` receives each of dbt's events."""
        os.environ["DO_NOT_TRACK"] = "1"
        path_arguments = ["--project-dir", str(self.project_directory), "--profiles-dir", str(self.project_directory)]
        output_arguments = [
            "--no-write-json",
            "--no-use-colors",
            "--log-level",
            "none",
            "--log-level-file",
            os.environ.get("DBT_LOG_LEVEL_FILE", "none"),
        ]
        self.logged_errors = []
        runner = dbtRunner(callbacks=[self.record_error, *filter(None, [event_callback])])
        # dbt inspects every frame above it as it starts, which is slow under pytest. A new thread has few.
        with ThreadPoolExecutor() as executor:
            command = [*output_arguments, *arguments, *path_arguments, "--vars", json.dumps(variables or {})]
            return executor.submit(runner.invoke, command).result()

    def run_command(self, *arguments: str, variables: Mapping[str, Any] | None = None) -> list[Any]:
        """Run a command that must succeed, and return the result of each node."""
        outcome = self.invoke(*arguments, variables=variables)
        if not outcome.success:
            raise DbtError("\n".join(self.logged_errors) or str(outcome.exception))
        return list(getattr(outcome.result, "results", []))
