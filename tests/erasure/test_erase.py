"""The operation erase."""

import pytest

from tests.erasure.helpers import erase_key, find_tables_with, find_undecided_models, parse_undecided_models
from tests.harness.every_loader import (
    FIRST_BATCH,
    SATELLITES,
    SECOND_BATCH,
    TABLE_NAMES,
    dump_loaded_rows,
    make_row,
)
from tests.harness.schema_reader import HIGH_DATE, get_hash_key
from tests.harness.vault import assert_error, call_macro, day
from tests.operations.helpers import write_loaders

STG = "ref('stg')"


@pytest.mark.parametrize(
    "model_names",
    [
        pytest.param(["psa", "hub", "lnk", "events", "sat", "eff", "sets", "parted"], id="selected_loaders"),
        pytest.param(TABLE_NAMES, id="every_loader", marks=pytest.mark.exhaustive),
    ],
)
def test_erased_key_is_removed_and_excluded_from_later_loads(vault, model_names):
    write_loaders(vault, model_names)
    satellite_names = [name for name in model_names if name in SATELLITES]
    secret_rows = [make_row("K9", "P1", "secret", 1, 10), make_row("K9", "P1", "secret", 3, 10)]
    for batch in (FIRST_BATCH + secret_rows, SECOND_BATCH):
        vault.load_batch(*batch)
    before, other_rows = vault.dump_tables(), vault.get_rows("sat", where=f"k_hk <> '{get_hash_key('K9')}'")
    output = vault.run_operation("erase", hub="hub", key=" k9")
    assert "removes 1 of the 7 rows of sat," in output
    assert parse_undecided_models(output) == {"events", "hub", "sets"}
    assert vault.dump_tables() == before
    arguments = {"hub": "hub", "key": " k9", "include": {"events": "k_hk", "sets": "k"}, "keep": "hub"}

    for _ in range(2):
        vault.run_operation("erase", **arguments, apply=True)
    assert find_tables_with(vault, "secret") == {"hub"}  # Its `extra` columns.
    assert find_tables_with(vault, get_hash_key("K9")) == {"hub", "hub__erased", "lnk", "eff__repeats"}
    assert vault.get_rows("sat") == other_rows
    assert vault.get_rows("sat__loads", "operation, rows_deleted", "operation is not null") == [("erase hub", 1)]

    expected_rows = dump_loaded_rows(vault, satellite_names)
    vault.replace_source_rows(*FIRST_BATCH, *SECOND_BATCH, *secret_rows, make_row("K9", "P1", "secret too", 7, 12))
    vault.write_file("models/schema.yml", "models: [{name: sat, data_tests: [hubsat.reconciles]}]")
    vault.write_models(new_satellite=call_macro("satellite", STG, key="k_hk", payload="colour"))
    vault.run_command("build")
    assert dump_loaded_rows(vault, satellite_names) == expected_rows
    vault.run("--full-refresh", hubsat_allow_full_refresh=satellite_names)
    assert find_tables_with(vault, "secret") == {"hub"}


@pytest.mark.postgres
@pytest.mark.exhaustive(only=["sequence_key"])
@pytest.mark.parametrize(
    "hub_arguments",
    [{"key": "k_hk", "business_key": "k"}, {"key": "k"}, {"business_key": "k", "sequence": "k_seq"}],
    ids=["hash_key", "natural_key", "sequence_key"],
)
def test_erase_follows_lineage_from_satellite_to_psa_and_lookup(vault, hub_arguments):
    vault.create_psa("id text, name text, kind text, snapshot_date date", key="id", snapshot="snapshot_date")
    vault.create_psa("person text, street text, since date", name="homes", key="person", valid_from="since")
    vault.create_psa("id text, label text, since date", name="kinds", key="id", valid_from="since")
    lookups = (
        "[{'psa': ref('homes'), 'on': {'k': 'person'}, 'columns': 'street'},"
        " {'psa': ref('kinds'), 'on': {'kind': 'id'}, 'columns': 'label'}]"
    )
    vault.write_models(
        stg=call_macro("stage", "ref('psa')", columns={"k": "id"}, keys={"k_hk": "k"}),
        joined=call_macro("psa_join", STG, lookups),
        hub=call_macro("hub", STG, **hub_arguments),
        keyed=call_macro("key_lookup", "ref('joined')", "[ref('hub')]")
        if "sequence" in hub_arguments
        else call_macro("stage", "ref('joined')"),
        sat=call_macro(
            "satellite", "ref('keyed')", key=hub_arguments.get("key", "k_seq"), payload=["name", "street", "label"]
        ),
        dim="{{ config(materialized='table') }}" + call_macro("history", "ref('sat')"),
    )
    vault.insert_rows(("A", "Ana secret", "A", day(1)), ("B", "Ben", "A", day(1)))
    vault.insert_rows(("a", "secret lane", day(1)), ("B", "High Street", day(1)), to="raw_homes")
    vault.insert_rows(("A", "private", day(1)), to="raw_kinds")
    vault.run()
    assert find_undecided_models(vault, "A") == {"kinds"}
    assert "builds them again: dim." in vault.run_operation("erase", hub="hub", key="A", keep="kinds", apply=True)
    assert find_tables_with(vault, "secret") == {"dim"}

    vault.insert_rows(("A", "Ana secret again", "A", day(2)))
    vault.run()
    assert find_tables_with(vault, "secret") == set()
    assert vault.get_rows("dim", "name, street, label, dv_valid_to") == [("Ben", "High Street", "private", day(2))]


