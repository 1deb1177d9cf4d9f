"""Status satellites and record tracking satellites."""

import pytest

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import get_hash_key
from tests.harness.vault import call_macro, day

IS_K1 = f"k_hk = '{get_hash_key('K1')}'"
TRACKING_MODELS = {"tracking": call_macro("record_tracking_satellite", "ref('stg')", key="k_hk")}


@pytest.mark.parametrize(
    ("payload", "expected"),
    [
        pytest.param(["colour"], [(day(1), "I"), (day(3), "U"), (day(4), "D"), (day(5), "I")], id="payload"),
        pytest.param([], [(day(1), "I"), (day(4), "D"), (day(5), "I")], id="no_payload"),
    ],
)
@scenario(
    source_columns="k text, colour text, snapshot_date date",
    stage={"snapshot": "snapshot_date"},
    satellite=lambda payload: {"macro": "status_satellite", "payload": payload},
    batches=[
        [("K1", "red", day(1)), ("K1", "red", day(2)), ("K1", "blue", day(3))],
        [("K2", "red", day(4)), ("K1", "blue", day(5))],
    ],
)
def test_status_satellite_records_inserts_updates_and_deletes(result, payload, expected):
    assert result.get_rows("sat", "dv_valid_from, dv_status", IS_K1) == expected


@scenario(
    source_columns="k text, colour text, event_ts date, is_deleted boolean",
    stage={"valid_from": "event_ts", "deleted": "is_deleted"},
    satellite={"macro": "status_satellite"},
    batches=[[("K1", "blue", day(3), False)], [("K1", "red", day(1), False)]],
)
def test_history_recomputes_status_after_late_arriving_record(result):
    assert result.get_rows("hist", "dv_valid_from, dv_status") == [(day(1), "I"), (day(3), "U")]


@scenario(
    source_columns="k text, event_ts date, is_deleted boolean",
    stage={"valid_from": "event_ts", "deleted": "is_deleted"},
    models=TRACKING_MODELS,
    batches=[
        [("K1", day(1), False), ("k1", day(1), False), ("K1", day(3), False), ("K1", day(4), True)],
        [("K1", day(2), False), ("K1", day(3), False)],
    ],
)
def test_record_tracking_stores_each_observation_of_key_once(result):
    assert result.get_rows("tracking", "dv_valid_from", IS_K1) == [(day(1),), (day(2),), (day(3),)]


@scenario(source_columns="k text", stage={}, models=TRACKING_MODELS, batches=[[("K1",), ("K1",)]] * 2)
def test_record_tracking_without_time_column_stores_one_observation_per_run(result):
    assert result.get_rows("tracking", "dv_valid_from") == result.get_rows("tracking__loads", "started_at")
    assert result.count_rows("tracking") == 2
