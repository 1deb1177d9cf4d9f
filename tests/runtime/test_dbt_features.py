"""Every loader under clone, defer, contracts, custom schemas and unit tests."""

import shutil

import pytest
import yaml

from tests.harness.every_loader import FIRST_BATCH, SECOND_BATCH, TABLE_NAMES, dump_loaded_rows
from tests.harness.schema_reader import SchemaReader, get_hash_key
from tests.harness.vault import Vault, day
from tests.runtime.helpers import write_loaders


def count_rows_by_table(reader):
    return {name: reader.count_rows(name) for name in reader.list_relations("table_type = 'BASE TABLE'")}


@pytest.fixture(scope="module")
def production_vault(engine, tmp_path_factory, loader_names):
    """FIRST_BATCH loaded into the schema production, SECOND_BATCH staged, and a profile for the schema dev."""
    vault = Vault(tmp_path_factory.mktemp("production"), engine, "production")
    vault.reset()
    write_loaders(vault, [*loader_names, "hub", "lnk", "driven", "sets"])
    vault.insert_rows(*FIRST_BATCH)
    vault.run_command("--write-json", "run")
    shutil.copytree(vault.project_directory / "target", vault.project_directory / "state")
    vault.insert_rows(*SECOND_BATCH)
    vault.write_profile(schema="dev")
    yield vault
    vault.drop_schema()


@pytest.fixture
def state_arguments(production_vault):
    return ["--state", str(production_vault.project_directory / "state")]


@pytest.fixture
def dev_schema(production_vault):
    """The empty schema dev. Asserts afterwards that the test did not write to production."""
    row_counts = count_rows_by_table(production_vault)
    yield SchemaReader(production_vault.engine, "dev")
    production_vault.execute_sql("drop schema dev cascade")
    assert count_rows_by_table(production_vault) == row_counts


@pytest.mark.postgres
def test_clone_reads_production_and_a_run_over_it_writes_only_to_dev(
    production_vault, state_arguments, dev_schema, is_exhaustive
):
    production_vault.run_command("clone", *state_arguments)
    assert count_rows_by_table(dev_schema) == {}
    assert dev_schema.count_rows("sat") == 2
    for _ in range(2):
        production_vault.run(*([] if is_exhaustive else ["--select", "+sat_history", "+parted", "numbered"]))
    assert dev_schema.count_rows("sat") == dev_schema.count_rows("parted") == 6


@pytest.mark.postgres
def test_deferred_run_reads_parents_from_production_and_writes_only_to_dev(
    production_vault, state_arguments, dev_schema
):
    selected_names = ["hub", "sat", "sets", "parted", "sat_history", "driven_history"]
    for _ in range(2):
        production_vault.run("--defer", *state_arguments, "--select", *selected_names)
    expected_counts = {"hub": 3, "sat": 6, "sets": 2, "driven_history": 2}
    assert {name: dev_schema.count_rows(name) for name in expected_counts} == expected_counts


def test_only_run_and_build_write_rows(vault, is_exhaustive):
    names = TABLE_NAMES if is_exhaustive else ["psa", "numbered", "lnk", "multi", "eff", "parted"]
    write_loaders(vault, names)
    vault.insert_rows(*FIRST_BATCH)
    for command in (["compile"], ["docs", "generate"]):
        vault.run_command(*command)
    assert list(count_rows_by_table(vault)) == ["raw"]

    vault.run_command("build", "--empty")
    assert count_rows_by_table(vault) == {"raw": 3, **dict.fromkeys(names, 0)}
    vault.run_command("build")
    vault.insert_rows(*SECOND_BATCH)
    row_counts = count_rows_by_table(vault)
    shown_counts = {
        name: len(vault.run_command("show", "--select", name, "--limit", "99")[0].agate_table)
        for name in ("psa", "numbered", "multi")
    }
    assert shown_counts == {"psa": 4, "numbered": 1, "multi": 4}
    for command in (["compile"], ["docs", "generate"], ["run", "--empty"]):
        vault.run_command(*command)
    assert count_rows_by_table(vault) == row_counts


