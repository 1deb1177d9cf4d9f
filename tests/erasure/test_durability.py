"""Later loads exclude an erased key after any change to the models or the target."""

import shutil

import pytest
from dbt_common.clients.jinja import template_cache

from tests.erasure.helpers import erase_key, find_tables_with
from tests.harness.vault import assert_error, call_macro, day
from tests.stored_format.test_stored_format import restore_fixture
from tooling.stored_format import SOURCE_ROWS

pytestmark = pytest.mark.postgres

STG = "ref('stg')"


@pytest.fixture
def erased_vault(vault):
    """A vault whose source still has the erased key k, as 'k' and as ' K'."""
    vault.create_psa("k text, shop text, colour text, since date", valid_from="since")
    vault.write_stage(valid_from="since")
    vault.write_models(
        hub=call_macro("hub", STG, key="k_hk", business_key="k"),
        sat=call_macro("satellite", STG, key="k_hk", payload="colour"),
    )
    vault.load_batch(("k", "n", "secret", day(1)), (" K", "n", "secret too", day(2)), ("j", "n", "plain", day(1)))
    erase_key(vault, "k")
    return vault


def assert_key_is_erased(vault):
    assert find_tables_with(vault, "secret") == set()
    assert vault.get_rows("sat", "colour") == [("plain",)]


def test_erasure_survives_full_refresh_under_new_key_definitions(erased_vault):
    erased_vault.variables = {"hubsat_allow_full_refresh": True, "hubsat_hash_algorithm": "sha256"}
    erased_vault.write_stage(
        valid_from="since", keys={"k_hk": {"columns": ["shop", "k"], "case_sensitive": True, "trim": False}}
    )
    erased_vault.run("--full-refresh")
    assert_key_is_erased(erased_vault)

    # The old digest cannot be computed from a part that is derived in another way.
    erased_vault.write_stage(valid_from="since", columns={"k": "'C-' || k"})
    errors = erased_vault.run_and_get_errors("--full-refresh")
    assert set(errors) == {"psa", "sat"}
    for message in errors.values():
        assert_error(message, "erased_key_definition_changed")
    assert_key_is_erased(erased_vault)


def test_erasure_survives_rehash_and_reapply_accepts_a_rewritten_key_expression(erased_vault):
    keys = {"k_hk": {"columns": "k", "case_sensitive": True, "trim": False}}
    erased_vault.write_stage(valid_from="since", keys=keys)
    erased_vault.run_operation("rehash", apply=True)
    erased_vault.run()
    assert_key_is_erased(erased_vault)

    erased_vault.replace_source_rows(("k", "n", "secret", day(3)))
    erased_vault.write_stage(valid_from="since", keys=keys, columns={"k": "k || ''"})
    assert_error(erased_vault.run_and_get_errors()["sat"], "erased_key_definition_changed")
    erased_vault.run_operation("erase", hub="hub", reapply=True, apply=True)
    erased_vault.run()
    assert_key_is_erased(erased_vault)


def test_erasure_survives_renamed_and_moved_models(erased_vault):
    hub = call_macro("hub", STG, key="k_hk", business_key="k")
    try:
        erased_vault.write_models(hub="{{ config(alias='hub_customer', schema='hubs') }}" + hub)
        erased_vault.run()
        assert_key_is_erased(erased_vault)

        # The second erasure list is in a schema that no model uses after the next rename.
        erased_vault.insert_rows(("i", "n", "secret", day(1)))
        erased_vault.run()
        erase_key(erased_vault, "i")
        (erased_vault.project_directory / "models/hub.sql").unlink()
        (erased_vault.project_directory / "models/sat.sql").rename(
            erased_vault.project_directory / "models/sat_person.sql"
        )
        erased_vault.write_models(hub_person=hub)
        erased_vault.run()
        assert find_tables_with(erased_vault, "secret") == set() and erased_vault.count_rows("sat_person") == 1

        (erased_vault.project_directory / "models/hub_person.sql").unlink()
        assert_error(erased_vault.run_and_get_errors("--select", "sat_person")["sat_person"], "orphaned_erasure_list")
    finally:
        erased_vault.execute_sql("drop schema if exists vault_hubs cascade")


