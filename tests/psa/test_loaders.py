"""Hubs, links and satellites that load from a PSA."""

from datetime import timedelta

import pytest

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import HIGH_DATE, get_hash_key
from tests.harness.vault import assert_error, call_macro, day
from tests.psa.helpers import LINK, PSA, STG, get_psa_model, get_stage_over_psa

SNAPSHOT_COLUMNS = "k text, colour text, snapshot_date date"
KEYS = {"k_hk": "k", "p_hk": "p", "kp_hk": ["k_hk", "p_hk"]}
SATELLITE_MODEL = call_macro("satellite", STG, key="k_hk", payload=["colour"])


def test_satellite_keeps_order_of_psa_revisions(vault):
    vault.create_psa("k text, colour text, event_ts date", valid_from="event_ts")
    vault.write_models(stg=get_stage_over_psa(), sat=SATELLITE_MODEL)
    for colour in ("red", "blue", "red", "amber"):
        vault.replace_source_rows(("K1", colour, day(1)))
        vault.run("--select", "psa")
    vault.run()
    assert vault.get_rows("sat", "dv_revision, colour") == [(0, "red"), (1, "blue"), (2, "red"), (3, "amber")]
    vault.run()
    assert vault.get_rows("sat__loads", "load_number, rows_staged") == [(1, 4), (2, 0)]


@scenario(
    source_columns=SNAPSHOT_COLUMNS,
    models={"psa": get_psa_model(snapshot="snapshot_date"), "stg": get_stage_over_psa(snapshot="snapshot_date")},
    satellite={},
    batches=[
        [("K1", "red", day(1)), ("K2", "red", day(1)), ("K3", "red", day(1))],
        [("K1", "blue", day(2)), ("K2", "red", day(2))],
    ],
)
def test_snapshot_stage_over_psa_does_not_delete_unchanged_key(result):
    assert result.get_history("K2") == [("red", day(1), HIGH_DATE)]
    assert result.get_history("K3") == [("red", day(1), day(2))]


@scenario(
    source_columns=SNAPSHOT_COLUMNS,
    models={"psa": get_psa_model(snapshot="snapshot_date"), "stg": get_stage_over_psa(deleted="colour = 'void'")},
    satellite={},
    batches=[[("K1", "red", day(1)), ("K2", "red", day(1)), ("K1", "void", day(2))]],
)
def test_deletes_of_stage_and_psa_are_combined(result):
    assert result.get_history("K1") == result.get_history("K2") == [("red", day(1), day(2))]


def test_loaders_read_hash_keys_of_psa_and_added_hash_key_raises(vault):
    vault.create_psa(SNAPSHOT_COLUMNS, key="k_hk", keys={"k_hk": "k"}, snapshot="snapshot_date")
    vault.write_models(
        hub=call_macro("hub", PSA, key="k_hk", business_key="k"),
        sat=call_macro("satellite", PSA, key="k_hk", payload="colour"),
        hist=call_macro("history", "ref('sat')"),
    )
    vault.load_batch(("K1", "red", day(1)), ("K2", "red", day(2)), (None, "red", day(2)), (None, "blue", day(2)))
    assert vault.get_history() == [("red", day(1), day(2))]
    assert vault.count_rows("psa") == 5
    assert vault.get_rows("hub", "k") == [(None,), ("K1",), ("K2",)]
    keys = {"k_hk": "k", "colour_hk": "colour"}
    vault.write_models(psa=get_psa_model(key="k_hk", keys=keys, snapshot="snapshot_date"))
    assert_error(vault.run_expecting_error(), "psa_hash_key_added", "colour_hk")


