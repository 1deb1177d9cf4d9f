"""Models in which the rows of an erased key are hard to distinguish from those of another entity."""

import pytest

from tests.erasure.helpers import erase_key, find_tables_with, find_undecided_models
from tests.harness.schema_reader import get_hash_key
from tests.harness.vault import assert_error, call_macro, day

pytestmark = pytest.mark.postgres

STG = "ref('stg')"
LINK_KEYS = {"k_hk": "k", "p_hk": "p", "kp_hk": ["k_hk", "p_hk"]}


def test_satellites_are_erased_before_the_link_or_psa_that_identifies_their_rows(vault):
    vault.create_psa("k text, p text, note text, since date", key=["k", "p"], valid_from="since")
    vault.write_models(
        stg=call_macro("stage", "ref('psa')", keys={**LINK_KEYS, "event_hk": ["k_hk", "p_hk", "since"]}),
        hub=call_macro("hub", STG, key="k_hk", business_key="k"),
        lnk=call_macro("link", STG, key="kp_hk", hubs=["k_hk", "p_hk"], virtual=True),
        sat=call_macro("satellite", STG, key="kp_hk", payload="note"),
        link_event=call_macro("transactional_link", STG, key="event_hk", hubs=["k_hk", "p_hk"], payload="since"),
        sat_event=call_macro("satellite", STG, key="event_hk", payload="note"),
    )
    vault.load_batch(("A", "P1", "secret", day(1)), ("B", "P2", "plain", day(1)))
    erase_key(vault, "A", include={"link_event": "k_hk"})
    assert find_tables_with(vault, "secret") == set()
    assert vault.count_rows("sat") == vault.count_rows("sat_event") == vault.count_rows("link_event") == 1


def test_natural_keys_of_another_driving_key_or_hub_need_a_decision(vault):
    vault.create_stage("k text, p text, address text, since date", keys={}, valid_from="since")
    vault.write_models(
        hub=call_macro("hub", STG, key="k"),
        hub_order=call_macro("hub", STG, key="p"),
        lnk=call_macro("link", STG, key=["k", "p"], hubs=["k", "p"]),
        sat=call_macro("satellite", STG, link="ref('lnk')", key=["k", "p"], driver="p", payload="address"),
        hub_address=call_macro("hub", STG, key=["k", "address"]),
        sat_address=call_macro("satellite", STG, key=["k", "address"], payload="p"),
        hist=call_macro("history", "ref('sat')", link="ref('lnk')"),
    )
    vault.load_batch(("B", "P1", "first", day(1)), ("A", "P1", "secret", day(3)))
    assert find_undecided_models(vault, "A") == {"sat", "sat_address"}
    erase_key(vault, "A", include={"sat": "k"}, keep="sat_address")
    assert vault.get_rows("hist", "address, dv_valid_to") == [("first", day(3))]


def test_tables_with_copies_of_the_key_or_of_looked_up_columns_need_a_decision(vault):
    vault.create_psa("id text, name text, since date", key="id", valid_from="since")
    vault.create_psa(
        "number text, buyer text, status text, since date", name="orders", key="number", valid_from="since"
    )
    vault.write_models(
        stg=call_macro("stage", "ref('psa')", keys={"k_hk": "id"}),
        hub=call_macro("hub", STG, key="k_hk", business_key="id"),
        sat=call_macro("satellite", STG, key="k_hk", payload="name"),
        joined=call_macro(
            "psa_join", "ref('orders')", "[{'psa': ref('psa'), 'on': {'buyer': 'id'}, 'columns': 'name'}]"
        ),
        stg_order=call_macro("stage", "ref('joined')", keys={"order_hk": "number"}),
        stg_buyer=call_macro(
            "stage", "ref('orders')", keys={"k_hk": "buyer", "o_hk": "number", "l_hk": ["k_hk", "o_hk"]}
        ),
        lnk=call_macro("link", "ref('stg_buyer')", key="l_hk", hubs=["k_hk", "o_hk"]),
        hub_order=call_macro("hub", "ref('stg_order')", key="order_hk", business_key="number"),
        sat_order=call_macro("satellite", "ref('stg_order')", key="order_hk", payload=["status", "name"]),
    )
    vault.insert_rows(("O1", "A", "new", day(2)), ("O2", "B", "new", day(2)), to="raw_orders")
    vault.load_batch(("A", "secret", day(1)), ("B", "Ben", day(1)))
    assert find_undecided_models(vault, "A") == {"orders", "sat_order"}