@pytest.mark.postgres
def test_link_satellites_are_erased_unless_kept_or_driven_by_another_hub(vault):
    keys = {"k_hk": "k", "p_hk": "p", "kp_hk": ["k_hk", "p_hk"]}
    vault.create_psa("k text, p text, note text, since date", key="p", valid_from="since")
    vault.write_models(
        stg=call_macro("stage", "ref('psa')", keys=keys),
        hub=call_macro("hub", STG, key="k_hk", business_key="k"),
        lnk=call_macro("link", STG, key="kp_hk", hubs=["k_hk", "p_hk"]),
        notes=call_macro("satellite", STG, key="kp_hk", payload="note"),
        by_order=call_macro("satellite", STG, link="ref('lnk')", key="kp_hk", driver="p_hk", payload="note"),
    )
    vault.load_batch(("K1", "P1", "secret", day(1)), ("K2", "P2", "plain", day(1)))
    assert parse_undecided_models(vault.run_operation("erase", hub="hub", key="K1", keep="notes")) == {
        "by_order",
        "psa",
    }
    erase_key(vault, "K1", keep=["notes", "by_order", "psa"])
    assert find_tables_with(vault, "secret") == {"psa", "notes", "by_order"}
    erase_key(vault, "K1", keep=["psa", "by_order"])
    vault.replace_source_rows(("K1", "P3", "secret", day(2)))
    vault.run("--select", "psa", "notes")
    assert find_tables_with(vault, "secret") == {"psa", "by_order"}
    erase_key(vault, "K1", keep="by_order")
    assert find_tables_with(vault, "secret") == {"by_order"} and vault.get_rows("notes", "note") == [("plain",)]


@pytest.mark.postgres
def test_erase_requires_valid_arguments_and_exactly_one_hub_row(vault):
    vault.create_stage("k text, shop text, colour text", keys={"k_hk": {"columns": "k", "prefix": "shop"}})
    vault.write_hub()
    vault.write_satellite()
    vault.load_batch(("007", "N", "red"), ("007", "S", "blue"), ("7", "S", "grey"), (None, "S", "black"))
    for arguments, code, values in [
        ({"key": 7}, "unquoted_key_value", ["value 7 "]),
        ({"key": "8"}, "business_key_not_found", []),
        ({"key": [None]}, "business_key_not_found", []),
        ({"key": "x' or 'a' = 'a"}, "business_key_not_found", []),
        ({"key": ["7", "S"]}, "invalid_argument", ["hub: k."]),
        ({"key": "007"}, "ambiguous_business_key", ["2 keys", "k_hk"]),
        ({"key": "7", "keep": "satt"}, "unknown_model", ["'satt'", "'sat'"]),
        ({"key": "7", "include": {"sat": "color"}}, "unknown_column", ["'color'", "'colour'"]),
        ({"key": "7", "include": {"hub": "k"}}, "wrong_model_type", [" include ", " hub:"]),
        ({"key": "7", "hub": "sat"}, "wrong_model_type", [" sat ", " hub "]),
    ]:
        message = vault.run_operation_expecting_error("erase", **{"hub": "hub", **arguments}, apply=True)
        assert_error(message, code, *values)
    erase_key(vault, {"k_hk": get_hash_key("N||007")})
    vault.run()
    assert vault.get_rows("hist", "colour, dv_valid_to") == [("blue", HIGH_DATE), ("grey", HIGH_DATE)]