@scenario(
    source_columns="k text, p text, colour text, snapshot_date date",
    models={
        "psa": get_psa_model(key=["k", "p"], snapshot="snapshot_date"),
        "stg": get_stage_over_psa(keys=KEYS),
        "lnk": call_macro("link", STG, key="kp_hk", hubs=["k_hk", "p_hk"], extra="p"),
        "eff": call_macro("effectivity_satellite", STG, link=LINK, key="kp_hk", driver="k_hk", extra="colour"),
        "multi": call_macro("multi_active_satellite", STG, key="k_hk", child_key="p", payload="colour"),
    },
    batches=[
        [("K1", "P1", "red", day(1)), ("K1", "P2", "red", day(1))],
        [("K1", "P1", "red", day(2)), ("K1", "P3", "blue", day(2))],
    ],
)
def test_sets_keep_unchanged_members(result):
    relation = f"eff join (select kp_hk, p from {result.qualify_name('lnk')}) as links using (kp_hk)"
    assert result.get_rows(relation, "p, dv_start_ts, dv_end_ts, colour") == [
        ("P1", day(1), HIGH_DATE, "red"),
        ("P2", day(1), day(2), None),
        ("P2", day(1), HIGH_DATE, "red"),
        ("P3", day(2), HIGH_DATE, "blue"),
    ]
    assert result.get_rows("multi", "p, colour", "dv_valid_from = '2024-01-02'") == [("P1", "red"), ("P3", "blue")]


@scenario(
    source_columns=f"line integer, {SNAPSHOT_COLUMNS}",
    models={"psa": get_psa_model(key="line", snapshot="snapshot_date"), "stg": get_stage_over_psa()},
    satellite={},
    batches=[
        [(1, "K1", "red", day(1)), (2, "K1", "red", day(1))],
        [(2, "K1", "red", day(2))],
        [(2, "K1", "red", day(3)), (3, "K1", "blue", day(3))],
        [(2, "K1", "red", day(4))],
        [(4, "K1", "red", day(5))],
        [(9, "K2", "red", day(6))],
        [(7, "K3", "red", day(7)), (8, "K3", "blue", day(7))],
    ],
    failing_batches=[6],
    probe=lambda result: result.get_history(),
)
def test_key_with_several_psa_rows_takes_newest_active_row_and_raises_on_tie(result):
    assert result.probes[5] == [("red", day(1), day(3)), ("blue", day(3), day(4)), ("red", day(4), day(6))]
    assert_error(result.errors[6]["sat"], "key_not_unique")


@scenario(
    source_columns="line integer, k text, colour text, event_ts date",
    models={"psa": get_psa_model(key="line", valid_from="event_ts"), "stg": get_stage_over_psa()},
    satellite={},
    batches=[[(1, "K1", "red", day(1))], [(1, "K2", "red", day(1))]],
)
def test_corrected_business_key_retracts_record_from_previous_key(result):
    assert result.get_history("K1") == []
    assert result.get_history("K2") == [("red", day(1), HIGH_DATE)]


def test_satellite_migrated_to_psa_keeps_earlier_history(vault):
    vault.create_stage("line integer, k text, colour text, event_ts date", valid_from="event_ts")
    vault.write_satellite()
    vault.load_batch((1, "K1", "red", day(1)), (1, "K1", "blue", day(2)))
    vault.write_models(psa=get_psa_model(key="line", valid_from="event_ts"), stg=get_stage_over_psa())
    vault.load_batch((1, "K1", "amber", day(3)))
    assert vault.get_history() == [("red", day(1), day(2)), ("blue", day(2), day(3)), ("amber", day(3), HIGH_DATE)]


def test_satellite_with_order_by_migrated_to_psa_loads_corrections(vault):
    arguments = {"valid_from": "event_ts", "order_by": "log_position"}
    vault.create_stage("k text, colour text, event_ts date, log_position integer", **arguments)
    vault.write_satellite()
    vault.load_batch(("K1", "red", day(1), 100))
    vault.write_models(psa=get_psa_model(**arguments), stg=get_stage_over_psa())
    vault.run()
    vault.load_batch(("K1", "blue", day(1), 101))
    assert vault.get_history() == [("blue", day(1), HIGH_DATE)]


