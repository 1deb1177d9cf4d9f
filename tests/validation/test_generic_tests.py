"""hubsat.sound and hubsat.reconciles pass on the tables that hubsat loaded, and fail on corrupted ones."""

import pytest
import yaml

from tests.harness.every_loader import FIRST_BATCH, SECOND_BATCH, STG, TABLE_NAMES, make_row, write_every_loader
from tests.harness.schema_reader import get_hash_key
from tests.harness.vault import Vault, call_macro, day, get_stage_model
from tests.validation.helpers import assert_model_error

PARENTS = {"lnk": ["ref('hub')"], "sat": "ref('hub')", "eff": ["ref('lnk')"], "coded": ["ref('codes')"]}
STORED_TABLES = [*TABLE_NAMES, "codes"]


def write_data_tests(vault, **tests):
    """Each keyword is a generic test, and maps models to its arguments. A data test is named <test>_<model>."""
    data_tests = {}
    for test, arguments_by_model in tests.items():
        for model, arguments in arguments_by_model.items():
            properties = {"name": f"{test}_{model}", "arguments": arguments, "config": {"store_failures": True}}
            data_tests.setdefault(model, []).append({f"hubsat.{test}": properties})
    models = [{"name": model, "data_tests": items} for model, items in data_tests.items()]
    vault.write_file("models/tests.yml", yaml.safe_dump({"models": models}))


def count_failures(node_results, test):
    """Returns the number of rows that the generic test `test` returned, for each model on which it failed."""
    test_results = [item for item in node_results if item.node.name.startswith(f"{test}_")]
    assert test_results
    assert [item.message for item in test_results if item.status not in ("pass", "fail")] == []
    return {item.node.name.removeprefix(f"{test}_"): item.failures for item in test_results if item.failures}


def run_data_tests(vault, test):
    """Runs the generic test `test`, and returns its count_failures()."""
    return count_failures(vault.invoke("test", "--select", f"test_name:{test}").result.results, test)


def run_sound_and_fetch_faults(vault):
    query = f"select distinct fault from {vault.schema}_dbt_test__audit.sound_"
    return {
        model: sorted(fault for (fault,) in vault.execute_sql(query + model))
        for model in run_data_tests(vault, "sound")
    }


@pytest.fixture(scope="module")
def reconciled_tables(is_exhaustive):
    """`reconciles` runs the table's own loader. The default list has each way in which it rebuilds the arguments."""
    return TABLE_NAMES if is_exhaustive else ["psa", "hub", "sat", "driven", "parted"]


@pytest.fixture(scope="module")
def every_loader_build(engine, tmp_path_factory, reconciled_tables):
    """A vault with every loader, and the node results of the `dbt build` that loaded and tested its second batch."""
    vault = Vault(tmp_path_factory.mktemp("generic_tests"), engine, "generic_tests")
    vault.reset()
    write_every_loader(vault)
    vault.write_models(
        codes=call_macro("hub", STG, key="k"),
        virtual_sat=call_macro("satellite", "ref('psa')", key="k", payload="colour", virtual=True),
    )
    write_data_tests(
        vault,
        sound={
            model: {"parents": PARENTS[model]} if model in PARENTS else {} for model in [*STORED_TABLES, "virtual_sat"]
        },
        reconciles={model: {} for model in [*reconciled_tables, "virtual_sat"]},
    )
    vault.insert_rows(*FIRST_BATCH, make_row(None, "P1", "grey", 1, 10), make_row(None, "P1", "grey", 2, 10))
    vault.run("--exclude", "read")
    vault.insert_rows(*SECOND_BATCH)
    yield vault, vault.invoke("build", "--exclude", "read").result.results
    vault.execute_sql(f"drop schema if exists {vault.schema}_dbt_test__audit cascade")
    vault.drop_schema()


@pytest.fixture
def loaded_vault(every_loader_build):
    """The vault of `every_loader_build`. The rows of STORED_TABLES are restored after the test."""
    vault, _ = every_loader_build
    tables = [vault.qualify_name(name) for name in STORED_TABLES]
    for table in tables:
        vault.execute_sql(f"create table {table}_backup as select * from {table}")
    yield vault
    for table in tables:
        vault.execute_sql(f"delete from {table}")
        vault.execute_sql(f"insert into {table} select * from {table}_backup")
        vault.execute_sql(f"drop table {table}_backup")


@pytest.mark.postgres
@pytest.mark.parametrize("test", ["sound", "reconciles"])
def test_generic_test_passes_on_loaded_tables(every_loader_build, test):
    _, node_results = every_loader_build
    assert count_failures(node_results, test) == {}


