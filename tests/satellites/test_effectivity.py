"""Effectivity satellites: driving keys and their sets of relationships."""

import pytest

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import HIGH_DATE, ZERO_KEY, get_hash_key
from tests.harness.vault import assert_error, call_macro, day
from tests.satellites.helpers import (
    COLUMNS,
    EFFECTIVITY_MODELS,
    KEYS,
    LINK,
    LINK_MODEL,
    STAGE,
    STG,
    effectivity_scenario,
    get_effectivity_model,
    get_periods,
)


@effectivity_scenario(batches=[[("V1", "D1", day(1))], [("V1", "D2", day(2))], [("V1", "D1", day(3))]])
def test_flip_flop_reopens_first_relationship(result):
    assert get_periods(result) == [
        ("V1", "D1", day(1), day(2)),
        ("V1", "D1", day(3), HIGH_DATE),
        ("V1", "D2", day(2), day(3)),
    ]
    assert result.get_rows("eff", "dv_valid_from, dv_start_ts, dv_end_ts", f"l_hk = '{get_hash_key('V1||D1')}'") == [
        (day(1), day(1), HIGH_DATE),
        (day(2), day(1), day(2)),
        (day(3), day(3), HIGH_DATE),
    ]
    assert not {"van_hk", "depot_hk"} & set(result.get_column_names("eff"))


@effectivity_scenario(
    batches=[[("V1", "D1", day(1)), ("v1", "D1 ", day(1)), ("V2", "D1", day(1))], [("V1", "D2", day(2))]]
)
def test_absent_driving_key_keeps_its_set_and_finer_grain_is_one_relationship(result):
    assert get_periods(result) == [
        ("V1", "D1", day(1), day(2)),
        ("V1", "D2", day(2), HIGH_DATE),
        ("V2", "D1", day(1), HIGH_DATE),
    ]
    assert result.count_rows("eff") == 4


@effectivity_scenario(
    batches=[[("V1", "D1", day(1)), (None, "D1", day(1)), ("V1", None, day(2)), (None, "D2", day(2))]]
)
def test_null_secondary_key_is_zero_key_and_null_driving_key_opens_no_relationship(result):
    assert result.get_rows("hist", "dv_valid_from, van_hk, depot_hk") == [
        (day(1), get_hash_key("V1"), get_hash_key("D1")),
        (day(2), get_hash_key("V1"), ZERO_KEY),
    ]
    assert result.count_rows("eff") == 3


@effectivity_scenario(
    models={
        **EFFECTIVITY_MODELS,
        "by_depot": get_effectivity_model(driver="depot_hk"),
        "depot_hist": call_macro("history", "ref('by_depot')"),
    },
    batches=[[("V1", "D1", day(1))], [("V2", "D1", day(2)), ("V1", "D2", day(3))]],
)
def test_two_driving_keys_of_one_link_have_independent_histories(result):
    assert get_periods(result) == [
        ("V1", "D1", day(1), day(3)),
        ("V1", "D2", day(3), HIGH_DATE),
        ("V2", "D1", day(2), HIGH_DATE),
    ]
    assert get_periods(result, "depot_hist") == [
        ("V1", "D1", day(1), day(2)),
        ("V1", "D2", day(3), HIGH_DATE),
        ("V2", "D1", day(2), HIGH_DATE),
    ]


@scenario(
    source_columns="van text, shift text, depot text",
    stage={"keys": {**KEYS, "l_hk": ["van_hk", "shift", "depot_hk"]}},
    models={
        "lnk": call_macro("link", STG, key="l_hk", hubs=["van_hk", "depot_hk"], child_key="shift"),
        "eff": get_effectivity_model(driver=["van_hk", "shift"]),
        "current_rows": call_macro("current", "ref('eff')", link=LINK),
    },
    batches=[
        [("V1", "early", "D1"), ("V1", "late", "D1"), ("V1", None, "D1")],
        [("V1", "EARLY ", "D2"), ("V1", None, "D3")],
    ],
)
def test_child_key_in_driving_key_is_normalized(result):
    assert result.get_rows("current_rows", "shift, depot_hk") == [
        (None, get_hash_key("D3")),
        ("EARLY ", get_hash_key("D2")),
        ("late", get_hash_key("D1")),
    ]


