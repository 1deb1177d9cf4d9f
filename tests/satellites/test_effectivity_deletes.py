"""Effectivity satellites: delete records, and rows that are soft-deleted in the source."""

from itertools import permutations
from uuid import UUID

import pytest

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import HIGH_DATE
from tests.harness.vault import assert_error, call_macro, day
from tests.satellites.helpers import (
    COLUMNS,
    EFFECTIVITY_MODELS,
    KEYS,
    STAGE,
    STG,
    effectivity_scenario,
    get_effectivity_model,
    get_periods,
)

REPLICATED_COLUMNS = f"{COLUMNS}, synced_at date, is_deleted boolean"
REPLICATED_STAGE = {**STAGE, "load_ts": "synced_at", "deleted": "is_deleted", "deleted_at": "synced_at"}


@pytest.fixture
def replicated_vault(vault):
    vault.create_stage(REPLICATED_COLUMNS, **REPLICATED_STAGE)
    vault.write_models(**EFFECTIVITY_MODELS)
    return vault


def invalidate_batch_checksums(vault):
    """The next load then reads the batches that were already loaded."""
    vault.execute_sql("update vault.eff__deliveries set checksum = null")


@pytest.mark.exhaustive(only=["deleted_at"])
@pytest.mark.parametrize(
    "stage_arguments",
    [{}, {"deleted_at": "event_ts"}, {"valid_to": "end_date", "columns": {"end_date": "cast(null as date)"}}],
    ids=["deleted", "deleted_at", "valid_to"],
)
@effectivity_scenario(
    source_columns=f"{COLUMNS}, op text",
    stage=lambda stage_arguments: {**STAGE, "deleted": "op = 'D'", **stage_arguments},
    batches=[
        [(van, depot, day(1), "I") for van in ("V1", "V2") for depot in ("D1", "D2")],
        [("V1", "D1", day(3), "D"), ("V2", None, day(3), "D"), ("V3", None, day(3), "D")],
        [("V3", "D1", day(1), "I")],
    ],
)
def test_delete_closes_its_relationship_or_whole_set_if_secondary_key_is_null(result, stage_arguments):
    assert [(van, depot, valid_to) for van, depot, _, valid_to in get_periods(result)] == [
        ("V1", "D1", day(3)),
        ("V1", "D2", HIGH_DATE),
        ("V2", "D1", day(3)),
        ("V2", "D2", day(3)),
        ("V3", "D1", day(3)),
    ]


@effectivity_scenario(
    source_columns=f"{COLUMNS}, op text",
    stage={**STAGE, "deleted": "op = 'D'"},
    models={**EFFECTIVITY_MODELS, "eff": get_effectivity_model(driver=["van_hk", "depot_hk"])},
    batches=[[("V1", "D1", day(1), "I"), ("V1", "D2", day(2), "I")], [("V1", "D1", day(3), "D")]],
)
def test_driving_key_of_all_hub_keys_opens_and_closes_relationships_independently(result):
    assert get_periods(result) == [("V1", "D1", day(1), day(3)), ("V1", "D2", day(2), HIGH_DATE)]


@effectivity_scenario(
    source_columns=f"{COLUMNS}, deleted_ts date",
    stage={**STAGE, "deleted_at": "deleted_ts"},
    batches=[
        [(van, depot, day(1), None) for van, depot in [("V1", "D1"), ("V1", "D2"), ("V2", "D1"), ("V3", "D1")]],
        [("V1", "D1", day(1), day(4)), ("V2", "D2", day(2), day(4)), ("V3", None, day(1), day(4))],
    ],
)
def test_soft_delete_closes_only_its_own_relationship(result):
    assert get_periods(result) == [
        ("V1", "D1", day(1), day(4)),
        ("V1", "D2", day(1), HIGH_DATE),
        ("V2", "D1", day(1), day(2)),
        ("V2", "D2", day(2), day(4)),
        ("V3", "D1", day(1), day(4)),
    ]


@effectivity_scenario(
    source_columns=f"{COLUMNS}, deleted_ts date",
    stage={**STAGE, "deleted_at": "deleted_ts"},
    batches=[[("V1", "D1", day(1), None)], [("V1", "D2", day(1), day(8)), ("V1", "D1", day(4), None)]],
)
def test_soft_deleted_row_added_to_loaded_set_is_closed_by_next_set(result):
    assert get_periods(result) == [("V1", "D1", day(1), HIGH_DATE), ("V1", "D2", day(1), day(4))]


