"""Sources of full extracts, the stage argument `snapshot`."""

from datetime import timedelta
from functools import partial

import pytest

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import HIGH_DATE
from tests.harness.vault import assert_error, call_macro, day
from tests.sources.helpers import WITHOUT_HISTORY, load_without_history

COLUMNS = "k text, colour text, extracted_at date"
STAGE = {"snapshot": "extracted_at"}
snapshot_scenario = partial(scenario, source_columns=COLUMNS, stage=STAGE, satellite={})


def make_snapshot(key_count, day_number, colour="red"):
    return [(f"K{index}", colour, day(day_number)) for index in range(key_count)]


@snapshot_scenario(
    batches=[
        [("K1", "red", day(1)), ("K2", "red", day(1)), ("K2", "red", day(2))],
        [("K2", "red", day(3)), ("K1", "red", day(4)), ("K2", "red", day(4))],
    ]
)
def test_missing_key_is_deleted_with_its_last_payload_and_may_reappear(result):
    assert result.get_history() == [("red", day(1), day(2)), ("red", day(4), HIGH_DATE)]
    assert result.get_rows("sat", "colour, dv_valid_from, dv_record_source", "dv_deleted") == [
        ("red", day(2), f"src.{result.prefix}raw")
    ]


@snapshot_scenario(batches=[[("K1", "red", day(1))], []])
def test_empty_stage_deletes_nothing(result):
    assert result.get_history() == [("red", day(1), HIGH_DATE)]


@snapshot_scenario(
    batches=[
        [("K1", "red", day(1)), ("K2", "red", day(1)), ("K1", "red", day(2)), ("K1", "red", day(3))],
        [("K2", "red", day(2))],
    ]
)
def test_restaged_snapshot_replaces_loaded_snapshot(result):
    assert result.get_history() == [("red", day(1), day(2)), ("red", day(3), HIGH_DATE)]
    assert result.get_history("K2") == [("red", day(1), day(3))]


@snapshot_scenario(
    source_columns=f"{COLUMNS}, loaded_at date",
    stage=STAGE | {"load_ts": "loaded_at"},
    append=True,
    batches=[
        [("K1", "red", day(1), day(1)), ("K2", "red", day(1), day(1)), ("K2", "red", day(2), day(9))],
        [("K1", "blue", day(2), day(8))],
    ],
)
def test_rows_of_snapshot_may_arrive_out_of_load_ts_order(result):
    assert result.get_history() == [("red", day(1), day(2)), ("blue", day(2), HIGH_DATE)]


@snapshot_scenario(
    source_columns=f"{COLUMNS}, row_index integer",
    stage=STAGE | {"order_by": "row_index"},
    batches=[
        [("K1", "red", day(1), 1), ("K1", "blue", day(1), 2), ("K2", "red", day(1), 5)],
        [("K1", "red", day(1), 1), ("K1", "blue", day(1), 2), ("K2", "grey", day(1), 4), ("K3", "red", day(1), 1)],
    ],
)
def test_order_by_selects_latest_row_of_key_in_snapshot(result):
    assert result.get_rows("hist", "colour") == [("blue",), ("red",), ("red",)]
    assert result.count_rows("sat") == 4


@snapshot_scenario(satellite={"where": "colour = 'red'"}, batches=[[("K1", "red", day(1)), ("K1", "blue", day(2))]])
def test_snapshot_deletes_keys_even_if_loader_filters_out_all_its_rows(result):
    assert result.get_history() == [("red", day(1), day(2))]


@snapshot_scenario(
    source_columns="k text, colour text",
    stage={"snapshot": True},
    batches=[[("K1", "red"), ("K2", "red")], [("K2", "red")], [("K2", "red")], []],
)
def test_snapshot_true_loads_one_snapshot_per_run(result):
    first_run_ts, second_run_ts, *_ = (started_at for (started_at,) in result.get_rows("sat__loads", "started_at"))
    assert result.get_history() == [("red", first_run_ts, second_run_ts)]
    assert result.get_history("K2") == [("red", first_run_ts, HIGH_DATE)]


@pytest.mark.postgres
def test_incomplete_snapshot_raises_unless_max_deleted_allows_it(vault):
    vault.create_stage(COLUMNS, **STAGE)
    vault.write_satellite()
    load_without_history(vault, *make_snapshot(1000, 1))
    vault.replace_source_rows(*make_snapshot(500, 2))
    assert_error(vault.run_expecting_error(), "too_many_deletes", day(2), "500 of 1000")
    assert vault.count_rows("sat") == 1000

    vault.write_satellite(max_deleted=0.4)
    assert_error(vault.run_expecting_error(), "too_many_deletes", "500 of 1000", "max_deleted=0.4")
    vault.write_satellite(max_deleted=0.5)
    vault.run(*WITHOUT_HISTORY)
    assert vault.count_rows("sat") == 1500


