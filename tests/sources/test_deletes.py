"""Deletes that a source marks with the stage arguments `deleted` and `deleted_at`."""

import pytest

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import HIGH_DATE
from tests.harness.vault import assert_error, call_macro, day
from tests.sources.helpers import load_without_history

COLUMNS = "k text, colour text, event_ts timestamp, is_deleted boolean, deleted_ts timestamp"


@scenario(
    source_columns=COLUMNS,
    stage={"valid_from": "event_ts", "deleted": "is_deleted"},
    satellite={},
    batches=[
        [("K1", "red", day(1), None, None), ("K1", None, day(2), True, None), ("K2", None, day(2), True, None)],
        [("K2", "blue", day(1), False, None)],  # This record arrives after its delete.
    ],
    probe=lambda result: result.get_rows("sat", "dv_valid_from, colour, dv_deleted"),
)
def test_delete_ends_key_and_stores_its_last_payload(result):
    assert result.probes[0] == [(day(1), "red", False), (day(2), "red", True)]
    assert result.get_history("K2") == [("blue", day(1), day(2))]


@pytest.mark.postgres
def test_delete_at_timestamp_of_live_version_raises_unless_deleted_at_is_set(vault):
    vault.create_stage(COLUMNS, valid_from="event_ts", deleted="is_deleted")
    vault.write_satellite()
    load_without_history(vault, ("K1", "red", day(1), False, None), ("K1", "red", day(2), False, None))
    for rows in (
        [("K1", "red", day(1), True, day(5))],
        [("K2", "red", day(1), False, None), ("K2", "red", day(1), True, day(5))],
        [("K1", "red", day(2), True, day(5))],
    ):
        vault.replace_source_rows(*rows)
        assert_error(vault.run_expecting_error(), "delete_overwrites_version", "deleted_at=")
    vault.write_stage(valid_from="event_ts", deleted="is_deleted", deleted_at="deleted_ts")
    vault.run()
    assert vault.get_history() == [("red", day(1), day(5))]


@pytest.mark.exhaustive(only=["null_payload"])
@pytest.mark.parametrize("colour", ["red", None, " "], ids=["full_payload", "null_payload", "blank_payload"])
@scenario(
    source_columns=COLUMNS,
    stage={"valid_from": "event_ts", "deleted_at": "deleted_ts"},
    satellite={},
    batches=lambda colour: [
        [("K1", "red", day(1), None, None)],
        [("K1", colour, day(1), None, day(5))],
        [("K1", colour, day(1), None, day(7))],
        [("K1", "red", day(1), None, None)],
    ],
    probe=lambda result: result.get_history(),
)
def test_changing_or_clearing_deleted_at_retracts_delete(result, colour):
    assert result.probes[1:] == [[("red", day(1), valid_to)] for valid_to in (day(5), day(7), HIGH_DATE)]
    assert result.get_rows("sat", "dv_revision, dv_deleted", f"dv_valid_from = '{day(5)}'") == [(0, True), (1, False)]


@pytest.mark.parametrize("time_argument", ["valid_from", "snapshot", "load_ts"])
@scenario(
    source_columns=COLUMNS,
    stage=lambda time_argument: {time_argument: "event_ts", "deleted": "is_deleted", "deleted_at": "deleted_ts"},
    satellite={},
    batches=[
        [("K1", "red", day(1), False, day(2)), ("K2", "red", day(1), False, None)],
        *[[("K1", "red", day(4), True, day(3)), ("K2", "blue", day(4), True, day(5))]] * 2,
    ],
)
def test_deleted_at_may_precede_or_follow_effective_timestamp(result, time_argument):
    assert result.get_history() == [("red", day(1), day(3))]
    assert result.get_history("K2") == [("red", day(1), day(4)), ("blue", day(4), day(5))]
    assert result.count_rows("sat") == 5


@pytest.mark.parametrize(
    ("flag_type", "true_value", "false_value"), [("smallint", 1, 0), ("text", "Y", "N"), ("text", "true", "false")]
)
@scenario(
    source_columns=lambda flag_type: f"k text, flag {flag_type}",
    stage={"deleted": "flag"},
    batches=lambda true_value, false_value: [[("K1", true_value), ("K2", false_value), ("K3", None)]],
)
def test_delete_flag_may_be_number_or_text(result, flag_type, true_value, false_value):
    assert result.get_rows("stg", "k, dv_deleted") == [("K1", True), ("K2", False), ("K3", False)]


TEXT_FLAG_ARGUMENTS = {"valid_from": "event_ts", "deleted": "Is Deleted", "deleted_at": "deleted_ts"}


@pytest.mark.postgres
@scenario(
    source_columns='k text, colour text, event_ts date, "Is Deleted" text, deleted_ts date',
    stage=TEXT_FLAG_ARGUMENTS,
    satellite={"macro": "multi_active_satellite", "payload": "colour"},
    models={
        "psa": call_macro("psa", "source('src', 'raw')", key="k", **TEXT_FLAG_ARGUMENTS),
        "psa_hist": call_macro("history", "ref('psa')"),
        "events": call_macro("transactional_link", "ref('stg')", key="k_hk", hubs="k_hk", payload="colour"),
    },
    batches=[[("K1", "red", day(1), "", None)], [("K1", "", day(1), "Y", day(5))]],
)
def test_delete_with_empty_strings_keeps_payload_of_psa_multi_active_satellite_and_transactional_link(result):
    for view in ("psa_hist", "hist"):
        assert result.get_rows(view, "colour, dv_valid_from, dv_valid_to") == [("red", day(1), day(5))]
    assert result.get_rows("events", "colour") == [("red",)]
