"""One satellite under dbt's other commands, flags and materializations."""

import pytest
import yaml

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import HIGH_DATE, get_hash_key
from tests.harness.vault import assert_error, call_macro, day
from tooling.project import DbtError

EPHEMERAL = "{{ config(materialized='ephemeral') }}"
STAGE_ARGUMENTS = {
    "keys": {"k_hk": "k"},
    "valid_from": "changed",
    "load_ts": "changed",
    "order_by": "row_index",
    "record_source": "crm",
}


@pytest.fixture
def snapshot_vault(vault):
    """A satellite over a stage of snapshots, with the first snapshot staged and nothing built."""
    vault.create_stage("k text, colour text, extracted date", snapshot="extracted")
    vault.write_satellite()
    vault.insert_rows(("K1", "red", day(1)), ("K2", "red", day(1)))
    return vault


def dump_satellite_tables(vault):
    return {name: vault.get_rows(name) for name in vault.list_relations("table_name like 'sat%'")}


@pytest.mark.postgres
def test_compile_show_docs_and_empty_write_nothing(snapshot_vault):
    snapshot_vault.run_command("compile")
    assert dump_satellite_tables(snapshot_vault) == {}
    snapshot_vault.run()
    tables_before = dump_satellite_tables(snapshot_vault)
    snapshot_vault.replace_source_rows(("K1", "blue", day(2)))

    [show_result] = snapshot_vault.run_command("show", "--select", "sat")
    shown_rows = sorted((row["colour"], row["dv_deleted"]) for row in show_result.agate_table)
    assert shown_rows == [("blue", False), ("red", True)]
    snapshot_vault.run_command("compile")
    snapshot_vault.run_command("docs", "generate")
    snapshot_vault.run("--empty")
    assert dump_satellite_tables(snapshot_vault) == tables_before


@pytest.mark.postgres
def test_table_first_built_with_empty_flag_loads_afterwards(snapshot_vault):
    snapshot_vault.run("--empty")
    assert dump_satellite_tables(snapshot_vault) == {"sat": []}
    snapshot_vault.run()
    assert snapshot_vault.get_history() == [("red", day(1), HIGH_DATE)]


@pytest.mark.postgres
def test_retry_loads_the_failed_model(snapshot_vault):
    snapshot_vault.insert_rows(("K1", "tied", day(1)))
    with pytest.raises(DbtError):
        snapshot_vault.run_command("--write-json", "run")
    snapshot_vault.execute_sql("delete from vault.raw where colour = 'tied'")
    snapshot_vault.run_command("retry")
    assert snapshot_vault.get_rows("sat__loads", "rows_inserted") == [(2,)]


@pytest.mark.postgres
def test_sampled_run_infers_no_deletes(snapshot_vault):
    snapshot_vault.run()
    snapshot_vault.replace_source_rows(("K1", "blue", day(2)))
    snapshot_vault.run("--sample", "3 days")
    assert snapshot_vault.get_rows("sat", where="dv_deleted") == []
    snapshot_vault.run()
    assert snapshot_vault.get_history("K2") == [("red", day(1), day(2))]


def get_satellite_pair(suffix):
    stage = f"ref('stg_{suffix}')"
    return {
        f"sat_{suffix}": call_macro("satellite", stage, key="k_hk", payload=["amount", "k"], end_dates=True),
        f"multi_{suffix}": call_macro("multi_active_satellite", stage, key="k_hk", payload="amount"),
    }


@pytest.mark.postgres
@scenario(
    source_columns="k text, amount decimal(6, 2), changed text, row_index integer",
    models={
        "joined": EPHEMERAL + "select * from {{ source('src', 'raw') }}",
        "stg_view": call_macro("stage", "source('src', 'raw')", **STAGE_ARGUMENTS),
        "stg_ephemeral": EPHEMERAL + call_macro("stage", "ref('joined')", **STAGE_ARGUMENTS),
        **get_satellite_pair("view"),
        **get_satellite_pair("ephemeral"),
    },
    batches=[
        [("K1", 1.5, "2024-01-01", 9), ("K1", 2, "2024-01-01", 10), ("K1", 2, "2024-01-03", 11)],
        [("K1", 3, "2024-01-02", 12)],
    ],
)
def test_ephemeral_source_and_stage_load_the_same_rows_as_views(result):
    for name in ("sat", "multi"):
        assert result.get_rows(f"{name}_ephemeral") == result.get_rows(f"{name}_view")
        assert result.count_rows(f"{name}_ephemeral") == 4