@pytest.mark.postgres
def test_loaders_support_enforced_contracts_and_custom_schemas(vault, loader_names, expected_states):
    write_loaders(vault, loader_names)
    vault.insert_rows(*FIRST_BATCH)
    vault.run("--exclude", "read")
    contracts = {
        name: {
            "name": name,
            "config": {"contract": {"enforced": True}, "schema": "raw"},
            "columns": [
                {
                    "name": column,
                    "data_type": data_type,
                    "constraints": [{"type": "not_null"}] if column == "dv_valid_from" else [],
                }
                for column, data_type in vault.get_column_types(name).items()
            ],
        }
        for name in loader_names
    }
    vault.reset()
    write_loaders(vault, loader_names)
    vault.execute_sql("drop schema if exists vault_raw cascade")
    vault.write_file("models/contracts.yml", yaml.safe_dump({"models": list(contracts.values())}))
    vault.load_batch(*FIRST_BATCH)
    vault.load_batch(*SECOND_BATCH)
    assert dump_loaded_rows(SchemaReader(vault.engine, "vault_raw"), loader_names) == expected_states[1]
    assert list(count_rows_by_table(vault)) == ["raw"]

    contracts["sat"]["columns"].pop()
    vault.write_file("models/contracts.yml", yaml.safe_dump({"models": list(contracts.values())}))
    assert "missing in contract" in vault.run_expecting_error("--select", "sat")
    vault.execute_sql("drop schema vault_raw cascade")


def test_each_loader_over_a_stage_can_be_unit_tested(vault, is_exhaustive):
    def make_staged_row(p, colour, day_number):
        keys = {"k_hk": "K1", "p_hk": p, "kp_hk": f"K1||{p}", "event_hk": str(day_number)}
        hash_keys = {name: get_hash_key(text) for name, text in keys.items()}
        timestamps = dict.fromkeys(["dv_valid_from", "dv_load_ts"], str(day(day_number)))
        return {"k": "K1", "p": p, "colour": colour, **hash_keys, **timestamps}

    names = TABLE_NAMES if is_exhaustive else ["psa", "numbered", "lnk", "events", "eff", "sets", "parted"]
    write_loaders(vault, names)
    vault.run("--empty", "--exclude", "read")
    staged_rows = [make_staged_row("P1", "red", 1), make_staged_row("P1", "red", 2), make_staged_row("P2", "blue", 3)]
    rows_by_model = {
        "stg": staged_rows,
        "lnk": [{name: row[name] for name in ("k_hk", "p_hk", "kp_hk")} for row in staged_rows[1:]],
        "psa": [{name: value for name, value in row.items() if "_hk" not in name} for row in staged_rows],
    }
    input_names = {"driven": ["stg", "lnk"], "eff": ["stg", "lnk"], "sets": ["psa"], "parted": ["stg", "psa"]}
    expected_days = {
        "hub": [1],
        "numbered": [1],
        "lnk": [1, 3],
        "events": [1, 2, 3],
        "seen": [1, 2, 3],
        "eff": [1, 3, 3],
    }
    unit_tests = [
        {
            "name": f"test_{name}",
            "model": name,
            "overrides": {"macros": {"is_incremental": False}},
            "given": [
                {"input": f"ref('{input_name}')", "rows": rows_by_model[input_name]}
                for input_name in input_names.get(name, ["stg"])
            ],
            "expect": {"rows": [{"dv_valid_from": str(day(number))} for number in expected_days.get(name, [1, 3])]},
        }
        for name in names
        if name != "psa"
    ]
    vault.write_file("models/unit_tests.yml", yaml.safe_dump({"unit_tests": unit_tests}))
    assert [result.status for result in vault.run_command("test")] == ["pass"] * len(unit_tests)