@snapshot_scenario(
    batches=[[*make_snapshot(1000, 1), *make_snapshot(100, 2), *make_snapshot(1000, 3)]], failing_batches=[0]
)
def test_incomplete_snapshot_among_several_raises_in_initial_load(result):
    assert_error(result.errors[0]["sat"], "too_many_deletes", "900 of 1000")


def get_filtered_satellite(live_count, next_count, max_deleted=None):
    """Returns a satellite that reads `live_count` keys of the snapshot of day 1, and `next_count` keys of any other."""
    key_count = f"case when extracted_at = '2024-01-01' then {live_count} else {next_count} end"
    where = f"cast(substr(k, 2) as integer) < {key_count}"
    return call_macro("satellite", "ref('stg')", key="k_hk", payload="colour", where=where, max_deleted=max_deleted)


@snapshot_scenario(
    satellite=None,
    models={
        "half_of_100": get_filtered_satellite(100, 50),
        "under_half": get_filtered_satellite(100, 51),
        "most_of_99": get_filtered_satellite(99, 1),
        "over_limit": get_filtered_satellite(10, 8, max_deleted=0.1),
        "at_limit": get_filtered_satellite(10, 9, max_deleted=0.1),
        "zero_limit": get_filtered_satellite(2, 1, max_deleted=0),
    },
    batches=[make_snapshot(100, 1), make_snapshot(100, 2)],
    failing_batches=[1],
)
def test_default_delete_limit_applies_from_100_live_keys_and_max_deleted_at_any_size(result):
    errors = result.errors[1]
    assert set(errors) == {"half_of_100", "over_limit", "zero_limit"}
    assert_error(errors["half_of_100"], "too_many_deletes", "50 of 100")
    assert_error(errors["over_limit"], "too_many_deletes", "2 of 10 ", "max_deleted=0.1")
    assert_error(errors["zero_limit"], "too_many_deletes", "1 of 2")
    assert [result.count_rows(name) for name in result.scenario.models] == [100, 149, 197, 10, 11, 2]


def test_stored_deletes_do_not_count_toward_limit_when_snapshot_is_rescanned(vault):
    vault.create_stage(COLUMNS, **STAGE)
    vault.write_satellite(max_deleted=1)
    load_without_history(vault, *make_snapshot(100, 1), *make_snapshot(10, 2))
    vault.write_satellite()
    vault.run(*WITHOUT_HISTORY)
    assert vault.count_rows("sat") == 190


EFFECTIVITY_ARGUMENTS = {"link": "ref('lnk')", "key": "l_hk", "driver": "k_hk"}


@snapshot_scenario(
    stage=STAGE | {"keys": {"k_hk": "k", "c_hk": "colour", "l_hk": ["k_hk", "c_hk"]}},
    satellite=None,
    models={
        "lnk": call_macro("link", "ref('stg')", key="l_hk", hubs=["k_hk", "c_hk"]),
        "eff": call_macro("effectivity_satellite", "ref('stg')", **EFFECTIVITY_ARGUMENTS),
        "strict": call_macro("effectivity_satellite", "ref('stg')", **EFFECTIVITY_ARGUMENTS, max_deleted=0),
    },
    batches=[
        [*make_snapshot(100, 1), *make_snapshot(100, 2, "blue"), *make_snapshot(100, 2, "grey")],
        make_snapshot(50, 3),
    ],
    failing_batches=[1],
    probe=lambda result: (result.count_rows("eff"), result.count_rows("strict")),
)
def test_delete_limit_of_effectivity_satellite_counts_driving_keys(result):
    assert result.probes[0] == (400, 400)
    assert set(result.errors[1]) == {"eff", "strict"}
    for message in result.errors[1].values():
        assert_error(message, "too_many_deletes", "50 of 100")  # The 100 driving keys have 200 relationships.


ROW_TIMESTAMPS = [day(1) + timedelta(seconds=index) for index in range(3)]


@pytest.mark.postgres
@snapshot_scenario(
    source_columns="k text, colour text, extracted_at timestamp",
    append=True,
    batches=[
        [(f"K{index}", "red", timestamp) for index, timestamp in enumerate(ROW_TIMESTAMPS)],
        [("K9", "red", timestamp) for timestamp in ROW_TIMESTAMPS],
    ],
    failing_batches=[0],
    probe=lambda result: result.get_column_names("sat"),
)
def test_snapshots_of_one_minute_raise_unless_they_share_key(result):
    assert_error(result.errors[0]["sat"], "disjoint_snapshots", " 3 ", "2024-01-01 00:00 ")
    assert result.probes[0] == []
    assert result.get_history() == [("red", ROW_TIMESTAMPS[1], ROW_TIMESTAMPS[2])]