def test_renamed_model_of_include_needs_a_new_decision(vault):
    vault.create_stage("k text, colour text")
    vault.write_hub()
    vault.write_models(sat=call_macro("satellite", STG, key="k_hk", payload="colour"))
    vault.create_source("ticket text, author text, note text", "raw_tickets")
    tickets = call_macro("psa", "source('src', 'raw_tickets')", key="ticket")
    vault.write_models(tickets=tickets)
    vault.insert_rows(("T1", "k", "secret"), ("T2", "j", "plain"), to="raw_tickets")
    vault.load_batch(("k", "red"))
    erase_key(vault, "k", include={"tickets": "author"})

    (vault.project_directory / "models/tickets.sql").rename(vault.project_directory / "models/psa_tickets.sql")
    assert_error(vault.run_and_get_errors()["psa_tickets"], "erasure_undecided")
    vault.run_operation("erase", hub="hub", reapply=True, include={"psa_tickets": "author"}, apply=True)
    vault.run()
    assert vault.get_rows("psa_tickets", "note") == [("plain",)]


@pytest.mark.parametrize("command", ["clone", "defer"])
def test_erasure_applies_to_a_target_that_reads_production(erased_vault, command):
    erased_vault.run_command("--write-json", "parse")
    shutil.copytree(
        erased_vault.project_directory / "target", erased_vault.project_directory / "state", dirs_exist_ok=True
    )
    state = ["--state", str(erased_vault.project_directory / "state")]
    erased_vault.write_profile(schema="dev")
    try:
        if command == "clone":
            erased_vault.run_command("clone", "--select", "stg", "sat", *state)
        erased_vault.run("--select", "sat", "psa", *(["--defer", *state] if command == "defer" else []))
        assert (
            erased_vault.execute_sql("select colour from dev.sat union all select colour from dev.psa")
            == [("plain",)] * 2
        )
    finally:
        erased_vault.execute_sql("drop schema if exists dev cascade")


def test_erasure_applies_in_every_thread(erased_vault, monkeypatch):
    """The hubs that sort before `hub` make it likely that a thread sees a cache while another fills it."""
    other_keys = {f"hk_{number}": ["k", "shop"] for number in range(20)}
    satellites = {f"sat_{number}": call_macro("satellite", STG, key="k_hk", payload="colour") for number in range(4)}
    erased_vault.write_stage(valid_from="since", keys={"k_hk": "k", **other_keys})
    erased_vault.write_models(
        **{f"a_{key}": call_macro("hub", STG, key=key, business_key=["k", "shop"]) for key in other_keys}
    )
    erased_vault.write_models(**satellites)
    erased_vault.run("--select", "stg")
    # Compiling the macros again makes the threads interleave. Later tests get the filled cache back.
    monkeypatch.setattr(template_cache, "file_cache", {})
    erased_vault.run("--select", *satellites, "--threads", "4")
    assert [erased_vault.get_rows(name, "colour") for name in satellites] == [[("plain",)]] * 4


def test_erasure_of_stored_format_1_survives_a_new_key_definition(vault):
    restore_fixture(vault)
    stage = vault.project_directory / "models/stg_customers.sql"
    stage.write_text(stage.read_text().replace("'prefix': 'region'", "'prefix': 'region', 'case_sensitive': true"))
    vault.variables = {"hubsat_allow_full_refresh": True, "hubsat_hash_algorithm": "sha256"}
    vault.replace_source_rows(*SOURCE_ROWS["raw_customers"], to="raw_customers")
    vault.run("--full-refresh", "--select", "stg_customers", "hub_customer")
    vault.run("--full-refresh", "--select", "sat_customer")
    loaded_keys = "customer_hk in (select customer_hk from vault.sat_customer)"
    assert vault.get_rows("hub_customer", "customer_id", f"not {loaded_keys}") == [("C9",)]


def test_new_constant_prefix_fails_and_erasure_survives_a_new_key_part_type(vault):
    def recreate_source(key_type):
        vault.execute_sql("drop table if exists vault.raw cascade")
        vault.execute_sql(f"create table vault.raw (k {key_type}, colour text)")
        vault.insert_rows((day(1), "secret"), (day(2), "plain"))

    keys = {"k_hk": {"columns": "k", "prefix": "shop"}}
    vault.create_stage("k date, colour text", keys=keys, columns={"shop": "'north'"})
    vault.write_hub()
    vault.write_models(sat=call_macro("satellite", STG, key="k_hk", payload="colour"))
    recreate_source("date")
    vault.run()
    erase_key(vault, "2024-01-01")

    vault.write_stage(keys=keys, columns={"shop": "'N'"})
    assert_error(vault.run_and_get_errors("--full-refresh", "--select", "sat")["sat"], "erased_key_definition_changed")
    vault.write_stage(keys=keys, columns={"shop": "'north'"})
    recreate_source("timestamp")
    vault.run("--full-refresh", "--select", "stg", "sat", hubsat_allow_full_refresh="sat")
    assert_key_is_erased(vault)