@scenario(
    source_columns="van text, depot text, trailer text, event_ts date, deleted_ts date",
    stage={
        "keys": {"trailer_hk": "trailer", **KEYS, "l_hk": ["van_hk", "depot_hk", "trailer_hk"]},
        "valid_from": "event_ts",
        "deleted_at": "deleted_ts",
    },
    models={
        "lnk": call_macro("link", STG, key="l_hk", hubs=["van_hk", "depot_hk", "trailer_hk"], extra=["van", "depot"]),
        "eff": get_effectivity_model(),
        "hist": call_macro("history", "ref('eff')"),
    },
    batches=[[("V1", "D1", None, day(1), day(3)), ("V2", None, None, day(1), day(3))]],
)
def test_soft_deleted_row_of_three_way_link_may_have_one_null_key(result):
    assert get_periods(result) == [("V1", "D1", day(1), day(3))]
    assert result.count_rows("lnk") == 1


@effectivity_scenario(
    source_columns=REPLICATED_COLUMNS,
    stage=REPLICATED_STAGE,
    batches=[
        [("V1", "D1", day(1), day(1), False), ("V1", "D2", day(1), day(sync_day), is_deleted)]
        for sync_day, is_deleted in [(1, False), (3, True), (5, False), (5, False)]
    ],
)
def test_clearing_one_delete_flag_keeps_rest_of_set(result):
    assert get_periods(result) == [("V1", "D1", day(1), HIGH_DATE), ("V1", "D2", day(1), HIGH_DATE)]


@effectivity_scenario(
    source_columns=REPLICATED_COLUMNS,
    stage=REPLICATED_STAGE,
    batches=[
        [("V1", "D2", day(1), day(1), False)],
        [("V1", "D1", day(2), day(4), True)],
        [("V1", "D1", day(2), day(2), False), ("V1", "D2", day(2), day(2), False)],
    ],
)
def test_set_that_arrives_after_its_soft_delete_loads_when_delete_is_no_longer_staged(result):
    assert get_periods(result) == [("V1", "D1", day(2), day(4)), ("V1", "D2", day(1), HIGH_DATE)]


def test_history_of_set_and_its_soft_deletes_is_independent_of_load_order(replicated_vault):
    """Each van gets the same four batches in another order. D1 and D2 are soft-deleted, and the last set closes D3."""
    vault = replicated_vault
    batches = [
        [(depot, day(2), day(2), False) for depot in ("D1", "D2", "D3", "D4")],
        [("D1", day(2), day(4), True)],
        [("D2", day(2), day(6), True)],
        [("D4", day(8), day(8), False)],
    ]
    batches_by_van = {f"V{number}": order for number, order in enumerate(permutations(batches))}
    vault.load_batch(*[(van, depot, day(1), day(1), False) for van in batches_by_van for depot in ("D0", "D3")])
    for index in range(len(batches)):
        vault.insert_rows(*[(van, *row) for van, order in batches_by_van.items() for row in order[index]])
        vault.run()
    expected = [
        ("D0", day(1), day(2)),
        ("D1", day(2), day(4)),
        ("D2", day(2), day(6)),
        ("D3", day(1), day(8)),
        ("D4", day(2), HIGH_DATE),
    ]
    assert get_periods(vault) == sorted((van, *period) for van in batches_by_van for period in expected)
    row_count = vault.count_rows("eff")
    invalidate_batch_checksums(vault)
    vault.run()
    assert vault.count_rows("eff") == row_count


@pytest.mark.postgres
def test_delete_flag_that_arrives_after_it_was_cleared_raises_until_both_rows_load_together(replicated_vault):
    vault = replicated_vault
    vault.load_batch(("V1", "D1", day(1), day(1), False), ("V1", "D2", day(1), day(1), False))
    vault.load_batch(("V1", "D1", day(1), day(5), False))
    vault.insert_rows(("V1", "D1", day(1), day(3), True))
    assert_error(vault.run_expecting_error("--select", "eff"), "out_of_order_delete", "van_hk")
    [(load_id,)] = vault.get_rows("eff", "dv_load_id", "dv_deleted")
    vault.run_operation("undo_load", load_id=str(UUID(load_id)), apply=True)
    vault.run()
    assert get_periods(vault) == [("V1", "D1", day(1), HIGH_DATE), ("V1", "D2", day(1), HIGH_DATE)]


def test_delete_flag_set_and_cleared_in_one_load_stays_cleared_when_either_row_is_replayed(replicated_vault):
    vault = replicated_vault
    whole_set = [("V1", "D1", day(1), day(1), False), ("V1", "D2", day(1), day(1), False)]
    deleted_row, restored_row = ("V1", "D1", day(1), day(3), True), ("V1", "D1", day(1), day(5), False)
    vault.load_batch(*whole_set, deleted_row, restored_row)
    for rows in [restored_row], [deleted_row], [*whole_set, deleted_row, restored_row]:
        invalidate_batch_checksums(vault)
        vault.load_batch(*rows)
        assert get_periods(vault) == [("V1", "D1", day(1), HIGH_DATE), ("V1", "D2", day(1), HIGH_DATE)]
