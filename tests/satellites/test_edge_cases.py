"""Inputs that have broken other Data Vault loaders. These scenarios also run on Spark and Trino.

A scenario is marked `exhaustive` if another module of this directory tests the same behaviour in the default run. The
edge cases of names and widths are in tests/columns, and those of ephemeral models, emptied tables and config are in
tests/runtime.
"""

from functools import partial

import pytest

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import HIGH_DATE, ZERO_KEY, get_hash_key
from tests.harness.vault import assert_error, call_macro, day
from tests.satellites.helpers import LINK, STG

pytestmark = pytest.mark.lakes_exhaustive

T1, T2, T3, T4, T5 = map(day, range(1, 6))
COLUMNS = "k text, colour text, event_ts timestamp"
LINK_COLUMNS = "k text, d text, event_ts timestamp"
STAGE = {"valid_from": "event_ts"}
KEYS = {"k_hk": "k", "d_hk": "d", "kd_hk": ["k_hk", "d_hk"]}
HUB_MODELS = {"hub": call_macro("hub", STG, key="k_hk", business_key="k")}

satellite_scenario = partial(
    scenario,
    source_columns=COLUMNS,
    stage=STAGE,
    models={"sat": call_macro("satellite", STG, key="k_hk", payload="colour")},
)
multi_active_scenario = partial(
    scenario,
    source_columns="k text, a text, n integer, event_ts timestamp",
    stage=STAGE,
    models={"sat": call_macro("multi_active_satellite", STG, key="k_hk", payload=["a", "n"])},
)
relationship_scenario = partial(
    scenario,
    source_columns=LINK_COLUMNS,
    stage={**STAGE, "keys": KEYS},
    models={
        "lnk": call_macro("link", STG, key="kd_hk", hubs=["k_hk", "d_hk"], child_key=["k", "d"]),
        "eff": call_macro("effectivity_satellite", STG, link=LINK, key="kd_hk", driver="k_hk"),
        "hist": call_macro("history", "ref('eff')", link=LINK),
    },
)


def get_versions(result):
    return result.get_rows("sat", "dv_valid_from, dv_revision, colour")


def get_relationships(result):
    return result.get_rows("hist", "k, d, dv_valid_from, dv_valid_to")


@pytest.mark.exhaustive
@satellite_scenario(batches=[[("K1", "red", T1), ("K1", "blue", T2)]] * 2)
def test_replayed_batch_inserts_nothing(result):
    assert get_versions(result) == [(T1, 0, "red"), (T2, 0, "blue")]


@pytest.mark.exhaustive
@satellite_scenario(batches=[[("K0", "grey", T1)], [("K1", "red", T2)] * 2])
def test_exact_duplicates_are_stored_once(result):
    assert get_versions(result) == [(T1, 0, "grey"), (T2, 0, "red")]


@pytest.mark.exhaustive
@satellite_scenario(batches=[[("K1", "red", T1)], [("K1", "red", T2), ("K1", "red", T3)]])
def test_batch_of_unchanged_records_inserts_nothing(result):
    assert get_versions(result) == [(T1, 0, "red")]


@pytest.mark.exhaustive
@satellite_scenario(batches=[[("K1", "red", T1)], [("K1", "blue", T2), ("K1", "red", T3)]])
def test_change_and_its_reversal_in_one_batch_are_both_stored(result):
    assert get_versions(result) == [(T1, 0, "red"), (T2, 0, "blue"), (T3, 0, "red")]


@pytest.mark.exhaustive
@satellite_scenario(
    source_columns=f"{COLUMNS}, log_position integer",
    stage={**STAGE, "order_by": "log_position"},
    batches=[[("K1", "on", T1, 1), ("K1", "off", T1, 2), ("K1", "on", T1, 3)], [("K1", "on", T2, 4)]],
)
def test_order_by_sorts_changes_of_one_timestamp(result):
    assert get_versions(result) == [(T1, 0, "on"), (T1, 1, "off"), (T1, 2, "on")]


@pytest.mark.exhaustive
@satellite_scenario(
    source_columns=f"{COLUMNS}, log_position integer",
    stage={**STAGE, "order_by": "log_position"},
    batches=[[("K1", "red", T1, 101)], [("K1", "blue", T1, 100)]],
)
def test_superseded_change_record_is_not_stored(result):
    assert get_versions(result) == [(T1, 0, "red")]


