"""Configs, flags and model changes that could overwrite or misread a loaded table's history."""

import re

import pytest

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import HIGH_DATE
from tests.harness.vault import Vault, assert_error, call_macro, day

SATELLITE = call_macro("satellite", "ref('stg')", key="k_hk", payload="colour")


def load_first_batch(vault):
    """Loads K1 with an unchanged record, and stages K2 for the next run."""
    vault.create_stage("k text, other text, colour text, changed date", valid_from="changed")
    vault.write_models(sat=SATELLITE)
    vault.load_batch(("K1", "x", "red", day(1)), ("K1", "x", "red", day(3)))
    vault.replace_source_rows(("K2", "x", "blue", day(2)))
    return vault


@pytest.fixture
def loaded_vault(vault):
    return load_first_batch(vault)


@pytest.fixture(scope="module")
def module_vault(engine, tmp_path_factory):
    vault = Vault(tmp_path_factory.mktemp("guards"), engine, "guards")
    vault.reset()
    vault.write_hub()
    yield load_first_batch(vault)
    vault.drop_schema()


@pytest.fixture
def read_only_vault(module_vault):
    """A loaded hub and satellite, shared by the tests in which every load must fail."""
    module_vault.write_stage(valid_from="changed")
    module_vault.write_models(sat=SATELLITE)
    module_vault.variables = {}
    return module_vault


@pytest.mark.postgres
def test_full_refresh_keeps_history_unless_the_var_names_the_model(vault):
    vault.write_hub()
    load_first_batch(vault)
    vault.run("--full-refresh")
    assert vault.count_rows("sat") == vault.count_rows("hub") == 2
    vault.run("--select", "+sat", hubsat_allow_full_refresh=["sat"])
    assert vault.count_rows("sat") == 2

    vault.run("--full-refresh", hubsat_allow_full_refresh=["sat"])
    assert (vault.count_rows("sat"), vault.count_rows("hub")) == (1, 2)
    vault.write_satellite()
    vault.replace_source_rows(("K1", "x", "pink", day(2)))
    vault.run("--select", "+hist")
    assert vault.get_history() == [("pink", day(2), HIGH_DATE)], "the full refresh must also empty sat__repeats"


@pytest.mark.postgres
def test_var_that_lists_models_accepts_true_and_raises_for_an_unknown_name(vault):
    vault.create_stage("k text, colour text")
    vault.write_models(sat=SATELLITE)
    vault.load_batch(("K1", "red"))
    vault.write_hub()
    vault.replace_source_rows(("K2", "blue"))
    message = vault.run_expecting_error("--full-refresh", hubsat_allow_full_refresh=["hub", "satt"])
    assert_error(message, "unknown_model", "hubsat_allow_full_refresh", "'satt'")
    assert vault.get_rows("sat", "colour") == [("red",)]
    vault.run("--full-refresh", "--select", "+sat", hubsat_allow_full_refresh=True)
    assert vault.get_rows("sat", "colour") == [("blue",)]


@pytest.mark.parametrize(
    ("config", "code"),
    [
        ("unique_key='k_hk'", "invalid_config"),
        ("incremental_strategy='delete+insert'", "invalid_config"),
        ("materialized='table'", "invalid_config"),
        ("materialized='view'", "invalid_config"),
        ("full_refresh=true", "full_refresh_not_allowed"),
        ("on_schema_change='sync_all_columns'", "invalid_config"),
    ],
)
def test_config_that_would_overwrite_history_raises(read_only_vault, config, code):
    read_only_vault.write_models(sat=SATELLITE + f"{{{{ config({config}) }}}}")
    config_name = config.partition("=")[0]
    # The leading space rules out a match within a code or a var name.
    assert_error(read_only_vault.run_expecting_error("--select", "+sat"), code, "in sat:", f" {config_name}")
    assert read_only_vault.get_rows("sat", "colour") == [("red",)]


@pytest.mark.postgres
def test_user_tags_meta_and_hooks_still_apply(loaded_vault):
    hooks = "pre_hook='create table vault.before as select 1 as n', "
    hooks += "post_hook='create table vault.after as select count(*) as n from {{ this }}'"
    loaded_vault.write_models(sat=f"{{{{ config(tags='raw', meta={{'owner': 'crm'}}, {hooks}) }}}}" + SATELLITE)
    [run_result] = loaded_vault.run("--select", "tag:raw")
    assert run_result.node.config.meta["owner"] == "crm"
    assert loaded_vault.get_rows("before") + loaded_vault.get_rows("after") == [(1,), (2,)]


