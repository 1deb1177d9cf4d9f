"""The project in integration_tests/, and the demo that loads it."""

import re
from contextlib import closing

import duckdb
import pytest
import yaml

from tests.harness.shell import copy_project, run_shell_expecting_success
from tests.harness.vault import disable_end_dates
from tooling import demo
from tooling.project import EXAMPLE

CUSTOMER_ROW_COUNTS = {
    "sat_customer_with_label": 3,
    "sat_customer_with_every_label": 5,
    "sat_customer": 3,
    "ref_sat_customer_type": 2,
}


def adapt_example_to_spark(vault, monkeypatch):
    """dbt-spark's session writes a seed's NULL as 'None'. End dates, which Parquet cannot store, come from a view."""
    from dbt.adapters.spark.session import SessionConnectionWrapper as Wrapper

    bind = Wrapper._fix_binding
    monkeypatch.setattr(Wrapper, "_fix_binding", staticmethod(lambda value: "null" if value is None else bind(value)))
    for file in (vault.project_directory / "models" / "offers").glob("*.sql"):
        sql = disable_end_dates(file.read_text())
        file.write_text(sql.replace(") }}", ", zero_records=true) }}") if "history" in file.name else sql)
    data_test = next(vault.project_directory.glob("tests/offer_*.sql"))
    data_test.write_text(re.sub(r".*'lsat_.*\n", "", data_test.read_text()))


@pytest.fixture
def example(vault, monkeypatch):
    vault.copy_example()
    if vault.engine.name == "spark":
        adapt_example_to_spark(vault, monkeypatch)
    return vault


def get_inserted_row_counts(vault):
    return vault.get_rows("eff_account_product__loads", "load_number, rows_inserted")


@pytest.mark.postgres
@pytest.mark.lakes_exhaustive
def test_daily_loads_insert_6_8_and_4_rows_and_replays_insert_none(example):
    example.run_command("seed")
    for day in [*demo.DAYS, demo.DAYS[0]]:
        example.run("--select", "stg_accounts+", day=day)
    results = example.run_command("build")
    assert sum(result.status == "pass" for result in results) == 14
    assert get_inserted_row_counts(example) == [(1, 6), (2, 8), (3, 4), (4, 0), (5, 0)]
    assert example.count_rows("link_account_product") == 10
    assert {name: example.count_rows(name) for name in CUSTOMER_ROW_COUNTS} == CUSTOMER_ROW_COUNTS


@pytest.mark.lakes
def test_two_daily_loads_insert_6_and_8_rows_and_replay_inserts_none(example):
    """A subset of the previous test, for engines on which each model takes seconds."""
    accounts, customers = "+eff_account_product", [f"+{name}" for name in CUSTOMER_ROW_COUNTS]
    other_features = ["+eff_numbered", "+offer_history_by_link"]
    example.run_command("seed", "--select", accounts, *customers, *other_features)
    example.run("--select", accounts, *customers, *other_features, day=demo.DAYS[0])
    for day in (demo.DAYS[1], demo.DAYS[0]):
        example.run("--select", accounts, day=day)
    results = example.run_command("test", "--select", "eff_account_product,test_type:generic")
    assert [result.status for result in results] == ["pass", "pass"]
    assert get_inserted_row_counts(example) == [(1, 6), (2, 8), (3, 0)]
    assert example.count_rows("link_account_product") == 9
    assert {name: example.count_rows(name) for name in CUSTOMER_ROW_COUNTS} == CUSTOMER_ROW_COUNTS


@pytest.mark.end_to_end
def test_dbt_deps_and_dbt_build_load_all_days_in_one_run(vault, tmp_path, is_exhaustive):
    """Runs dbt from the command line, with the package installed from a local path."""
    project_directory = copy_project(EXAMPLE, tmp_path)
    if vault.engine.name != "duckdb":
        output = {**vault.engine.profile, "schema": "vault", "threads": 4}
        (project_directory / "profiles.yml").write_text(
            yaml.safe_dump({"hubsat_integration_tests": {"target": "t", "outputs": {"t": output}}})
        )

    stdout = run_shell_expecting_success(project_directory, "dbt deps; dbt build --show-all-deprecations")
    assert "15 data tests" in stdout
    names = ["eff_account_product", "hub_part", "sat_part"]
    if vault.engine.name == "duckdb":
        with closing(duckdb.connect(project_directory / "vault.duckdb")) as connection:
            row_counts = [connection.sql(f"select count(*) from {name}").fetchall()[0][0] for name in names]
    else:
        row_counts = [vault.count_rows(name) for name in names]
    assert row_counts == [18, 4, 11]
    if is_exhaustive:
        counts = ", ".join(f"(select count(*) from {{{{ ref('{name}') }}}})" for name in names)
        command = f"""dbt show --inline "select concat_ws('-', {counts}) as counts" """
        assert "18-4-11" in run_shell_expecting_success(project_directory, command)


def test_demo_prints_relationships_by_business_key(capsys):
    demo.main()
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert [line.split(", ")[-1] for line in lines if line.startswith("Day")] == [
        f"{row_count} into eff_account_product" for row_count in (6, 8, 4)
    ]
    current = lines[lines.index("Current relationships") + 2 :][:4]
    assert current == ["A1 P7 2024-01-02", "A2 (none) 2024-01-03", "A3 P8 2024-01-02", "A4 P6 2024-01-03"]
    assert "A4 P9 2024-01-02 2024-01-03" in lines[lines.index("Full history") :]
