"""Loaded batches are skipped, and skipping never loses a row."""

import pytest

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import HIGH_DATE
from tests.harness.vault import call_macro, day
from tests.sources.helpers import WITHOUT_HISTORY, load_without_history

COLUMNS = "k text, colour text, event_ts date"
HUB = call_macro("hub", "ref('stg')", key="k_hk", business_key="k")
STAGE_ARGUMENTS = {
    "load_ts": {"load_ts": "event_ts"},
    "snapshot": {"snapshot": "event_ts"},
    "valid_from_and_load_ts": {"valid_from": "event_ts", "load_ts": "event_ts"},
    "append_only": {"load_ts": "event_ts", "append_only": True},
    "valid_from": {"valid_from": "event_ts"},
}
BATCHED_SOURCE_TYPES = ["load_ts", "snapshot", "valid_from_and_load_ts"]
INITIAL_ROWS = [("K1", "red", day(1)), ("K2", "blue", day(1)), ("K1", "pink", day(2)), ("K2", "blue", day(2))]


@pytest.mark.postgres
@pytest.mark.parametrize("source_type", [*BATCHED_SOURCE_TYPES, "append_only"])
@scenario(
    source_columns=COLUMNS,
    stage=lambda source_type: STAGE_ARGUMENTS[source_type],
    satellite={},
    models={"hub": HUB},
    append=True,
    batches=[INITIAL_ROWS, [("K1", "pink", day(3)), ("K2", "grey", day(3)), ("K3", "grey", day(3))], []],
)
def test_source_that_retains_loaded_batches_stages_only_new_batch(result, source_type):
    counters = "load_number, rows_staged, rows_inserted"
    assert result.get_rows("sat__loads", counters) == [(1, 4, 3), (2, 3, 2), (3, 0, 0)]
    assert result.get_rows("hub__loads", counters) == [(1, 4, 2), (2, 3, 1), (3, 0, 0)]


@pytest.mark.exhaustive(only=["valid_from_and_load_ts"])
@pytest.mark.parametrize("source_type", BATCHED_SOURCE_TYPES)
@scenario(
    source_columns=COLUMNS,
    stage=lambda source_type: STAGE_ARGUMENTS[source_type],
    satellite={},
    batches=[INITIAL_ROWS, [("K1", "blue", day(2)), ("K2", "pink", day(2))]],  # The payloads of day 2 are swapped.
)
def test_replaced_batch_with_same_timestamp_and_row_count_is_loaded(result, source_type):
    assert result.get_history() == [("red", day(1), day(2)), ("blue", day(2), HIGH_DATE)]


@scenario(
    source_columns=COLUMNS,
    stage={"load_ts": "event_ts"},
    satellite={},
    models={"hub": HUB},
    batches=[INITIAL_ROWS, [("K3", "red", day(2)), ("K4", "red", day(2))]],
)
def test_additional_rows_of_loaded_batch_are_loaded(result):
    assert result.count_rows("hub") == result.count_rows("hist where dv_is_current") == 4


def test_changed_declaration_reloads_all_batches(vault):
    vault.create_stage(COLUMNS, load_ts="event_ts", append_only=True)
    vault.insert_rows(("K1", "red", day(1)), ("K2", "blue", day(1)))
    for where in ("k = 'K1'", "k = 'K2'"):
        vault.write_satellite(where=where)
        vault.run(*WITHOUT_HISTORY)
    assert vault.count_rows("sat") == 2


@pytest.mark.exhaustive(only=["load_ts", "valid_from_and_load_ts"])
@pytest.mark.parametrize("source_type", [*BATCHED_SOURCE_TYPES, "valid_from"])
def test_staged_rows_are_reloaded_after_target_loses_rows(vault, source_type):
    vault.create_stage(COLUMNS, **STAGE_ARGUMENTS[source_type])
    vault.write_hub()
    vault.write_satellite()
    load_without_history(vault, *INITIAL_ROWS)
    columns = "k_hk, colour, dv_valid_from, dv_revision"
    expected_rows = vault.get_rows("sat", columns)
    for statement in [
        f"delete from vault.{{}} where dv_valid_from = '{day(2)}'",
        "truncate table vault.{}",
        "drop table vault.{} cascade",
    ]:
        vault.execute_sql(statement.format("sat"))
        vault.execute_sql(statement.format("hub"))
        vault.run(*WITHOUT_HISTORY)
        assert vault.get_rows("sat", columns) == expected_rows
        assert vault.count_rows("hub") == 2


@pytest.mark.exhaustive(only=["snapshot"])
@pytest.mark.parametrize("time_argument", ["valid_from", "snapshot"])
def test_restored_backup_discards_unchanged_records_of_missing_rows(vault, time_argument):
    vault.create_stage(COLUMNS, **{time_argument: "event_ts"})
    vault.write_satellite()
    load_without_history(vault, ("K1", "red", day(1)), ("K1", "red", day(3)))
    load_without_history(vault, ("K1", "blue", day(4)), ("K1", "blue", day(5)))
    vault.execute_sql(f"delete from vault.sat where dv_valid_from > '{day(3)}'")
    vault.load_batch(("K1", "pink", day(2)), ("K1", "blue", day(4)))
    assert [colour for colour, *_ in vault.get_history()] == ["red", "pink", "red", "blue"]
