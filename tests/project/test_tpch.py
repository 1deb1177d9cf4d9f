"""examples/tpch, copied and run as its README describes."""

import shutil
from contextlib import closing

import duckdb
import pytest

from tests.harness.shell import copy_project, run_shell_expecting_success
from tests.project.helpers import lint_models
from tooling.project import PACKAGE

pytestmark = pytest.mark.usefixtures("duckdb_only")

TPCH = PACKAGE / "examples" / "tpch"
README_DIAGRAM = (PACKAGE / "README.md").read_text().split("```mermaid\n")[1].split("```")[0]


def build_project(output_directory):
    """Returns the directory of a copy that has loaded three days, and passed its data test."""
    project_directory = copy_project(TPCH, output_directory)
    stdout = run_shell_expecting_success(project_directory, "python extracts.py 3 0.002; dbt deps; dbt build")
    assert "PASS revenue_by_nation_equals_the_source" in stdout
    return project_directory


def fetch_rows(project_directory, query):
    with closing(duckdb.connect(project_directory / "tpch.duckdb")) as connection:
        return connection.sql(query).fetchall()


def lint_marts(project_directory):
    # After `build`, the compiled SQL of a PIT or bridge reads its pre-hook's result. `compile` gives the whole query.
    run_shell_expecting_success(project_directory, "dbt compile --select pit_line bridge_customer_line")
    compiled = {file.stem: file.read_text() for file in project_directory.glob("target/compiled/*/models/star/*.sql")}
    names = ["dates", "pit_line", "bridge_customer_line", "dim_customer", "fct_order_book", "revenue_by_nation"]
    return lint_models("duckdb", [(name, compiled[name]) for name in names])


@pytest.mark.end_to_end
def test_first_build_has_source_revenue_and_marts_pass_sqlfluff(tmp_path):
    project_directory = build_project(tmp_path)
    assert fetch_rows(project_directory, "select count(distinct on_day) from revenue_by_nation") == [(3,)]
    assert lint_marts(project_directory) == []


def test_readme_has_diagram_of_project(vault):
    shutil.copytree(TPCH / "models", vault.project_directory / "models")
    assert vault.run_operation("diagram") + "\n" == README_DIAGRAM


@pytest.mark.exhaustive
def test_second_build_adds_only_fourth_day(tmp_path):
    project_directory = build_project(tmp_path)
    stdout = run_shell_expecting_success(
        project_directory, "python extracts.py 4 0.002; dbt build --vars '{last_day: 2024-01-04}'"
    )
    assert "pit_line dates kept=3 removed=0 built=1" in stdout
    query = "select count(distinct on_day), count(distinct revenue) > 90 from revenue_by_nation"
    assert fetch_rows(project_directory, query) == [(4, True)]
    assert run_shell_expecting_success(project_directory, "dbt run-operation --quiet hubsat.diagram") == README_DIAGRAM
    assert lint_marts(project_directory) == []
