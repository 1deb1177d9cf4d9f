"""Link satellites that have a payload and a driving key."""

import pytest

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import HIGH_DATE
from tests.harness.vault import assert_error, call_macro, day
from tests.satellites.helpers import COLUMNS, KEYS, LINK, LINK_MODEL, STAGE, STG, get_periods

MODELS = {
    "lnk": LINK_MODEL,
    "sat": call_macro("satellite", STG, key="l_hk", payload="colour", link=LINK, driver="van_hk"),
    "hist": call_macro("history", "ref('sat')", link=LINK),
}
ROWS_WITH_DELETES = [
    ("V1", "D1", day(1), "red", False),
    ("V1", "D2", day(2), "red", False),
    ("V1", "D1", day(3), None, True),
    ("V1", "D2", day(5), None, True),
]
NATURAL_KEY = ["van", "depot"]


@scenario(
    source_columns=f"{COLUMNS}, colour text",
    stage=STAGE,
    models=MODELS,
    batches=[
        *[[("V1", depot, day(number), "red")] for number, depot in enumerate(["D1", "D2", "D1", "D1"], 1)],
        [("V1", "D1", day(5), "red"), ("V1", "D2", day(5), "red")],
    ],
    failing_batches=[4],
    probe=lambda result: (get_periods(result), result.count_rows("sat")),
)
def test_reopened_relationship_is_stored_and_simultaneous_relationships_raise(result):
    periods, row_count = result.probes[3]
    assert periods == [("V1", "D1", day(1), day(2)), ("V1", "D1", day(3), HIGH_DATE), ("V1", "D2", day(2), day(3))]
    assert row_count == 3
    assert_error(result.errors[4]["sat"], "conflicting_payloads", " 2 ", "van_hk")


@pytest.mark.exhaustive(only=["one_batch", "in_order"])
@pytest.mark.parametrize(
    "row_indexes",
    [[[0, 1, 2, 3]], [[0], [1], [2], [3]], [[3], [0, 2], [1]]],
    ids=["one_batch", "in_order", "out_of_order"],
)
@scenario(
    source_columns=f"{COLUMNS}, colour text, is_deleted boolean",
    stage={**STAGE, "deleted": "is_deleted"},
    models=MODELS,
    batches=lambda row_indexes: [[ROWS_WITH_DELETES[index] for index in batch] for batch in row_indexes],
)
def test_delete_closes_only_its_own_relationship(result, row_indexes):
    assert get_periods(result) == [("V1", "D1", day(1), day(2)), ("V1", "D2", day(2), day(5))]


@pytest.mark.parametrize("time_argument", ["valid_from", "snapshot", "load_ts"])
@scenario(
    source_columns=f"{COLUMNS}, colour text, is_deleted boolean",
    stage=lambda time_argument: {"keys": KEYS, "deleted": "is_deleted", time_argument: "event_ts"},
    models=MODELS,
    batches=[
        [("V1", "D1", day(1), "red", False)],
        [("V1", "D1", day(2), "red", True), ("V1", "D2", day(2), "red", False)],
    ],
)
def test_delete_of_old_relationship_does_not_tie_with_new_relationship(result, time_argument):
    assert get_periods(result) == [("V1", "D1", day(1), day(2)), ("V1", "D2", day(2), HIGH_DATE)]


@scenario(
    source_columns="van text, depot integer, colour text, event_ts date, is_deleted boolean",
    stage={"keys": {}, "valid_from": "event_ts", "deleted": "is_deleted"},
    models={
        "lnk": call_macro("link", STG, key=NATURAL_KEY, hubs=NATURAL_KEY),
        "eff": call_macro("effectivity_satellite", STG, link=LINK, key=NATURAL_KEY, driver="van"),
        "sat": call_macro("satellite", STG, link=LINK, key=NATURAL_KEY, driver="van", payload="colour", end_dates=True),
        "eff_hist": call_macro("history", "ref('eff')", link=LINK),
        "hist": call_macro("history", "ref('sat')", link=LINK),
    },
    batches=[
        [("V1", 1, "red", day(1), False), ("V1", 1, "red", day(3), False), ("V1", None, None, day(5), True)],
        [("V1", 2, "red", day(2), False)],
    ],
)
def test_link_on_natural_keys_supports_driving_key(result):
    for view in ("eff_hist", "hist"):
        assert result.get_rows(view, "dv_valid_from, dv_valid_to, depot") == [
            (day(1), day(2), 1),
            (day(2), day(3), 2),
            (day(3), day(5), 1),
        ]
