"""Installs hubsat from git or a tarball as the tutorial describes, and together with dbt-utils."""

import json
import os
import re
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
import yaml

from tests.harness.shell import copy_project, run_shell, run_shell_expecting_success, write_packages
from tooling.project import EXAMPLE, PACKAGE

pytestmark = pytest.mark.usefixtures("duckdb_only")

TUTORIAL = (PACKAGE / "docs" / "tutorial.md").read_text()
# Each code block as (file name, language, text). The file name is empty unless the preceding line has one.
TUTORIAL_BLOCKS = re.findall(r"(?m)(?:^`([\w./]+)`.*:\n\n)?^```(\w+)\n((?s:.*?))^```", TUTORIAL)


@pytest.fixture
def repository(tmp_path):
    """A git repository of the package's working tree, uncommitted changes included."""
    directory = tmp_path / "hubsat"
    for name in ("macros", "models", "docs"):
        shutil.copytree(PACKAGE / name, directory / name)
    for file in [*PACKAGE.glob("*.yml"), *PACKAGE.glob("*.md"), PACKAGE / "LICENSE", PACKAGE / "Makefile"]:
        shutil.copy(file, directory)
    run_shell_expecting_success(
        directory, "git init -q && git add . && git -c user.name=test -c user.email= commit -qm test && git tag v0"
    )
    return directory


def execute_tutorial(project_directory, blocks):
    """Writes each file and runs each shell block. Any other block has lines that the last shell block must print."""
    stdout = ""
    for file_name, language, text in blocks:
        if file_name:
            (project_directory / file_name).parent.mkdir(parents=True, exist_ok=True)
            (project_directory / file_name).write_text(text)
        elif language == "sh":
            stdout = run_shell_expecting_success(project_directory, text)
        else:
            assert [line for line in text.splitlines() if line not in stdout] == [], stdout


@pytest.mark.end_to_end
def test_tutorial_prints_documented_output_with_package_from_git(repository, tmp_path):
    def fill_placeholders(text):
        text = text.replace("<URL of this repository>", repository.as_uri())
        return text.replace("<a tag, or a full commit hash>", "v0")

    blocks = [(file_name, language, fill_placeholders(text)) for file_name, language, text in TUTORIAL_BLOCKS]
    assert [language for _, language, _ in blocks].count("text") == 4
    execute_tutorial(tmp_path / "bank", blocks)


@pytest.mark.end_to_end
def test_tarball_installs_with_macro_descriptions(repository, tmp_path):
    run_shell_expecting_success(repository, "make package")
    project_directory = tmp_path / "bank"
    first_shell_index = [language for _, language, _ in TUTORIAL_BLOCKS].index("sh")
    execute_tutorial(project_directory, TUTORIAL_BLOCKS[:first_shell_index])
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=repository / "dist")) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/hubsat.tar.gz"
        write_packages(project_directory, {"tarball": url, "name": "hubsat"})
        execute_tutorial(project_directory, TUTORIAL_BLOCKS[first_shell_index : first_shell_index + 2])
        server.shutdown()

    run_shell_expecting_success(project_directory, "dbt docs generate --no-partial-parse --show-all-deprecations")
    macros = json.loads((project_directory / "target" / "manifest.json").read_text())["macros"]
    for directory, prefix in [("api", ""), ("api/operations", ""), ("api/generic_tests", "test_")]:
        for file in (PACKAGE / "macros" / directory).glob("*.sql"):
            macro = macros[f"macro.hubsat.{prefix}{file.stem}"]
            assert macro["description"] and all(argument["description"] for argument in macro["arguments"])


@pytest.mark.exhaustive
def test_stage_over_dbt_utils_union_passes_dbt_utils_tests(tmp_path):
    source_directory, checkout = EXAMPLE / "with_dbt_utils", os.environ.get("DBT_UTILS")
    project_directory = copy_project(source_directory, tmp_path)
    hub_package = yaml.safe_load((source_directory / "packages.yml").read_text())["packages"][1]
    dbt_utils = {"local": str(Path(checkout).resolve())} if checkout else hub_package
    write_packages(project_directory, {"local": str(PACKAGE)}, dbt_utils)
    process = run_shell(project_directory, "dbt deps")
    if process.returncode and not checkout:
        pytest.skip("NOT CHECKED with dbt-utils: the dbt hub is unreachable, and DBT_UTILS is not set")
    assert process.returncode == 0, process.stdout
    assert "PASS=13 WARN=0 ERROR=0" in run_shell_expecting_success(project_directory, "dbt build")
