"""erase and rehash act on lineage and data, and require a decision where those are inconclusive."""

import json

import pytest

from tests.erasure.helpers import erase_key, find_tables_with, find_undecided_models
from tests.harness.schema_reader import HIGH_DATE, get_hash_key
from tests.harness.vault import assert_error, call_macro, day

pytestmark = pytest.mark.postgres

RAW, STG = "source('src', 'raw')", "ref('stg')"


def get_entity_models(name, source, key="id", payload="name", **stage_arguments):
    """Returns the stage, hub and satellite of one entity, by model name."""
    stg = f"ref('stg_{name}')"
    return {
        f"stg_{name}": call_macro("stage", source, **{"keys": {f"{name}_hk": key}, **stage_arguments}),
        f"hub_{name}": call_macro("hub", stg, key=f"{name}_hk", business_key=key),
        f"sat_{name}": call_macro("satellite", stg, key=f"{name}_hk", payload=payload),
    }


def test_shared_psa_loses_only_rows_that_the_stages_map_to_the_key(vault):
    vault.create_psa(
        'code text, "Party No" integer, name text, since date', key=["code", "Party No"], valid_from="since"
    )
    derived_columns = {"kind": "lower(code)", "id": """'P-' || "Party No" """}
    vault.write_models(
        parties=call_macro("stage", "ref('psa')", columns=derived_columns),
        **get_entity_models("customer", "ref('parties')", where="kind = 'c' -- customers"),
        **get_entity_models("supplier", "ref('parties')", where="kind = 's'"),
    )
    vault.load_batch(
        ("C", 7, "Ana", day(1)), ("S", 7, "Acme", day(1)), ("C", 8, "Ben", day(1)), ("X", 8, "Bea", day(1))
    )
    erase_key(vault, "P-7", hub="hub_customer")
    vault.load_batch(("C", 7, "Ana Two", day(2)), ("S", 7, "Acme Ltd", day(2)))
    assert vault.get_rows("psa", "name") == [("Acme",), ("Acme Ltd",), ("Bea",), ("Ben",)]
    assert vault.get_rows("sat_supplier", "name") == [("Acme",), ("Acme Ltd",)]

    # No hub reads the rows with code X, so their entity is unknown.
    before = vault.dump_tables()
    assert find_undecided_models(vault, "P-8", hub="hub_customer") == {"psa"}
    assert vault.dump_tables() == before

    vault.replace_source_rows(("X", 7, "Ana Three", day(3)))
    assert_error(vault.run_and_get_errors("--select", "psa")["psa"], "erasure_undecided", "hub_customer")
    assert find_tables_with(vault, "Ana") == set()


def test_psas_that_split_one_source_are_erased_independently(vault):
    vault.create_source("kind text, id text, name text")
    for kind in ("customer", "supplier"):
        vault.write_models(
            **{f"psa_{kind}": call_macro("psa", RAW, key="id", where=f"kind = '{kind}'")},
            **get_entity_models(kind, f"ref('psa_{kind}')"),
        )
    vault.load_batch(("customer", "7", "Ana"), ("supplier", "7", "Acme"))
    erase_key(vault, "7", hub="hub_customer")
    vault.run()
    assert find_tables_with(vault, "Ana") == set()
    assert find_tables_with(vault, "Acme") == {"psa_supplier", "sat_supplier"}


def test_include_takes_a_condition_for_a_psa(vault):
    vault.create_psa("kind text, id text, name text, since date", key=["kind", "id"], valid_from="since")
    vault.write_models(**get_entity_models("customer", "ref('psa')", where="kind = 'c'"))
    vault.load_batch(("c", "7", "Ana", day(1)), ("lead", "7", "Ana Lead", day(1)), ("s", "7", "Acme", day(1)))
    include = {"psa": {"columns": "id", "where": "kind <> 's'"}}
    erase_key(vault, "7", hub="hub_customer", include=include)
    vault.run()
    assert vault.get_rows("psa", "name") == [("Acme",)]


