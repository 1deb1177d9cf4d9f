"""The operation rehash."""

import pytest

from tests.harness.every_loader import (
    FIRST_BATCH,
    KEYS,
    SECOND_BATCH,
    TABLE_NAMES,
    TIME_ARGUMENTS,
    dump_loaded_rows,
    make_row,
    write_every_loader,
)
from tests.harness.schema_reader import get_hash_key
from tests.harness.vault import assert_error, call_macro, day
from tests.operations.helpers import remove_other_models

STG = "ref('stg')"
NULL_KEY_ROWS = [make_row(None, "P1", "grey", 1, 10), make_row("K4", None, "grey", 2, 10)]
CONSTANT_COLUMNS = {"shop": "'north'"}
PREFIXED_STAGE = {"keys": {**KEYS, "k_hk": {"columns": "k", "prefix": "shop"}}, "columns": CONSTANT_COLUMNS}
# The old vars, the new vars, and the new arguments of the stage.
MIGRATIONS = {
    "algorithm": ({}, {"hubsat_hash_algorithm": "sha256"}, {}),
    "type": ({"hubsat_hash_type": "binary"}, {"hubsat_hash_type": "hex"}, {}),
    "definition": ({"hubsat_hash_profile": "datavault4dbt"}, {"hubsat_hash_type": "hex"}, PREFIXED_STAGE),
}
EVERY_LOADER = [*TABLE_NAMES, "hub_p", "wide", "coded_link", "by_code"]


def dump_rehashed_tables(vault, model_names):
    """Returns the rows of the loaders, of their __repeats tables and of their __from_<source> tables."""
    metadata_tables = [name for name in vault.list_relations() if name.endswith(("__repeats", "_stg", "_psa"))]
    return dump_loaded_rows(vault, model_names + metadata_tables, ("dv_load_id", "dv_updated_by", "dv_load_number"))


def configure_keys(vault, variables, stage_arguments):
    vault.variables = {"hubsat_ghost_records": True, **variables}
    vault.write_stage(**{"keys": KEYS, **TIME_ARGUMENTS, **stage_arguments})


def create_vault(vault, model_names, variables, stage_arguments):
    write_every_loader(vault)
    configure_keys(vault, variables, stage_arguments)
    vault.write_models(
        hub_p=call_macro("hub", STG, key="p_hk", business_key="p"),
        events=call_macro(
            "transactional_link", STG, key="event_hk", hubs=["k_hk", "p_hk"], payload="event_ts", where="k is not null"
        ),
        wide=call_macro("satellite", STG, key="k_hk", payload=["p_hk", "colour"], end_dates=True, zero_records=True),
        coded_link=call_macro("link", STG, key="kp_hk", hubs="p_hk", child_key="k"),
        by_code=call_macro("effectivity_satellite", STG, link="ref('coded_link')", key="kp_hk", driver="k"),
    )
    remove_other_models(vault, model_names)


def create_hub_and_satellite(vault, columns, **stage_arguments):
    vault.create_stage(columns, **stage_arguments)
    vault.write_hub()
    vault.write_satellite()


@pytest.mark.parametrize(
    ("migration", "model_names"),
    [
        pytest.param("algorithm", ["hub", "psa", "parted", "multi"], id="algorithm"),
        pytest.param("type", ["hub", "sat"], id="type"),
        pytest.param(
            "definition",
            ["hub", "hub_p", "lnk", "events", "eff", "wide", "coded_link", "by_code"],
            id="definition",
            marks=pytest.mark.postgres,
        ),
        *[
            pytest.param(migration, EVERY_LOADER, id=f"{migration}_of_every_loader", marks=pytest.mark.exhaustive)
            for migration in MIGRATIONS
        ],
    ],
)
def test_rehashed_vault_equals_vault_loaded_with_the_new_keys(vault, migration, model_names):
    old_variables, new_variables, new_stage_arguments = MIGRATIONS[migration]
    create_vault(vault, model_names, new_variables, new_stage_arguments)
    vault.load_batch(*FIRST_BATCH, *NULL_KEY_ROWS)
    expected_first_state = dump_rehashed_tables(vault, model_names)
    vault.load_batch(*SECOND_BATCH)
    expected_second_state = dump_rehashed_tables(vault, model_names)

    vault.reset()
    create_vault(vault, model_names, old_variables, {})
    vault.load_batch(*FIRST_BATCH, *NULL_KEY_ROWS)
    configure_keys(vault, new_variables, new_stage_arguments)
    assert_error(vault.run_expecting_error("--select", "stg", "hub"), "key_definition_changed", "hubsat.rehash")
    before = vault.dump_tables()
    assert "rewrites k_hk in the 4 rows of hub." in vault.run_operation("rehash")
    assert vault.dump_tables() == before

    vault.run_operation("rehash", apply=True)
    assert dump_rehashed_tables(vault, model_names) == expected_first_state
    assert "finds every table as its model would make it" in vault.run_operation("rehash", apply=True)
    vault.load_batch(*SECOND_BATCH)
    assert dump_rehashed_tables(vault, model_names) == expected_second_state