@pytest.mark.postgres
def test_sound_reports_each_fault(loaded_vault):
    schema, k1, k3 = loaded_vault.schema, f"k_hk = '{get_hash_key('K1')}'", f"k_hk = '{get_hash_key('K3')}'"
    duplicated_tables = ["events", "seen", "multi", "status", "parted", "psa"]
    for statement in [
        *[f"insert into {schema}.{name} select * from {schema}.{name} limit 1" for name in duplicated_tables],
        f"update {schema}.hub set k = 'K9' where {k1}",
        f"delete from {schema}.hub where {k3}",
        f"update {schema}.numbered set k_seq = 1 where k = 'K2'",
        f"update {schema}.codes set k = ' k2' where k = 'K3'",
        f"update {schema}.lnk set p_hk = null where {k3}",
        f"update {schema}.sat set dv_valid_to = '2024-01-09' where {k1} and dv_valid_from = '2024-01-01'",
        f"update {schema}.sat set dv_valid_to = '2024-01-09' where {k3}",
        f"update {schema}.driven set dv_valid_from = '2024-01-01' where colour = 'amber'",
        f"update {schema}.eff set dv_end_ts = '2000-01-01' where dv_deleted",
        f"update {schema}.sets set dv_valid_from = null where k = 'K3'",
    ]:
        loaded_vault.execute_sql(statement)
    assert run_sound_and_fetch_faults(loaded_vault) == {
        **dict.fromkeys([*duplicated_tables, "codes"], ["is stored twice"]),
        "hub": ["stands for two business keys"],
        "numbered": ["shares its sequence key"],
        "lnk": ["a key or time is NULL", "has no row in hub", "stands for two business keys"],
        "sat": [
            "ends with no next period",
            "has no row in hub",
            "has the wrong current flag",
            "overlaps the next period",
        ],
        "coded": ["has no row in codes"],
        "driven": ["shares its moment with another relationship of its driver"],
        "eff": ["ends before it starts"],
        "sets": ["a key or time is NULL"],
    }


@pytest.mark.postgres
def test_reconciles_reports_missing_and_modified_rows(loaded_vault, reconciled_tables):
    schema = loaded_vault.schema
    for statement in [
        *[f"delete from {schema}.{name} where dv_valid_from = '2024-01-04'" for name in TABLE_NAMES if name != "psa"],
        f"update {schema}.psa set colour = 'x' where k = 'K1'",
        f"update {schema}.sat set colour = 'pink' where colour = 'amber'",
    ]:
        loaded_vault.execute_sql(statement)
    failure_counts = run_data_tests(loaded_vault, "reconciles")
    assert set(failure_counts) == set(reconciled_tables)
    assert (failure_counts["hub"], failure_counts["sat"]) == (1, 3)


@pytest.mark.postgres
def test_sound_reports_a_hash_key_with_too_few_parts_and_an_orphan_in_a_renamed_parent_key(vault):
    vault.create_stage(
        "region text, k text, parent text", keys={"k_hk": "k", "parent_hk": "parent", "tree_hk": ["k", "parent"]}
    )
    vault.write_models(
        hub=call_macro("hub", STG, key="k_hk", business_key=["region", "k"]),
        tree=call_macro("link", STG, key="tree_hk", hubs=["k_hk", "parent_hk"]),
    )
    write_data_tests(vault, sound={"hub": {}, "tree": {"parents": ["ref('hub')", {"parent_hk": "ref('hub')"}]}})
    vault.run_command("compile")  # No table exists yet.
    vault.load_batch(("north", "K1", None), ("North ", "k1", None), ("north", "K2", "K1"))
    assert run_data_tests(vault, "sound") == {}
    vault.load_batch(("south", "K1", "K7"))
    assert run_sound_and_fetch_faults(vault) == {"hub": ["stands for two business keys"], "tree": ["has no row in hub"]}


@pytest.mark.parametrize(
    ("stage_arguments", "expected_failure_counts"),
    [
        pytest.param({}, {"sat": 1, "tracking": 1}, id="incremental"),
        pytest.param({"snapshot": True}, {"sat": 2, "tracking": 1}, id="single_snapshot"),
        pytest.param({"snapshot": "extracted_at"}, {"sat": 2, "tracking": 2}, id="dated_snapshots"),
    ],
)
def test_reconciles_reads_an_ephemeral_stage_only_if_stages_lists_it(vault, stage_arguments, expected_failure_counts):
    vault.create_source("k text, colour text, extracted_at date")
    vault.write_models(
        stg="{{ config(materialized='ephemeral') }}" + get_stage_model(**stage_arguments),
        sat=call_macro("satellite", STG, key="k_hk", payload="colour"),
        tracking=call_macro("record_tracking_satellite", STG, key="k_hk"),
    )
    vault.load_batch(("K1", "red", day(1)), ("K2", "red", day(1)))
    write_data_tests(vault, reconciles={"sat": {}})
    errors = vault.run_and_get_errors(command="test")
    assert_model_error(errors, "reconciles_sat", "missing_argument", "stages: ref('stg')")

    write_data_tests(vault, reconciles={"sat": {"stages": STG}, "tracking": {"stages": STG}})
    assert run_data_tests(vault, "reconciles") == {}
    vault.replace_source_rows(("K1", "red", day(2)), ("K3", "red", day(2)))
    assert run_data_tests(vault, "reconciles") == expected_failure_counts


@pytest.mark.postgres
def test_sound_with_an_invalid_model_or_argument_raises(vault):
    vault.create_stage("k text, colour text")
    vault.write_hub()
    vault.write_models(
        sat=call_macro("satellite", STG, key="k_hk", payload="colour"), other=call_macro("hub", STG, key="colour")
    )
    vault.run()
    write_data_tests(
        vault,
        sound={
            "stg": {},
            "sat": {"parents": STG},
            "hub": {"parents": "ref('other')"},
            "other": {"parent": "ref('hub')"},
        },
    )
    errors = vault.run_and_get_errors(command="test")
    assert_model_error(errors, "sound_stg", "wrong_model_type", "hubsat.sound")
    assert_model_error(errors, "sound_sat", "wrong_model_type", "parents", "stg")
    assert_model_error(errors, "sound_hub", "unknown_column", "parents", "{<column>: ref(...)}")
    assert_model_error(errors, "sound_other", "unknown_argument", "'parent'", "'parents'")