@pytest.mark.parametrize("order_by", ["log_position", ["k", "log_position"]], ids=["one_column", "two_columns"])
@satellite_scenario(
    source_columns=f"{COLUMNS}, log_position text",
    stage=lambda order_by: {**STAGE, "order_by": order_by},
    batches=[[("K1", "last", T1, "1" + "0" * 56), ("K1", "first", T1, "9"), ("K1", "next", T1, "9" * 56)]],
)
def test_log_positions_of_57_digits_sort_numerically(result, order_by):
    assert get_versions(result) == [(T1, 0, "first"), (T1, 1, "next"), (T1, 2, "last")]


@satellite_scenario(batches=[[("K1", "red", T1)], [("K1", None, T2)], [("K1", "", T3)], [("K1", "red", T4)]])
def test_null_payload_differs_from_empty_string(result):
    assert result.get_rows("sat", "dv_valid_from, colour, dv_hashdiff") == [
        (T1, "red", get_hash_key('"red"')),
        (T2, None, get_hash_key("")),
        (T3, "", get_hash_key('""')),
        (T4, "red", get_hash_key('"red"')),
    ]


@pytest.mark.exhaustive
@satellite_scenario(batches=[[("k1", "oak", T1)], [(" K1", "Oak", T2)], [("K1", "Oak ", T3)]])
def test_case_and_spaces_change_payload_but_not_key(result):
    assert result.get_rows("sat", "k_hk, colour") == [(get_hash_key("K1"), colour) for colour in ("Oak", "Oak ", "oak")]


@satellite_scenario(
    stage={**STAGE, "load_ts": "event_ts"},
    batches=[[("K1", "a", T1), ("K2", "b", T1)], [("K3", "c", T1), ("K4", "d", T1)]],
)
def test_batch_split_across_two_runs_is_loaded_completely(result):
    assert get_versions(result) == [(T1, 0, colour) for colour in "abcd"]


@scenario(
    source_columns="k text, rn integer, staged text, event_ts timestamp",
    stage={**STAGE, "load_ts": "event_ts"},
    models={
        "sat": call_macro("satellite", STG, key="k_hk", payload=["rn", "staged", "event_ts", "dv_load_ts", "staged"])
    },
    batches=[[("K1", 1, "a", T1)], [("K1", 1, "b", T2)]],
)
def test_payload_may_list_load_timestamp_and_one_column_twice(result):
    assert result.get_rows("sat", "rn, staged, event_ts, dv_load_ts") == [(1, "a", T1, T1), (1, "b", T2, T2)]


@pytest.mark.exhaustive
@satellite_scenario(batches=[[("K0", "grey", T1)], [("K1", "red", T1), ("K1", "blue", T1)]], failing_batches=[1])
def test_tie_raises_and_inserts_nothing(result):
    assert list(result.errors[1]) == ["sat"]
    assert_error(result.errors[1]["sat"], "conflicting_payloads", " 2 ")
    assert get_versions(result) == [(T1, 0, "grey")]


@pytest.mark.exhaustive
@multi_active_scenario(batches=[[("K1", "a", 3, event_ts), ("K1", None, 8, event_ts)] for event_ts in (T1, T2)])
def test_unchanged_set_is_not_stored_again(result):
    assert result.get_rows("sat", "dv_valid_from, a, n") == [(T1, None, 8), (T1, "a", 3)]


@pytest.mark.exhaustive
@multi_active_scenario(
    batches=[[("K1", "a", 3, T1)], [("K1", "a", 3, T2), ("K1", "b", None, T2)], [("K1", "c", 3, T3)]]
)
def test_similar_sets_are_stored_whole(result):
    assert result.get_rows("sat", "dv_valid_from, a, n") == [(T1, "a", 3), (T2, "a", 3), (T2, "b", None), (T3, "c", 3)]


@pytest.mark.exhaustive
@relationship_scenario(batches=[[("V1", "D1", T1)], [("V1", "D2", T2)], [("V1", "D1", T3)]])
def test_flip_flop_reopens_relationship(result):
    assert get_relationships(result) == [("V1", "D1", T1, T2), ("V1", "D1", T3, HIGH_DATE), ("V1", "D2", T2, T3)]


