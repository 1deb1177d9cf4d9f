"""Hubs, links and transactional links."""

from functools import partial

import pytest

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import ZERO_KEY, get_hash_key
from tests.harness.vault import assert_error, call_macro, day, get_stage_model

pytestmark = pytest.mark.postgres

STG = "ref('stg')"


def get_materialized_stage(materialized, **arguments):
    return f"{{{{ config(materialized='{materialized}') }}}}" + get_stage_model(**arguments)


@scenario(
    source_columns="k text, note text, event_ts date",
    stage={"valid_from": "event_ts"},
    models={"hub": call_macro("hub", STG, key="k_hk", business_key="k", extra="note")},
    batches=[
        [
            ("K1", "later", day(3)),
            (" k1", "first", day(2)),
            (" k1", "first", day(2)),
            (None, "null key", day(2)),
            ("", "blank", day(3)),
        ],
        [("k1 ", "earlier but late", day(1)), (None, "null key again", day(1)), ("K2", "new", day(1))],
    ],
)
def test_hub_stores_first_loaded_row_of_each_key(result):
    assert set(result.get_rows("hub", "k_hk, k, note, dv_valid_from")) == {
        (get_hash_key("K1"), " k1", "first", day(2)),
        (ZERO_KEY, None, "null key", day(2)),
        (get_hash_key("K2"), "K2", "new", day(1)),
    }
    assert result.count_rows("hub") == 3


@scenario(
    source_columns="k integer",
    stage={},
    models={
        "stg_ephemeral": get_materialized_stage("ephemeral", columns={"k": "k || 'x'"}),
        "hub": call_macro("hub", f"[{STG}, ref('stg_ephemeral')]", key="k_hk", business_key="k"),
    },
    batches=[[(1,)], [(1,), (2,)]],
)
def test_one_of_several_hub_sources_may_be_ephemeral(result):
    assert result.get_rows("hub", "k, k_hk") == [(k, get_hash_key(k.upper())) for k in ("1", "1x", "2", "2x")]


@pytest.mark.parametrize("materialized", ["view", "table", "ephemeral"])
@scenario(
    source_columns="region text, n integer, m integer",
    models=lambda materialized: {
        "stg": get_materialized_stage(
            materialized, keys={"a_hk": ["region", "n"], "m_hk": "m", "l_hk": ["a_hk", "m_hk"]}
        ),
        "hub_a": call_macro("hub", STG, key="a_hk", business_key=["region", "n"]),
        "hub_m": call_macro("hub", STG, key="m_hk", business_key="m"),
        "lnk": call_macro("link", STG, key="l_hk", hubs=["a_hk", "m_hk"]),
    },
    batches=[[("n", 1, 7), ("N", 1, 7), ("n", None, None)], [("n ", 1, 7), ("n", None, None), ("s", 1, 8)]],
)
def test_composite_and_numeric_keys_load_from_every_stage_materialization(result, materialized):
    assert result.get_rows("hub_a", "a_hk") == sorted((get_hash_key(key),) for key in ("N||1", "N||^^", "S||1"))
    assert result.get_rows("hub_m", "m, m_hk") == [(None, ZERO_KEY), (7, get_hash_key("7")), (8, get_hash_key("8"))]
    assert result.get_rows("lnk", "l_hk, a_hk, m_hk") == sorted(
        [
            (get_hash_key("N||1||7"), get_hash_key("N||1"), get_hash_key("7")),
            (get_hash_key("N||^^||^^"), get_hash_key("N||^^"), ZERO_KEY),
            (get_hash_key("S||1||8"), get_hash_key("S||1"), get_hash_key("8")),
        ]
    )


@scenario(
    source_columns={"north": "k text, event_ts date", "south": "id integer, loaded_at timestamp"},
    models={
        "stg_north": call_macro(
            "stage", "source('src', 'north')", keys={"k_hk": "k"}, valid_from="event_ts", load_ts="event_ts"
        ),
        "stg_south": call_macro("stage", "source('src', 'south')", keys={"id_hk": "id"}, load_ts="loaded_at"),
        "hub": call_macro(
            "hub",
            "[ref('stg_north'), {'source': ref('stg_south'), 'columns': {'k_hk': 'id_hk', 'k': 'id'}}]",
            key="k_hk",
            business_key="k",
        ),
    },
    batches=[
        {"north": [("1", day(5)), ("3", day(5))], "south": [(1, day(5)), (3, day(4))]},
        {"south": [(2, day(3))]},  # This load_ts is earlier than the loaded ones.
    ],
)
def test_hub_loads_sources_with_different_column_names_and_types(result):
    assert result.get_rows("hub", "k, k_hk, dv_record_source") == [
        ("1", get_hash_key("1"), f"src.{result.prefix}north"),
        ("2", get_hash_key("2"), f"src.{result.prefix}south"),
        ("3", get_hash_key("3"), f"src.{result.prefix}south"),
    ]


@scenario(
    source_columns="route text, origin text, destination text",
    stage={
        "keys": {
            "route_hk": "route",
            "a_hk": "origin",
            "b_hk": "destination",
            "ra_hk": ["route_hk", "a_hk"],
            "rb_hk": ["route_hk", "b_hk"],
        }
    },
    models={
        "lnk": call_macro(
            "link",
            "[{'source': ref('stg'), 'columns': {'l_hk': 'ra_hk', 'depot_hk': 'a_hk'}},"
            " {'source': ref('stg'), 'columns': {'l_hk': 'rb_hk', 'depot_hk': 'b_hk'}}]",
            key="l_hk",
            hubs=["route_hk", "depot_hk"],
        )
    },
    batches=[[("R1", "D1", "D2"), ("R1", "D2", "D2")]],
)
def test_link_reads_one_stage_with_two_column_mappings(result):
    assert result.get_rows("lnk", "depot_hk, l_hk") == sorted(
        [(get_hash_key("D1"), get_hash_key("R1||D1")), (get_hash_key("D2"), get_hash_key("R1||D2"))]
    )


