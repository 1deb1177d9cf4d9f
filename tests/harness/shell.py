"""Runs projects as a user does: from the command line, in their own directory."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from tooling.project import PACKAGE

BUILD_ARTIFACTS = shutil.ignore_patterns("dbt_packages", "target", "logs", "*.duckdb", "package-lock.yml")


def run_shell(directory, command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "DO_NOT_TRACK": "1", "DBT_USE_COLORS": "false"}
    return subprocess.run(["sh", "-ec", command], cwd=directory, env=environment, capture_output=True, text=True)


def run_shell_expecting_success(directory, command):
    """Returns the command's standard output. It must succeed with no warning, deprecations included."""
    process = run_shell(directory, command)
    assert process.returncode == 0 and "WARNING" not in process.stdout, process.stdout + process.stderr
    return process.stdout


def write_packages(project_directory, *packages):
    (project_directory / "packages.yml").write_text(yaml.safe_dump({"packages": list(packages)}))


def copy_project(project_directory, output_directory):
    """Copies a project of this repository, with hubsat as a local package."""
    copy = shutil.copytree(project_directory, output_directory / project_directory.name, ignore=BUILD_ARTIFACTS)
    write_packages(copy, {"local": str(PACKAGE)})
    return copy