@pytest.mark.exhaustive
@relationship_scenario(batches=[[("V1", "D1", T1), ("V2", "D1", T1)], [("V1", "D2", T2)]])
def test_delta_keeps_relationships_of_absent_driving_key(result):
    assert get_relationships(result) == [("V1", "D1", T1, T2), ("V1", "D2", T2, HIGH_DATE), ("V2", "D1", T1, HIGH_DATE)]


@pytest.mark.exhaustive
@relationship_scenario(
    source_columns=f"{LINK_COLUMNS}, trip integer", batches=[[("V1", "D1", T1, 1), ("V1", "D1", T1, 2)]]
)
def test_rows_of_finer_grain_are_one_relationship(result):
    assert get_relationships(result) == [("V1", "D1", T1, HIGH_DATE)]


@pytest.mark.exhaustive
@relationship_scenario(
    source_columns=f"{LINK_COLUMNS}, end_ts timestamp",
    stage={**STAGE, "keys": KEYS, "valid_to": "end_ts"},
    batches=[[("V1", "D1", T1, T4)]] * 2,
)
def test_relationship_that_arrives_closed_stays_closed_on_replay(result):
    assert get_relationships(result) == [("V1", "D1", T1, T4)]


@scenario(source_columns=COLUMNS, stage=STAGE, models=HUB_MODELS, batches=[[("k1", "", T1)], [(" K1", "", T2)]])
def test_hub_ignores_case_and_spaces_of_business_key(result):
    assert result.get_rows("hub", "k") == [("k1",)]


@scenario(
    source_columns=COLUMNS,
    stage={**STAGE, "load_ts": "event_ts"},
    models=HUB_MODELS,
    batches=[[("K1", "north", T5)], [("K2", "south", T3)]],
)
def test_hub_loads_batch_with_earlier_load_timestamp(result):
    assert result.get_rows("hub", "k") == [("K1",), ("K2",)]


@scenario(
    source_columns="k text, n integer, event_ts timestamp",
    stage=STAGE,
    models={"hub": call_macro("hub", STG, key=["k", "n"])},
    batches=[[("north", None, T1)], [("north", None, T2), ("south", 1, T2)]],
)
def test_natural_key_with_null_part_is_stored_once(result):
    assert result.get_rows("hub", "k, n") == [("north", None), ("south", 1)]


@scenario(
    source_columns=LINK_COLUMNS,
    stage={**STAGE, "keys": KEYS},
    models={"hub": call_macro("hub", STG, key="kd_hk", business_key=["k", "d"])},
    batches=[[("p||q", "r", T1), ("p", "q||r", T1), ("^^", "r", T1), (None, "r", T1)]],
)
def test_delimiters_in_key_parts_cause_no_hash_collision(result):
    assert result.get_rows("hub", "count(distinct kd_hk)") == [(4,)]


@scenario(
    source_columns="k text, d text, e text, event_ts timestamp",
    stage={**STAGE, "keys": {**KEYS, "e_hk": "e", "ke_hk": ["k_hk", "e_hk"]}},
    models={
        "lnk": call_macro(
            "link",
            "[ref('stg'), {'source': ref('stg'), 'columns': {'kd_hk': 'ke_hk', 'd_hk': 'e_hk'}}]",
            key="kd_hk",
            hubs=["k_hk", "d_hk"],
        )
    },
    batches=[[("R1", "D1", "D2", T1)]],
)
def test_link_reads_one_stage_twice(result):
    assert result.get_rows("lnk", "d_hk") == sorted([(get_hash_key("D1"),), (get_hash_key("D2"),)])


@scenario(
    source_columns="k text, d text, trailer text, event_ts timestamp",
    stage={**STAGE, "keys": {**KEYS, "t_hk": "trailer", "l_hk": ["k", "d", "trailer"]}},
    models={"lnk": call_macro("link", STG, key="l_hk", hubs=["k_hk", "d_hk", "t_hk"])},
    batches=[[("V1", "D1", None, T1)]],
)
def test_null_hub_key_in_link_is_zero_key(result):
    assert result.get_rows("lnk", "k_hk, t_hk") == [(get_hash_key("V1"), ZERO_KEY)]