@pytest.mark.postgres
def test_long_aliases_with_a_common_prefix_load_in_parallel_threads(snapshot_vault):
    aliases = ["s" * 60 + digit * 3 for digit in "12"]
    satellite = call_macro("satellite", "ref('stg')", key="k_hk", payload="colour")
    for index, alias in enumerate(aliases):
        snapshot_vault.write_models(**{f"long_{index}": f"{{{{ config(alias='{alias}') }}}}" + satellite})
    snapshot_vault.run("--threads", "4")
    snapshot_vault.replace_source_rows(("K1", "blue", day(2)))
    snapshot_vault.run("--threads", "4")
    assert [snapshot_vault.count_rows(alias) for alias in aliases] == [4, 4]


def make_unit_test(name, model, rows_by_input, expected_rows, **properties):
    given = [{"input": source, "rows": rows} for source, rows in rows_by_input.items()]
    return {"name": name, "model": model, "given": given, "expect": {"rows": expected_rows}, **properties}


def test_stage_and_its_loaders_can_be_unit_tested(snapshot_vault):
    def make_row(colour, day_number, **columns):
        timestamps = dict.fromkeys(["dv_valid_from", "dv_load_ts"], str(day(day_number)))
        return {"k_hk": get_hash_key("K1"), "colour": colour, **timestamps, **columns}

    snapshot_vault.write_hub()
    snapshot_vault.run("--exclude", "hist")
    unit_tests = [
        make_unit_test(
            "hashes_key",
            "stg",
            {"source('src', 'raw')": [{"k": " k1", "extracted": "2024-01-01"}]},
            [{"k_hk": get_hash_key("K1")}],
        ),
        make_unit_test(
            "inserts_changes",
            "sat",
            {
                "ref('stg')": [make_row("red", 2), make_row("blue", 3)],
                "this": [make_row("red", 1, dv_revision=0, dv_deleted=False)],
            },
            [{"colour": "blue"}],
            overrides={"macros": {"is_incremental": True}},
        ),
        make_unit_test(
            "inserts_first_row",
            "hub",
            {"ref('stg')": [make_row("red", 2, k="b"), make_row("red", 1, k="a")]},
            [{"k": "a"}],
            overrides={"macros": {"is_incremental": False}},
        ),
    ]
    snapshot_vault.write_file("models/unit_tests.yml", yaml.safe_dump({"unit_tests": unit_tests}))
    assert [result.status for result in snapshot_vault.run_command("test")] == ["pass"] * 3


def test_unit_test_of_a_model_that_calls_current_requires_a_macro_override(vault):
    vault.create_stage("k text, colour text")
    vault.write_models(
        sat=call_macro("satellite", "ref('stg')", key="k_hk", payload="colour"),
        mart="select upper(colour) as upper_colour from (" + call_macro("current", "ref('sat')") + ") as current_rows",
    )
    vault.run()
    unit_test = make_unit_test("upper_cases", "mart", {"ref('sat')": []}, [{"upper_colour": "RED"}])
    vault.write_file("models/unit_tests.yml", yaml.safe_dump({"unit_tests": [unit_test]}))
    assert_error(vault.run_and_get_errors(command="test")["upper_cases"], "unit_test_unsupported")
    unit_test["overrides"] = {"macros": {"hubsat.current": "select 'red' as colour"}}
    vault.write_file("models/unit_tests.yml", yaml.safe_dump({"unit_tests": [unit_test]}))
    assert [result.status for result in vault.run_command("test")] == ["pass"]


@pytest.mark.postgres
def test_compile_accepts_columns_of_an_unbuilt_stage_edit_and_raises_for_a_misspelling(snapshot_vault):
    snapshot_vault.write_hub()
    snapshot_vault.run()
    snapshot_vault.execute_sql("alter table vault.raw add column size integer")
    snapshot_vault.write_stage(
        snapshot="extracted", order_by="size", columns={"shade": "upper(colour)"}, keys={"k_hk": "k", "c_hk": "colour"}
    )
    snapshot_vault.write_satellite(payload=["colour", "size", "shade", "c_hk"])
    snapshot_vault.run_command("compile")
    snapshot_vault.write_satellite(payload="colur")
    with pytest.raises(DbtError) as failure:
        snapshot_vault.run_command("compile")
    assert_error(str(failure.value), "unknown_column", "'colur'", "'colour'")