@pytest.mark.postgres
def test_failed_load_leaves_table_and_metadata_unchanged(loaded_vault):
    table_names = ["sat", "sat__loads", "sat__repeats"]
    rows_before = [loaded_vault.get_rows(name) for name in table_names]
    loaded_vault.write_models(sat=SATELLITE + "{{ config(post_hook='select * from no_such_table') }}")
    loaded_vault.insert_rows(("K2", "x", "blue", day(4)))
    assert "no_such_table" in loaded_vault.run_expecting_error()
    assert [loaded_vault.get_rows(name) for name in table_names] == rows_before


def assert_loaders_require_rehash(vault, *values):
    errors = vault.run_and_get_errors()
    assert set(errors) == {"hub", "sat"}
    for message in errors.values():
        assert_error(message, "key_definition_changed", "hubsat.rehash", *values)


@pytest.mark.parametrize(
    "key",
    ["other", ["k", "other"], {"columns": "k", "case_sensitive": True}, {"columns": "k", "prefix": "other"}],
    ids=["column", "added_column", "case_sensitive", "prefix"],
)
def test_changed_key_definition_requires_rehash(read_only_vault, key):
    read_only_vault.write_stage(valid_from="changed", keys={"k_hk": key})
    assert_loaders_require_rehash(read_only_vault, "k_hk")


@pytest.mark.postgres
@pytest.mark.parametrize(("var_name", "value"), [("hubsat_hash_type", "hex"), ("hubsat_hash_algorithm", "sha256")])
def test_changed_hash_var_requires_rehash(read_only_vault, var_name, value):
    read_only_vault.variables = {var_name: value}
    assert_loaders_require_rehash(read_only_vault, var_name)


@pytest.mark.postgres
def test_renamed_source_column_or_stage_can_keep_its_key(loaded_vault):
    loaded_vault.write_models(
        stg2=call_macro(
            "stage", "source('src', 'raw')", valid_from="changed", columns={"k": "other"}, keys={"K_HK": "K"}
        ),
        sat=call_macro("satellite", "ref('stg2')", key="k_hk", payload="colour"),
        hist=call_macro("history", "ref('sat')"),
    )
    loaded_vault.run("--select", "+hist")
    assert loaded_vault.get_history("X") == [("blue", day(2), HIGH_DATE)]


@pytest.mark.postgres
def test_changed_source_type_raises(read_only_vault):
    read_only_vault.write_stage(snapshot="changed")
    message = read_only_vault.run_expecting_error("--select", "+sat")
    assert_error(message, "table_definition_changed")
    assert re.search(r"\bvalid_from\b.*\bsnapshot\b", message)


@pytest.mark.postgres
def test_changed_table_kind_raises(read_only_vault):
    read_only_vault.write_models(sat=call_macro("multi_active_satellite", "ref('stg')", key="k_hk", payload="colour"))
    message = read_only_vault.run_expecting_error("--select", "+sat")
    assert_error(message, "table_definition_changed")
    assert re.search(r"\bkind\b.* satellite\b.* multi_active_satellite\b", message)


@pytest.mark.postgres
@scenario(
    source_columns="k text, p text",
    stage={"columns": {"short": "substr(k, 2)"}, "keys": {"k_hk": "k", "p_hk": "p", "short_hk": "short"}},
    models={
        "mismatched": call_macro("hub", "ref('stg')", key="p_hk", business_key="k"),
        "derived_hash_key": call_macro("hub", "ref('stg')", key="short_hk", business_key="k"),
        "derived_business_key": call_macro("hub", "ref('stg')", key="k_hk", business_key="short"),
    },
    batches=[[]],
    failing_batches=[0],
)
def test_business_key_of_another_hash_key_raises_unless_one_derives_from_the_other(result):
    [errors] = result.errors
    assert list(errors) == ["mismatched"]
    assert_error(errors["mismatched"], "business_key_mismatch")
    assert re.search(r"\bk_hk\b.*\bstg\b.*\bp_hk\b.*\bp\b", errors["mismatched"])
