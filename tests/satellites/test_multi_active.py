"""Multi-active satellites, which store a set of rows for each key."""

from functools import partial

import pytest

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import HIGH_DATE, ZERO_KEY
from tests.harness.vault import assert_error, day

COLUMNS = "k text, kind text, size integer, event_ts date"
STAGE = {"valid_from": "event_ts"}
SATELLITE = {"macro": "multi_active_satellite", "payload": ["kind", "size"], "child_key": []}
K1_ROWS = [("K1", "a", 1, day(1), day(1), False), ("K1", "b", 2, day(1), day(1), False)]
K2_ROWS = [("K2", "a", 1, day(1), day(1), False), ("K2", "b", 2, day(1), day(1), True)]
K1_SOFT_DELETE = ("K1", "b", 2, day(1), day(3), True)

multi_active_scenario = partial(scenario, source_columns=COLUMNS, stage=STAGE, satellite=SATELLITE)


def get_members(result):
    return result.get_rows("hist", "dv_valid_from, dv_valid_to, kind, size")


@multi_active_scenario(
    batches=[
        [("K1", "a", 3, day(1)), ("K1", None, 8, day(1))],
        [("K1", None, 8, day(2)), ("K1", "a", 3, day(2)), ("K1", "a", 3, day(2))],
    ]
)
def test_row_order_and_duplicates_do_not_change_set(result):
    assert result.count_rows("sat") == 2


@multi_active_scenario(
    batches=[[("K1", "a", 3, day(1)), ("K1", "a", 3, day(2)), ("K1", "b", None, day(2))], [("K1", "c", 3, day(3))]]
)
def test_similar_sets_are_stored_whole_with_one_hashdiff_each(result):
    assert get_members(result) == [
        (day(1), day(2), "a", 3),
        (day(2), day(3), "a", 3),
        (day(2), day(3), "b", None),
        (day(3), HIGH_DATE, "c", 3),
    ]
    assert len(set(result.get_rows("sat", "dv_valid_from, dv_hashdiff"))) == 3
    assert len(set(result.get_rows("sat", "dv_hashdiff"))) == 3


@multi_active_scenario(
    source_columns=f"{COLUMNS}, is_deleted boolean",
    stage={**STAGE, "deleted": "is_deleted"},
    batches=[
        [("K1", "a", 1, day(1), False), ("K1", "b", 2, day(1), False), ("K1", "c", 3, day(1), True)],
        [("K1", None, None, day(2), True)],
    ],
)
def test_deleted_row_is_not_member_and_set_of_only_deleted_rows_deletes_key(result):
    assert get_members(result) == [(day(1), day(2), "a", 1), (day(1), day(2), "b", 2)]
    assert result.get_rows("sat", "kind", "dv_deleted") == [("a",), ("b",)]


@pytest.mark.postgres
@multi_active_scenario(
    satellite={**SATELLITE, "child_key": ["kind"]},
    batches=[[("K1", "a", 1, day(1)), ("K1", "a", 2, day(1))]],
    failing_batches=[0],
)
def test_two_payloads_for_one_child_key_raise(result):
    assert_error(result.errors[0]["sat"], "conflicting_payloads", " 2 ", "kind", "k_hk")


@pytest.mark.parametrize("child_key", [["kind"], []], ids=["child_key", "no_child_key"])
@multi_active_scenario(
    source_columns=f"{COLUMNS}, end_date date",
    stage={**STAGE, "valid_to": "end_date"},
    satellite=lambda child_key: {**SATELLITE, "child_key": child_key},
    batches=[
        [("K1", "a", 1, day(1), None), ("K1", "b", 2, day(1), None)],
        *[[("K1", "b", 2, day(1), day(3)), ("K1", "b", 5, day(3), day(6))]] * 2,
    ],
)
def test_delta_with_valid_to_keeps_unchanged_members(result, child_key):
    assert get_members(result) == [
        (day(1), day(3), "a", 1),
        (day(1), day(3), "b", 2),
        (day(3), day(6), "a", 1),
        (day(3), day(6), "b", 5),
        (day(6), HIGH_DATE, "a", 1),
    ]
    assert result.count_rows("sat") == 5


@multi_active_scenario(
    source_columns=f"{COLUMNS}, end_date date",
    stage={**STAGE, "valid_to": "end_date"},
    batches=[[("K1", "a", 1, day(1), day(10)), ("K1", "a", 1, day(3), day(5))]],
)
def test_periods_of_equal_rows_without_child_key_are_merged(result):
    assert get_members(result) == [(day(1), day(10), "a", 1)]


@pytest.mark.postgres
@multi_active_scenario(
    source_columns=f"{COLUMNS}, deleted_ts date",
    stage={**STAGE, "deleted_at": "deleted_ts"},
    batches=[[("K1", "a", 1, day(1), None), ("K1", "b", 2, day(1), day(4))]],
    failing_batches=[0],
)
def test_rows_of_one_set_with_different_deleted_at_raise(result):
    assert_error(result.errors[0]["sat"], "partial_set_delete")


@pytest.mark.postgres
@pytest.mark.parametrize(
    ("stage_arguments", "error_codes"),
    [
        pytest.param({}, ["partial_set_delete", "delete_overwrites_version"], id="deleted"),
        pytest.param({"deleted_at": "synced_at"}, ["partial_set_delete"] * 2, id="deleted_at"),
        pytest.param({"deleted_at": "synced_at", "load_ts": "synced_at"}, ["partial_set_delete"] * 2, id="load_ts"),
    ],
)
@multi_active_scenario(
    source_columns=f"{COLUMNS}, synced_at date, is_deleted boolean",
    stage=lambda stage_arguments: {**STAGE, "deleted": "is_deleted", **stage_arguments},
    batches=[[*K1_ROWS, *K2_ROWS], [K1_ROWS[0], K1_SOFT_DELETE], [K1_SOFT_DELETE], K2_ROWS],
    failing_batches=[1, 2],
)
def test_soft_delete_of_one_member_raises_and_keeps_stored_set(result, stage_arguments, error_codes):
    assert_error(result.errors[1]["sat"], error_codes[0], "deleted_at")
    assert_error(result.errors[2]["sat"], error_codes[1], "deleted_at")
    assert result.count_rows("sat") == 3


@multi_active_scenario(batches=[[(None, "a", 1, day(1)), (None, "b", 2, day(1))], [(None, "a", 1, day(2))]])
def test_each_zero_key_row_is_stored_once(result):
    assert result.get_rows("sat", "k_hk, kind") == [(ZERO_KEY, "a"), (ZERO_KEY, "b")]
    assert get_members(result) == []


def test_added_payload_column_does_not_change_set(vault):
    vault.create_stage(f"{COLUMNS}, note text", **STAGE)
    vault.write_satellite(**SATELLITE)
    vault.load_batch(("K1", "a", 1, day(1), None))
    vault.write_satellite("multi_active_satellite", payload=["note", "size", "kind"])
    vault.load_batch(("K1", "a", 1, day(2), None))
    assert vault.count_rows("sat") == 1


@multi_active_scenario(
    satellite={"key": ["k_hk", "kind"], "payload": "size"},
    batches=[[("K1", "a", 1, day(1)), ("K1", None, 2, day(2))], [("K1", None, 3, day(3))]],
)
def test_satellite_with_child_key_in_key_loads_changes_of_single_members(result):
    assert get_members(result) == [(day(1), HIGH_DATE, "a", 1), (day(2), day(3), None, 2), (day(3), HIGH_DATE, None, 3)]