def test_erasing_a_manager_keeps_the_employees(vault):
    vault.create_psa("id text, manager text, name text, role text, since date", key="id", valid_from="since")
    keys = {"k_hk": "id", "manager_hk": "manager", "l_hk": ["k_hk", "manager_hk"]}
    vault.write_models(
        stg=call_macro("stage", "ref('psa')", keys=keys),
        hub=call_macro("hub", STG, key="k_hk", business_key="id"),
        lnk=call_macro("link", STG, "hubs={'k_hk': ref('hub'), 'manager_hk': ref('hub')}", key="l_hk"),
        sat=call_macro("satellite", STG, key="k_hk", payload="name"),
        sat_reporting=call_macro("satellite", STG, key="l_hk", payload="role"),
    )
    vault.load_batch(("A", "C", "Ana", "x", day(1)), ("B", "A", "Ben", "y", day(1)), ("C", None, "Cy", "z", day(1)))
    assert find_undecided_models(vault, "A") == {"psa"}
    erase_key(vault, "A", include={"psa": "id"})
    vault.insert_rows(("B", "A", "Ben Two", "y", day(2)))
    vault.run()
    assert vault.get_rows("psa", "name") == vault.get_rows("sat", "name") == [("Ben",), ("Ben Two",), ("Cy",)]
    assert vault.get_rows("sat_reporting", "role") == [("z",)]


def test_key_expression_is_not_evaluated_on_rows_that_a_filter_excludes(vault):
    vault.create_psa("kind text, id text, name text, since date", key=["kind", "id"], valid_from="since")
    vault.write_models(
        customers=call_macro("stage", "ref('psa')", where="kind = 'c'"),
        stg=call_macro("stage", "ref('customers')", columns={"k": "cast(id as integer)"}, keys={"k_hk": "k"}),
        hub=call_macro("hub", STG, key="k_hk", business_key="k"),
        sat=call_macro("satellite", STG, key="k_hk", payload="name"),
    )
    vault.load_batch(("c", "7", "secret", day(1)), ("c", "8", "Ben", day(1)), ("s", "S-1", "Acme", day(1)))
    assert find_undecided_models(vault, 7) == {"psa"}
    erase_key(vault, 7, include={"psa": "id"})
    vault.run()
    assert vault.get_rows("psa", "name") == [("Acme",), ("Ben",)]


def test_link_satellite_with_keys_that_its_link_lacks_needs_a_decision(vault):
    vault.create_stage("k text, p text, note text", keys=LINK_KEYS)
    vault.write_models(
        hub=call_macro("hub", STG, key="k_hk", business_key="k"),
        lnk=call_macro("link", STG, key="kp_hk", hubs=["k_hk", "p_hk"], where="p is not null"),
        sat=call_macro("satellite", STG, key="kp_hk", payload="note"),
    )
    vault.load_batch(("A", None, "secret"), ("B", "P2", "plain"))
    assert find_undecided_models(vault, "A") == {"sat"}


def test_link_satellite_is_erased_through_sequence_keys(vault):
    vault.create_psa("k text, p text, note text, since date", key=["k", "p"], valid_from="since")
    vault.write_models(
        stg=call_macro("stage", "ref('psa')"),
        hub=call_macro("hub", STG, business_key="k", sequence="k_seq"),
        hub_p=call_macro("hub", STG, business_key="p", sequence="p_seq"),
        keyed=call_macro("key_lookup", STG, "[ref('hub'), ref('hub_p')]"),
        lnk=call_macro("link", "ref('keyed')", hubs=["k_seq", "p_seq"], sequence="l_seq"),
        keyed_link=call_macro("key_lookup", "ref('keyed')", "[ref('lnk')]"),
        sat=call_macro("satellite", "ref('keyed_link')", key="l_seq", payload="note"),
    )
    vault.load_batch(("A", "P1", "secret", day(1)), ("B", "A", "plain", day(1)))
    erase_key(vault, "A")
    assert find_tables_with(vault, "secret") == set()
    vault.load_batch(("A", "P3", "secret", day(2)), ("B", "A", "plain", day(1)))
    assert find_tables_with(vault, "secret") == set() and vault.count_rows("sat") == 1


def test_new_tables_with_the_key_in_another_column_fail_to_load(vault):
    vault.create_stage("k text, colour text")
    vault.write_hub()
    vault.write_models(sat=call_macro("satellite", STG, key="k_hk", payload="colour"))
    vault.create_source("ticket text, k text, note text", "tickets")
    vault.insert_rows(("T1", "A", "secret"), to="tickets")
    vault.load_batch(("A", "red"))
    erase_key(vault, "A")
    vault.write_models(
        psa_tickets=call_macro("psa", "source('src', 'tickets')", key="ticket"),
        sat_colour=call_macro("satellite", STG, key="colour", payload="k_hk"),
    )
    errors = vault.run_and_get_errors()
    assert set(errors) == {"psa_tickets", "sat_colour"}
    for message in errors.values():
        assert_error(message, "erasure_undecided")