def test_satellites_belong_to_a_hub_by_lineage_or_by_a_mart_and_never_by_name(vault):
    vault.create_source("id text, order_id text, name text, amount integer")
    for table in ("crm", "web", "tickets"):
        vault.create_source("client text, note text", table)
        vault.insert_rows(("7", f"{table} secret"), ("8", f"{table} plain"), to=table)
    vault.write_models(
        **get_entity_models("customer", RAW),
        stg_order=call_macro("stage", RAW, keys={"customer_hk": "order_id"}),
        hub_order=call_macro("hub", "ref('stg_order')", key="customer_hk", business_key="order_id"),
        sat_order=call_macro("satellite", "ref('stg_order')", key="customer_hk", payload="amount"),
        stg_again=call_macro("stage", RAW, columns={"person": "id"}, keys={"person_hk": "person"}),
        sat_again=call_macro("satellite", "ref('stg_again')", key="person_hk", payload="name"),
        psa_crm=call_macro("psa", "source('src', 'crm')", key="client"),
        stg_crm=call_macro("stage", "ref('psa_crm')", keys={"client_hk": "client"}),
        sat_crm=call_macro("satellite", "ref('stg_crm')", key="client_hk", payload="note"),
        stg_web=call_macro("stage", "source('src', 'web')", keys={"visitor_hk": "client"}),
        sat_web=call_macro("satellite", "ref('stg_web')", key="visitor_hk", payload="note"),
        stg_tickets=call_macro("stage", "source('src', 'tickets')", keys={"customer_hk": "client"}),
        sat_tickets=call_macro("satellite", "ref('stg_tickets')", key="customer_hk", payload="note"),
        dates=call_macro("as_of_dates", "'2024-01-01'", "'2024-01-02'"),
        dim=call_macro("dimension", "ref('hub_customer')", "[{'satellite': ref('sat_crm'), 'key': 'client_hk'}]"),
        pit=call_macro(
            "pit", "ref('hub_customer')", "[{'satellite': ref('sat_web'), 'key': 'visitor_hk'}]", "ref('dates')"
        ),
    )
    vault.load_batch(("7", "1", "Ana secret", 10), ("8", "7", "Ben", 20))
    assert find_undecided_models(vault, "7", hub="hub_customer") == {"sat_tickets"}
    erase_key(vault, "7", hub="hub_customer", include={"sat_tickets": "customer_hk"})
    vault.run()
    assert find_tables_with(vault, "secret") == {"crm", "web", "tickets"}
    assert vault.get_rows("sat_order", "amount") == [(10,), (20,)]
    assert [vault.count_rows(name) for name in ("sat_again", "psa_crm", "sat_crm", "sat_web", "sat_tickets")] == [1] * 5


def test_plain_models_and_dbt_snapshots_need_a_decision(vault):
    vault.create_psa("id integer, number integer, name text, since date", key="id", valid_from="since")
    snapshot = {"unique_key": "id", "strategy": "check", "check_cols": "all"}
    vault.write_file(
        "snapshots/snap.yml", json.dumps({"snapshots": [{"name": "snap", "relation": RAW, "config": snapshot}]})
    )
    vault.write_models(
        base="select number as id, name, since from {{ source('src', 'raw') }}",
        **get_entity_models("customer", "ref('base')", valid_from="since"),
        renamed="select customer_hk as owner, name, dv_valid_from, dv_load_ts, dv_record_source, dv_deleted"
        " from {{ ref('stg_customer') }}",
        sat_renamed=call_macro("satellite", "ref('renamed')", key="owner", payload="name"),
    )
    vault.insert_rows((1, 2, "Ana", day(1)), (2, 3, "Ben", day(1)))
    vault.run_command("build")
    before = vault.dump_tables()
    assert find_undecided_models(vault, 2, hub="hub_customer") == {"psa", "sat_renamed", "snap"}
    assert vault.dump_tables() == before

    include = {"psa": "number", "sat_renamed": "owner"}
    erase_key(vault, 2, hub="hub_customer", include=include, keep="snap")
    vault.insert_rows((1, 2, "Ana Two", day(2)))
    vault.write_models(psa_later=call_macro("psa", RAW, key="id", valid_from="since"))
    errors = vault.run_and_get_errors()
    assert list(errors) == ["psa_later"]
    assert_error(errors["psa_later"], "erasure_undecided")

    vault.run_operation("erase", hub="hub_customer", reapply=True, include={"psa_later": "number"}, apply=True)
    vault.run()
    assert find_tables_with(vault, "Ana") == {"snap"}
    assert vault.get_rows("psa", "name") == vault.get_rows("psa_later", "name") == [("Ben",)]