@scenario(
    source_columns="van text, depot text, bay integer, op text",
    stage={
        "keys": {"van_hk": "van", "depot_hk": "depot", "van_depot_hk": ["van_hk", "depot_hk", "bay"]},
        "deleted": "op = 'D'",
    },
    models={"lnk": call_macro("link", STG, key="van_depot_hk", hubs=["van_hk", "depot_hk"], child_key="bay")},
    batches=[
        [("V1", None, 1, "I"), ("V1", "D1", 2, "I"), ("V1", "D1", 2, "I"), ("V2", None, 3, "D"), ("V3", "D1", 4, "D")]
    ],
)
def test_link_stores_null_keys_and_child_keys_but_skips_delete_with_partial_key(result):
    assert result.get_rows("lnk", "bay, van_hk, depot_hk") == [
        (1, get_hash_key("V1"), ZERO_KEY),
        (2, get_hash_key("V1"), get_hash_key("D1")),
        (4, get_hash_key("V3"), get_hash_key("D1")),
    ]


@scenario(
    source_columns="employee text, manager text",
    stage={"keys": {"employee_hk": "employee", "manager_hk": "manager", "l_hk": ["employee_hk", "manager_hk"]}},
    models={
        "hub": call_macro("hub", STG, key="employee_hk", business_key="employee"),
        "lnk": "{{ hubsat.link(ref('stg'), key='l_hk', hubs={'employee_hk': ref('hub'), 'manager_hk': ref('hub')}) }}",
        "eff": call_macro("effectivity_satellite", STG, link="ref('lnk')", key="l_hk", driver="employee_hk"),
    },
    batches=[[("K1", "K2")]],
)
def test_hierarchical_link_maps_two_columns_to_one_hub(result):
    assert result.get_rows("lnk", "employee_hk, manager_hk") == [(get_hash_key("K1"), get_hash_key("K2"))]
    assert result.get_rows("eff", "l_hk") == [(get_hash_key("K1||K2"),)]


@scenario(
    source_columns="region text, n integer, colour text",
    stage={"keys": {}},
    models={
        "hub": call_macro("hub", STG, key=["region", "n"]),
        "sat": call_macro("satellite", STG, key=["region", "n"], payload="colour"),
    },
    batches=[[("north", None, "red")], [("north", None, "red"), ("south", 1, "red")]],
)
def test_natural_key_may_have_null_part(result):
    assert result.get_rows("hub", "region, n") == result.get_rows("sat", "region, n") == [("north", None), ("south", 1)]


def get_payment_link(payload="amount"):
    return call_macro("transactional_link", STG, key="pay_hk", hubs="van_hk", child_key="receipt", payload=payload)


PAYMENT_COLUMNS = "van text, receipt integer, amount decimal(8, 2), note text, op text"
PAYMENT_STAGE = {"keys": {"van_hk": "van", "pay_hk": ["van_hk", "receipt"]}, "deleted": "op = 'D'"}
INITIAL_PAYMENTS = [("V1", 1, 10, "a", "I"), ("V1", 1, 10, "a", "I"), ("V1", 2, None, "b", "I")]
payment_scenario = partial(
    scenario, source_columns=PAYMENT_COLUMNS, stage=PAYMENT_STAGE, models={"lnk": get_payment_link()}
)


@payment_scenario(
    batches=[INITIAL_PAYMENTS, [("V1", 1, 10, "a", "I"), ("V1", 1, None, None, "D"), ("V1", 3, 5, "c", "I")]]
)
def test_transactional_link_stores_each_transaction_once(result):
    assert result.get_rows("lnk", "receipt, amount") == [(1, 10), (2, None), (3, 5)]


@payment_scenario(
    batches=[
        INITIAL_PAYMENTS,
        [("V1", 9, 1, "valid", "I"), ("V1", 1, 11, "a", "I")],
        [("V1", 9, 1, "valid", "I"), ("V1", 2, 11, "b", "I")],
        [("V1", 9, 1, "valid", "I"), ("V1", 4, 1, "d", "I"), ("V1", 4, 2, "d", "I")],
    ],
    failing_batches=[1, 2, 3],
)
def test_changed_transaction_payload_raises(result):
    messages = [errors["lnk"] for errors in result.errors[1:]]
    for message, receipt in zip(messages, [1, 2, 4], strict=True):
        assert_error(message, "changed_link_row", f"(van V1, receipt {receipt})")
    # One code covers a conflict with a stored row and a conflict between two staged rows.
    assert ["stored" in message for message in messages] == [True, True, False]
    assert result.count_rows("lnk") == 2


def test_added_payload_column_does_not_change_stored_transactions(vault):
    vault.create_stage(PAYMENT_COLUMNS, **PAYMENT_STAGE)
    vault.write_models(lnk=get_payment_link())
    vault.load_batch(*INITIAL_PAYMENTS)
    vault.write_models(lnk=get_payment_link(["amount", "note"]))
    for _ in range(2):
        vault.load_batch(("V1", 1, 10, "a", "I"), ("V1", 3, 5, "c", "I"))
    assert vault.get_rows("lnk", "receipt, note") == [(1, None), (2, None), (3, "c")]
