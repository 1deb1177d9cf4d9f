"""Stored end dates, and the operation end_date."""

import pytest

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import HIGH_DATE, LOW_DATE, get_hash_key
from tests.harness.vault import assert_error, call_macro, day
from tests.satellites.helpers import LINK, STG

pytestmark = pytest.mark.postgres

COLUMNS = "k text, colour text, event_ts date"
PERIOD_COLUMNS = "dv_valid_from, dv_revision, dv_valid_to, dv_is_current"
IS_K1 = f"k_hk = '{get_hash_key('K1')}'"
SATELLITE_MODEL = call_macro("satellite", STG, key="k_hk", payload=["colour"], end_dates=True)
FIRST_BATCH = [("K1", "red", day(1)), ("K1", "blue", day(3)), ("K2", "red", day(1)), ("K2", "blue", day(2))]


def get_rows_of_other_keys(reader):
    return reader.get_rows("sat", where=f"not {IS_K1}")


@scenario(
    source_columns=COLUMNS,
    stage={"valid_from": "event_ts"},
    models={"sat": SATELLITE_MODEL},
    batches=[FIRST_BATCH, [("K1", "blue", day(2)), ("K1", "pink", day(1)), ("K2", "blue", day(4))]],
    probe=get_rows_of_other_keys,
)
def test_load_updates_end_dates_of_affected_rows_only(result):
    assert result.get_rows("sat", PERIOD_COLUMNS, IS_K1) == [
        (day(1), 0, day(1), False),  # Superseded by revision 1.
        (day(1), 1, day(2), False),
        (day(2), 0, HIGH_DATE, True),
        (day(3), 0, day(3), False),  # Now equal to the previous row.
    ]
    assert result.probes[1] == result.probes[0]
    [(second_load_id,)] = result.get_rows("sat__loads", "load_id", "load_number = 2")
    assert result.get_rows("sat", "dv_updated_by", f"{IS_K1} and not dv_is_current") == [(second_load_id,)] * 3


def test_operation_updates_only_incorrect_rows_and_is_idempotent(vault):
    vault.create_stage(COLUMNS, valid_from="event_ts")
    vault.write_models(sat=SATELLITE_MODEL)
    vault.load_batch(*FIRST_BATCH)
    expected_periods, other_rows = vault.get_rows("sat", f"k_hk, {PERIOD_COLUMNS}"), get_rows_of_other_keys(vault)
    vault.execute_sql(
        f"update vault.sat set dv_valid_to = '{HIGH_DATE}', dv_is_current = true, dv_updated_by = null where {IS_K1}"
    )
    vault.run_operation("end_date", model="sat")
    assert vault.get_rows("sat", f"k_hk, {PERIOD_COLUMNS}") == expected_periods
    assert get_rows_of_other_keys(vault) == other_rows
    assert vault.get_rows("sat", "dv_valid_from", f"{IS_K1} and dv_updated_by is not null") == [(day(1),)]
    repaired_rows = vault.get_rows("sat")
    vault.run_operation("end_date", model="sat")
    assert vault.get_rows("sat") == repaired_rows


def test_operation_partitions_by_driving_key(vault):
    keys = {"k_hk": "k", "p_hk": "p", "l_hk": ["k_hk", "p_hk"]}
    vault.create_stage("k text, p text, colour text, event_ts date", valid_from="event_ts", keys=keys)
    vault.write_models(
        lnk=call_macro("link", STG, key="l_hk", hubs=["k_hk", "p_hk"]),
        sat=call_macro(
            "satellite", STG, key="l_hk", payload="colour", link=LINK, driver="k_hk", end_dates=True, zero_records=True
        ),
    )
    vault.load_batch(("K1", "P2", "red", day(2)))
    vault.load_batch(("K1", "P1", "red", day(1)))
    vault.execute_sql("update vault.sat set dv_valid_to = null, dv_is_current = null")
    vault.run_operation("end_date", model="sat")
    assert vault.get_rows("sat", "dv_valid_from, dv_valid_to, l_hk, colour") == [
        (LOW_DATE, LOW_DATE, get_hash_key("K1||P2"), None),
        (LOW_DATE, day(1), get_hash_key("K1||P1"), None),
        (day(1), day(2), get_hash_key("K1||P1"), "red"),
        (day(2), HIGH_DATE, get_hash_key("K1||P2"), "red"),
    ]


def test_end_dates_and_zero_records_can_be_enabled_after_load_but_not_disabled(vault):
    vault.create_stage(COLUMNS, valid_from="event_ts")
    vault.write_satellite()
    vault.load_batch(("K1", "red", day(1)), ("K1", "blue", day(2)))
    assert_error(vault.run_operation_expecting_error("end_date", model="sat"), "end_dates_disabled", "end_dates=true")
    vault.write_satellite(end_dates=True, zero_records=True)
    vault.load_batch()
    assert vault.get_rows("sat", PERIOD_COLUMNS) == [
        (LOW_DATE, -1, day(1), False),
        (day(1), 0, day(2), False),
        (day(2), 0, HIGH_DATE, True),
    ]
    assert vault.get_rows("hist", PERIOD_COLUMNS) == vault.get_rows("sat", PERIOD_COLUMNS)
    vault.write_satellite()
    assert_error(vault.run_expecting_error(), "end_dates_removed")


def test_operation_on_unknown_model_suggests_closest_name(vault):
    vault.create_stage(COLUMNS, valid_from="event_ts")
    vault.write_satellite(end_dates=True)
    assert_error(vault.run_operation_expecting_error("end_date", model="satt"), "unknown_model", "'satt'", "'sat'")