@scenario(
    source_columns="k text, colour text, start_date date, loaded date",
    models={
        "psa": get_psa_model(load_ts="loaded"),
        "stg": get_stage_over_psa(valid_from="start_date"),
        "multi": call_macro("multi_active_satellite", STG, key="k_hk", payload="colour"),
    },
    satellite={},
    batches=[[("K1", "red", day(5), day(10)), ("K1", "blue", day(1), day(11)), ("K1", "amber", day(5), day(12))]],
    failing_batches=[0],
)
def test_business_timeline_over_psa_loads_satellite_and_raises_for_multi_active_satellite(result):
    assert result.get_history() == [("blue", day(1), day(5)), ("amber", day(5), HIGH_DATE)]
    assert list(result.errors[0]) == ["multi"]
    assert_error(result.errors[0]["multi"], "psa_timeline_missing", " stg ")


@pytest.mark.parametrize("virtual", [False, True], ids=["table", "virtual"])
@scenario(
    source_columns="k text, colour text, start_ts timestamp, snapshot_date date",
    models={
        "psa": get_psa_model(snapshot="snapshot_date", timezone="Europe/Berlin"),
        "stg": get_stage_over_psa(valid_from="start_ts"),
    },
    satellite=lambda virtual: {"virtual": virtual},
    batches=[[("K1", "rde", day(2), day(10)), ("K1", "red", day(2), day(11)), ("K2", "red", day(1), day(12))]],
)
def test_business_timeline_takes_last_snapshot_and_deletes_at_snapshot_timestamp(result, virtual):
    utc_offset = timedelta(hours=1)
    assert result.get_history() == [("red", day(2) - utc_offset, day(12) - utc_offset)]


@scenario(
    source_columns="k text, p text, colour text, event_ts date",
    models={
        "psa": get_psa_model(key=["k", "p"], keys=KEYS, valid_from="event_ts"),
        "red_rows": "select * from {{ ref('psa') }} where colour = 'red'",
        "sat": call_macro("multi_active_satellite", "ref('red_rows')", key="k_hk", payload="p"),
        "hist": call_macro("history", "ref('sat')"),
    },
    batches=[[("K1", "P1", "red", day(1)), ("K1", "P2", "red", day(1))], [("K1", "P1", "blue", day(2))]],
)
def test_plain_model_between_psa_and_loader_may_filter_rows(result):
    assert result.get_history(payload="p") == [
        ("P1", day(1), day(2)),
        ("P2", day(1), day(2)),
        ("P2", day(2), HIGH_DATE),
    ]


def test_loaders_rescan_psa_truncated_and_reloaded_to_same_row_count(vault):
    columns = "k text, colour text, event_ts date, log_position integer"
    vault.create_psa(columns, valid_from="event_ts", load_ts="event_ts", order_by="log_position")
    vault.write_models(stg=get_stage_over_psa(), sat=SATELLITE_MODEL)
    vault.write_hub()
    vault.load_batch(("K1", "red", day(1), 1), ("K1", "blue", day(1), 2))
    vault.execute_sql("truncate table vault.psa")
    vault.load_batch(("K1", "pink", day(1), 1), ("K2", "red", day(1), 1))
    vault.run()
    assert vault.count_rows("hub") == 2
    assert vault.get_rows("sat", "dv_revision, colour", f"k_hk = '{get_hash_key('K1')}'") == [
        (0, "red"),
        (1, "blue"),
        (2, "pink"),
    ]


def test_sliding_window_filter_never_retracts_loaded_rows(vault):
    vault.create_psa("k text, p text, colour text, event_ts date", valid_from="event_ts", load_ts="event_ts")
    vault.insert_rows(("K1", "P1", "red", day(1)), ("K1", "P1", "blue", day(2)))
    vault.write_satellite()
    for window in ("event_ts = '2024-01-01'", "event_ts = '2024-01-02'"):
        vault.write_models(
            stg=get_stage_over_psa(where=window),
            multi=call_macro("multi_active_satellite", STG, key="k_hk", payload="colour"),
            other_key=call_macro("satellite", PSA, key="p", payload="colour", where=window),
        )
        errors = vault.run_and_get_errors()
    assert vault.get_history() == [("red", day(1), day(2)), ("blue", day(2), HIGH_DATE)]
    assert set(errors) == {"multi", "other_key"}
    for message in errors.values():
        assert_error(message, "loaded_rows_filtered", day(1))