def test_tables_loaded_from_an_erased_psa_retract_its_rows(vault):
    vault.create_psa("id text, buyer text, name text, status text, since date", key="id", valid_from="since")
    vault.write_models(
        stg=call_macro("stage", "ref('psa')", keys={"order_hk": "id", "buyer_hk": "buyer"}),
        hub=call_macro("hub", STG, key="buyer_hk", business_key="buyer"),
        sat_buyer=call_macro("satellite", STG, key="buyer_hk", payload="name"),
        sat_order=call_macro("satellite", STG, key="order_hk", payload="status"),
        sat_set=call_macro("multi_active_satellite", STG, key="order_hk", payload="status", where="status <> 'void'"),
        **{f"{name}_history": call_macro("history", f"ref('{name}')") for name in ("psa", "sat_order", "sat_set")},
    )
    vault.load_batch(
        ("O1", "B", "Ben", "new", day(1)),
        ("O1", "A", "Ana", "moved", day(2)),
        ("O1", "A", "Ana", "sent", day(4)),
        ("O2", "A", "Ana", "new", day(3)),
        ("O3", "B", "Ben", "open", day(3)),
    )
    erase_key(vault, "A")
    for _ in range(2):
        vault.run()
        for name in ("psa_history", "sat_order_history", "sat_set_history"):
            periods = vault.get_rows(name, "status, dv_valid_from, dv_valid_to")
            assert periods == [("new", day(1), day(2)), ("open", day(3), HIGH_DATE)], name
    assert find_tables_with(vault, "Ana") == set()


def test_rehash_needs_a_decision_for_untraced_hash_keys(vault):
    vault.create_stage("k text, colour text, since date", valid_from="since")
    vault.write_hub()
    vault.write_satellite()
    system_columns = "dv_valid_from, dv_load_ts, dv_record_source, dv_deleted"
    vault.write_models(
        renamed=f"select k_hk as owner, k, colour, {system_columns} from {{{{ ref('stg') }}}}",
        by_owner=call_macro("satellite", "ref('renamed')", key="owner", payload="colour"),
        by_colour=call_macro("satellite", "ref('renamed')", key="colour", payload="owner"),
        stg_other=call_macro("stage", RAW, valid_from="since", keys={"k_hk": "k"}, where="colour = 'red'"),
        other=call_macro("satellite", "ref('stg_other')", key="k_hk", payload="colour"),
    )
    vault.load_batch(("a", "red", day(1)))
    before = vault.dump_tables()
    vault.write_stage(valid_from="since", keys={"k_hk": {"columns": "k", "case_sensitive": True}})
    message = vault.run_operation_expecting_error("rehash", apply=True)
    for column in ("by_owner.owner", "by_colour.owner", "other.k_hk"):
        assert_error(message, "untraced_hash_key", f"{column} has keys of hub")
    assert vault.dump_tables() == before

    include = {"by_owner": {"owner": "hub"}, "by_colour": {"owner": "hub"}}
    vault.run_operation("rehash", include=include, keep="other", apply=True)
    vault.run()
    assert vault.get_rows("by_owner", "owner") == vault.get_rows("by_colour", "owner") == [(get_hash_key("a"),)]
    assert vault.get_rows("other", "k_hk") == [(get_hash_key("A"),)]