def test_include_follows_derived_columns_and_prefixes(vault):
    vault.create_psa("id text, shop text, buyer text, note text, since date", key="id", valid_from="since")
    vault.create_psa("id text, shop text, client text", name="tickets", key="id")
    keys = {"k_hk": {"columns": "k", "prefix": "shop"}}
    vault.write_models(
        stg=call_macro("stage", "ref('psa')", columns={"k": "'C-' || buyer"}, keys=keys),
        hub=call_macro("hub", STG, key="k_hk", business_key="k"),
    )
    vault.insert_rows(("T1", "N", "C-7"), ("T2", "S", "C-7"), to="raw_tickets")
    vault.load_batch(("O1", "N", "7", "secret", day(1)), ("O2", "S", "7", "plain", day(1)))
    key = {"k_hk": get_hash_key("N||C-7")}
    assert "have the key in shop, buyer" in vault.run_operation("erase", hub="hub", key=key)
    message = vault.run_operation_expecting_error("erase", hub="hub", key=key, include={"tickets": "client"})
    assert_error(message, "erasure_include_mismatch", "tickets", "client")
    erase_key(vault, key, include={"psa": ["shop", "buyer"], "tickets": ["shop", "client"]})
    vault.run()
    assert (vault.get_rows("psa", "note"), vault.get_rows("tickets", "id")) == ([("plain",)], [("T2",)])


def test_include_must_specify_whether_a_column_holds_a_sequence_key(vault):
    vault.create_stage("k integer, name text", keys={})
    vault.write_models(
        hub=call_macro("hub", STG, business_key="k", sequence="k_seq"),
        keyed=call_macro("key_lookup", STG, "[ref('hub')]"),
        renamed="select k_seq as owner, name, dv_valid_from, dv_load_ts, dv_record_source, dv_deleted"
        " from {{ ref('keyed') }}",
        sat=call_macro("satellite", "ref('renamed')", key="owner", payload="name"),
    )
    vault.load_batch((2, "secret"), (3, "Ben"))
    message = vault.run_operation_expecting_error("erase", hub="hub", key=2, include={"sat": "owner"})
    assert_error(message, "erasure_include_mismatch", "owner", "holds")
    erase_key(vault, 2, include={"sat": {"columns": "owner", "holds": "sequence"}})
    vault.run()
    assert vault.get_rows("sat", "name") == [("Ben",)]


def test_source_with_a_prefix_keeps_its_own_key_of_the_same_value(vault):
    vault.create_psa("k text, name text, since date", valid_from="since")
    vault.create_psa("k text, name text, since date", name="erp", valid_from="since")
    erp_keys = {"k_hk": {"columns": "k", "prefix": "system"}}
    vault.write_models(
        stg=call_macro("stage", "ref('psa')", keys={"k_hk": "k"}),
        stg_erp=call_macro("stage", "ref('erp')", columns={"system": "'erp'"}, keys=erp_keys),
        hub=call_macro("hub", "[ref('stg'), ref('stg_erp')]", key="k_hk", business_key="k"),
        sat=call_macro("satellite", STG, key="k_hk", payload="name"),
        sat_erp=call_macro("satellite", "ref('stg_erp')", key="k_hk", payload="name"),
    )
    vault.insert_rows(("7", "Ben", day(1)), to="raw_erp")
    vault.load_batch(("7", "secret", day(1)))
    erase_key(vault, {"k_hk": get_hash_key("7")})
    vault.insert_rows(("7", "Ben Two", day(2)), to="raw_erp")
    vault.run()
    assert (vault.get_rows("erp", "name"), vault.get_rows("sat_erp", "name")) == ([("Ben",), ("Ben Two",)],) * 2
    assert find_tables_with(vault, "secret") == set()


def test_invalid_decisions_fail_before_anything_is_erased(vault):
    vault.create_stage("k text, p text, note text", keys=LINK_KEYS)
    vault.write_models(
        hub=call_macro("hub", STG, key="k_hk", business_key="k"),
        lnk=call_macro("link", STG, key="kp_hk", hubs=["k_hk", "p_hk"]),
        sat=call_macro("satellite", STG, key="kp_hk", payload="note"),
    )
    vault.load_batch(("A", "P1", "secret"))
    before = vault.dump_tables()
    for code, arguments in [
        ("nothing_erased", {"reapply": True}),
        ("conflicting_arguments", {"key": "A", "reapply": True}),
        ("conflicting_arguments", {"key": "A", "keep": "sat", "include": {"sat": "k_hk"}}),
    ]:
        assert_error(vault.run_operation_expecting_error("erase", hub="hub", apply=True, **arguments), code)
    message = vault.run_operation_expecting_error("rehash", include={"sat": {"kp_hk": "sat"}}, apply=True)
    assert_error(message, "invalid_key_owner", "sat.kp_hk")
    assert vault.dump_tables() == before

    vault.execute_sql("drop table vault.lnk")
    assert_error(vault.run_operation_expecting_error("erase", hub="hub", key="A", apply=True), "erased_key_not_found")
    assert vault.get_rows("sat", "note") == [("secret",)]