@effectivity_scenario(
    stage={"keys": KEYS, "snapshot": "event_ts"},
    batches=[[("V1", "D1", day(1)), ("V1", "D2", day(1)), ("V2", "D1", day(1))], [("V2", "D1", day(2))]],
)
def test_driving_key_missing_from_snapshot_has_empty_set(result):
    assert get_periods(result) == [
        ("V1", "D1", day(1), day(2)),
        ("V1", "D2", day(1), day(2)),
        ("V2", "D1", day(1), HIGH_DATE),
    ]


@effectivity_scenario(
    source_columns=f"{COLUMNS}, end_date date",
    stage={**STAGE, "valid_to": "end_date"},
    batches=[[("V1", "D1", day(1), day(6)), ("V1", "D1", day(2), day(3)), ("V1", "D2", day(5), None)]] * 2,
)
def test_relationship_history_loads_idempotently_from_periods(result):
    assert get_periods(result) == [("V1", "D1", day(1), day(6)), ("V1", "D2", day(5), HIGH_DATE)]
    assert result.count_rows("eff") == 3


@effectivity_scenario(batches=[[("V1", "D1", day(1)), ("V1", "D1", day(3))], [("V1", "D2", day(2))]])
def test_late_arriving_set_is_closed_by_next_unchanged_set(result):
    assert get_periods(result) == [
        ("V1", "D1", day(1), day(2)),
        ("V1", "D1", day(3), HIGH_DATE),
        ("V1", "D2", day(2), day(3)),
    ]


def test_effectivity_stage_returns_rows_that_next_load_inserts(vault):
    vault.create_stage(COLUMNS, **STAGE)
    vault.write_models(
        lnk=LINK_MODEL,
        eff=get_effectivity_model(),
        preview=call_macro("effectivity_stage", STG, link=LINK, key="l_hk", driver="van_hk", satellite="eff"),
    )
    columns = "l_hk, dv_valid_from, dv_start_ts, dv_end_ts"
    for depot, event_ts, row_count in [("D1", day(1), 1), ("D2", day(2), 2)]:
        vault.replace_source_rows(("V1", depot, event_ts))
        vault.run("--select", "+preview")
        expected = vault.get_rows("preview", columns)
        assert len(expected) == row_count
        vault.run("--select", "eff")
        assert vault.get_rows("eff", columns, f"dv_valid_from = '{event_ts}'") == expected
    assert vault.count_rows("preview") == 0


@pytest.mark.postgres
def test_relationship_missing_from_link_raises(vault):
    vault.create_stage(COLUMNS, **STAGE)
    vault.write_models(lnk=LINK_MODEL, eff=get_effectivity_model())
    vault.load_batch(("V1", "D1", day(1)))
    vault.replace_source_rows(("V1", "D2", day(2)))
    assert_error(vault.run_expecting_error("--select", "eff"), "link_row_not_found", "van V1", day(2), " lnk")


@pytest.mark.postgres
def test_hub_keys_in_extra_are_stored_in_every_row(vault):
    def get_model(**arguments):
        return call_macro("effectivity_satellite", STG, link=LINK, key="kp_hk", driver="k_hk", **arguments)

    keys = {"k_hk": "k", "p_hk": "p", "kp_hk": ["k_hk", "p_hk"]}
    vault.create_stage("k text, p text, event_ts date", keys=keys, valid_from="event_ts")
    vault.write_models(
        lnk=call_macro("link", STG, key="kp_hk", hubs=["k_hk", "p_hk"]),
        eff=get_model(extra=["k_hk", "p_hk"]),
        altered=get_model(),
    )
    vault.load_batch(("K1", "P1", day(1)))
    vault.write_models(altered=get_model(extra="k_hk"), hist=call_macro("history", "ref('eff')", link=LINK))
    vault.load_batch(("K1", "P2", day(2)))
    assert vault.get_rows("eff", "dv_valid_from, dv_deleted, k_hk, p_hk") == [
        (day(1), False, get_hash_key("K1"), get_hash_key("P1")),
        (day(2), False, get_hash_key("K1"), get_hash_key("P2")),
        (day(2), True, get_hash_key("K1"), get_hash_key("P1")),
    ]
    assert vault.get_rows("altered", "k_hk") == [(None,), (get_hash_key("K1"),), (get_hash_key("K1"),)]
    assert vault.get_rows("hist", "k_hk, p_hk", "dv_is_current") == [(get_hash_key("K1"), get_hash_key("P2"))]
