"""Late-arriving records and out-of-order batches."""

import pytest

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import HIGH_DATE
from tests.harness.vault import assert_error, call_macro, day
from tests.sources.helpers import load_without_history

COLUMNS = "k text, colour text, event_ts timestamp"
BITEMPORAL_COLUMNS = "k text, colour text, event_ts date, loaded_at date"
BITEMPORAL_STAGE = {"valid_from": "event_ts", "load_ts": "loaded_at"}


@pytest.mark.parametrize("time_argument", ["valid_from", "snapshot"])
@scenario(
    source_columns=COLUMNS,
    stage=lambda time_argument: {time_argument: "event_ts"},
    satellite={},
    batches=[
        [("K1", "red", day(1)), ("K1", "red", day(3))],  # Day 3 is unchanged, so it is not stored.
        [("K1", "blue", day(2))],
    ],
)
def test_late_arriving_change_reinserts_next_unchanged_record(result, time_argument):
    assert result.get_history() == [("red", day(1), day(2)), ("blue", day(2), day(3)), ("red", day(3), HIGH_DATE)]


@scenario(
    source_columns=COLUMNS,
    stage={"valid_from": "event_ts"},
    satellite={},
    batches=[[("K1", "red", day(3))], [("K1", "red", day(1))]],
)
def test_late_record_before_first_record_extends_its_period(result):
    assert result.get_history() == [("red", day(1), HIGH_DATE)]


@pytest.mark.postgres
@scenario(
    source_columns=BITEMPORAL_COLUMNS,
    stage=BITEMPORAL_STAGE,
    satellite={},
    batches=[[("K1", "red", day(1), day(load_day)), ("K2", "red", day(2), day(load_day))] for load_day in (5, 6, 7)],
)
def test_daily_extract_of_same_versions_stores_no_unchanged_records(result):
    assert result.count_rows("sat__repeats") == 0


@pytest.mark.exhaustive(only=["larger_later_batch-default"])
@pytest.mark.parametrize("append_only", [False, True], ids=["default", "append_only"])
@pytest.mark.parametrize("added_rows", [[], [("K2", "red", day(3))]], ids=["same_later_batch", "larger_later_batch"])
@scenario(
    source_columns=COLUMNS,
    stage=lambda append_only: {"load_ts": "event_ts", "append_only": append_only},
    satellite={},
    append=True,
    batches=lambda added_rows: [[("K1", "red", day(1)), ("K1", "red", day(3))], [("K1", "blue", day(2)), *added_rows]],
)
def test_late_batch_loads_while_later_batches_are_staged(result, append_only, added_rows):
    assert result.get_history() == [("red", day(1), day(2)), ("blue", day(2), day(3)), ("red", day(3), HIGH_DATE)]


@pytest.mark.postgres
def test_late_batch_raises_if_later_batch_with_unchanged_record_is_no_longer_staged(vault):
    vault.create_stage(COLUMNS, load_ts="event_ts")
    vault.write_satellite()
    load_without_history(vault, ("K1", "red", day(1)))
    load_without_history(vault, ("K1", "red", day(3)))
    # These rows have the load_ts of the later batch, but are not the rows that it had.
    for other_rows in ([], [("K2", "red", day(3))], [("K2", "red", day(3)), ("K3", "red", day(3))]):
        vault.replace_source_rows(("K1", "blue", day(2)), *other_rows)
        message = vault.run_expecting_error()
        assert_error(message, "out_of_order_batch", "k_hk", "(k K1)", day(3), "hubsat_accept_late")
        assert vault.count_rows("sat") == 1

    vault.run(hubsat_accept_late=True)
    assert vault.get_history() == [("red", day(1), day(2)), ("blue", day(2), HIGH_DATE)]


@scenario(
    source_columns=COLUMNS,
    stage={"load_ts": "event_ts"},
    satellite={},
    batches=[
        [("K1", "red", day(1)), ("K2", "red", day(1)), ("K4", "red", day(1))],
        [("K1", "green", day(3)), ("K2", "red", day(3))],
        [("K4", "grey", day(6))],  # This batch has no unchanged record.
        [("K1", "blue", day(2)), ("K2", "red", day(2)), ("K3", "new", day(2)), ("K2", "pink", day(5))],
    ],
)
def test_late_batch_loads_if_no_unchanged_record_can_follow_its_changes(result):
    assert result.get_history() == [("red", day(1), day(2)), ("blue", day(2), day(3)), ("green", day(3), HIGH_DATE)]
    assert result.get_history("K2") == [("red", day(1), day(5)), ("pink", day(5), HIGH_DATE)]
    assert result.get_history("K3") == [("new", day(2), HIGH_DATE)]


@pytest.mark.postgres
@scenario(
    source_columns=BITEMPORAL_COLUMNS,
    stage=BITEMPORAL_STAGE,
    satellite={},
    batches=[
        [("K1", "red", day(1), day(11))],
        [("K1", "red", day(1), day(13)), ("K1", "red", day(3), day(13))],
        [("K1", "blue", day(2), day(12))],
        [("K1", "pink", day(1), day(12))],
    ],
    failing_batches=[3],
    probe=lambda result: result.get_history(),
)
def test_late_correction_raises_if_later_batch_may_have_resent_its_version(result):
    assert result.probes[2] == [("red", day(1), day(2)), ("blue", day(2), day(3)), ("red", day(3), HIGH_DATE)]
    assert_error(result.errors[3]["sat"], "out_of_order_batch", day(13))


@pytest.mark.postgres
@scenario(
    source_columns="k text, p text, loaded_at date",
    stage={"load_ts": "loaded_at", "keys": {"k_hk": "k", "p_hk": "p", "l_hk": ["k_hk", "p_hk"]}},
    models={
        "lnk": call_macro("link", "ref('stg')", key="l_hk", hubs=["k_hk", "p_hk"], extra="p"),
        "eff": call_macro("effectivity_satellite", "ref('stg')", link="ref('lnk')", key="l_hk", driver="k_hk"),
        "latest": call_macro("current", "ref('eff')"),
    },
    batches=[[("K1", p, day(number))] for p, number in [("P1", 1), ("P3", 3), ("P2", 2), ("P3", 5), ("P4", 4)]],
    failing_batches=[4],
    probe=lambda result: result.get_rows(f"latest inner join {result.qualify_name('lnk')} using (l_hk)", "p"),
)
def test_late_relationship_raises_if_later_batch_may_have_repeated_its_driving_key(result):
    assert result.probes[2] == [("P3",)]
    assert_error(result.errors[4]["eff"], "out_of_order_batch", day(5))


DAILY_BATCHES = [
    [("K1", colour, day(number)), ("K2", "red", day(number))]
    for number, colour in enumerate(["red", "blue", "blue"], 1)
]


@pytest.mark.exhaustive(only=["valid_from", "snapshot"])
@pytest.mark.parametrize("time_argument", ["valid_from", "snapshot", "load_ts"])
@scenario(
    source_columns=COLUMNS,
    stage=lambda time_argument: {time_argument: "event_ts"},
    satellite={},
    batches=DAILY_BATCHES + DAILY_BATCHES[:2],
)
def test_replayed_batches_insert_no_rows(result, time_argument):
    assert result.count_rows("sat") == 3


@pytest.mark.postgres
def test_run_raises_if_later_run_has_loaded_table(vault):
    vault.create_stage(COLUMNS)
    vault.write_satellite()
    load_without_history(vault, ("K1", "red", day(1)))
    vault.execute_sql("update vault.sat__loads set started_at = timestamp '2999-01-01'")
    assert_error(vault.run_expecting_error(), "out_of_order_run")