@pytest.mark.postgres
def test_rehash_keeps_the_prefix_of_each_source_and_the_erasures(vault):
    vault.create_source("k text, shop text, colour text")
    for shop in "ns":
        keys = {"k_hk": {"columns": "k", "prefix": "code"}}
        stage = call_macro(
            "stage", "source('src', 'raw')", keys=keys, columns={"code": f"'{shop}'"}, where=f"shop = '{shop}'"
        )
        vault.write_file(f"models/stg_{shop}.sql", stage)
    vault.write_models(
        hub=call_macro("hub", "[ref('stg_n'), ref('stg_s')]", key="k_hk", business_key="k"),
        sat=call_macro("satellite", "ref('stg_s')", key="k_hk", payload="colour"),
    )
    vault.variables = {"hubsat_hash_algorithm": "sha256"}
    vault.load_batch(("1", "n", "red"), ("1", "s", "blue"), ("2", "s", "grey"))
    vault.run_operation("erase", hub="hub", key="2", apply=True)
    vault.variables = {}
    vault.run_operation("rehash", apply=True)
    vault.run()
    assert vault.get_rows("hub", "k_hk") == sorted((get_hash_key(text),) for text in ("N||1", "S||1", "S||2"))
    assert vault.get_rows("sat", "k_hk, colour") == [(get_hash_key("S||1"), "blue")]


@pytest.mark.postgres
def test_rehash_fails_if_keys_collide_or_cannot_be_recomputed(vault):
    keys = {"k_hk": {"columns": "k", "case_sensitive": True}}
    create_hub_and_satellite(vault, "k text, shop text, colour text", keys=keys)
    vault.load_batch(("a", "n", "red"), ("A", "n", "blue"), ("b", "n", "grey"))
    before = vault.dump_tables()

    vault.write_stage()
    message = vault.run_operation_expecting_error("rehash", apply=True)
    assert_error(message, "rehash_key_collision", get_hash_key("a"), get_hash_key("A"))

    vault.write_stage(keys={"k_hk": ["k", "shop"]})
    assert_error(vault.run_operation_expecting_error("rehash", apply=True), "key_part_not_stored", "shop")
    assert vault.dump_tables() == before

    vault.execute_sql("delete from vault.hub where k = 'a'")
    vault.write_stage()
    message = vault.run_operation_expecting_error("rehash", apply=True)
    assert_error(message, "orphaned_hash_key", f"k_hk {get_hash_key('a')} in sat")


@pytest.mark.postgres
def test_rehash_reports_discarded_deletes_of_keys_that_the_psa_never_stored(vault):
    vault.create_psa("k text, colour text, since date, is_deleted boolean", valid_from="since", deleted="is_deleted")
    vault.load_batch(("K1", "red", day(1), False), ("K1", "red", day(3), False), ("K2", None, day(2), True))
    vault.variables = {"hubsat_hash_algorithm": "sha256"}
    assert "forgets 1 deletes of keys that psa never had" in vault.run_operation("rehash", apply=True)
    assert vault.get_rows("psa__repeats", "dv_key_hash") == vault.get_rows("psa", "dv_key_hash")


@pytest.mark.postgres
def test_failed_rehash_rolls_back(vault):
    create_hub_and_satellite(vault, "k text, colour text")
    vault.load_batch(("a", "red"))
    vault.execute_sql("alter table vault.sat__loads drop column rows_late")
    before = vault.dump_tables()
    vault.variables = {"hubsat_hash_type": "hex"}
    # The engine rejects the insert into sat__loads, after the tables have been rewritten.
    assert "hubsat [" not in vault.run_operation_expecting_error("rehash", apply=True)
    assert vault.dump_tables() == before
    assert "uuid" in vault.get_column_types("hub")["k_hk"].lower()


@pytest.mark.postgres
def test_rehash_fails_if_a_constant_key_part_changes_the_zero_key(vault):
    create_hub_and_satellite(vault, "k text, colour text")
    vault.load_batch(("a", "red"), (None, "grey"))
    vault.write_stage(keys={"k_hk": ["shop", "k"]}, columns=CONSTANT_COLUMNS)
    assert_error(vault.run_operation_expecting_error("rehash", apply=True), "zero_key_changed", "prefix")


@pytest.mark.postgres
def test_erasure_survives_new_key_normalization_and_needs_its_hub_row(vault):
    create_hub_and_satellite(vault, "k text, colour text")
    vault.write_models(psa=call_macro("psa", "source('src', 'raw')", key="colour"))
    vault.load_batch(("a", "red"), ("b", "grey"))
    vault.run_operation("erase", hub="hub", key="a", include={"psa": "k"}, apply=True)
    vault.write_stage(keys={"k_hk": {"columns": "k", "case_sensitive": True}})
    vault.run_operation("rehash", apply=True)
    vault.run()
    assert vault.get_rows("psa", "colour") == vault.get_rows("sat", "colour") == [("grey",)]

    vault.execute_sql("delete from vault.hub where k = 'a'")
    vault.variables = {"hubsat_hash_algorithm": "sha256"}
    assert_error(vault.run_and_get_errors("--select", "psa")["psa"], "key_definition_changed", "hubsat.rehash")
    message = vault.run_operation_expecting_error("rehash", apply=True)
    assert_error(message, "erased_key_not_in_hub", "hub lacks 1 ", "hub__erased")
