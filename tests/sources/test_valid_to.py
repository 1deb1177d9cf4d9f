"""Versioned sources whose rows have an end date, the stage argument `valid_to`."""

from datetime import timedelta
from functools import partial

import pytest

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import HIGH_DATE
from tests.harness.vault import assert_error, day

COLUMNS = "k text, colour text, starts timestamp, ends timestamp"
TIME_ARGUMENTS = {"valid_from": "starts", "valid_to": "ends"}
versioned_scenario = partial(scenario, source_columns=COLUMNS, stage=TIME_ARGUMENTS, satellite={})


@versioned_scenario(
    batches=[[("K1", "red", day(1), day(2)), ("K1", "blue", day(2), day(3)), ("K1", "blue", day(4), day(8))]] * 2
)
def test_history_loads_in_one_run_and_version_without_successor_deletes_key(result):
    assert result.get_history() == [("red", day(1), day(2)), ("blue", day(2), day(3)), ("blue", day(4), day(8))]
    assert result.get_rows("sat", "dv_valid_from", "dv_deleted and dv_inferred") == [(day(3),), (day(8),)]
    assert result.count_rows("sat") == 5


@versioned_scenario(
    batches=[
        [("K1", "blue", day(4), None), ("K2", "red", day(1), day(4))],
        [("K1", "red", day(1), day(4)), ("K2", "blue", day(4), None)],
    ]
)
def test_end_date_does_not_supersede_version_that_starts_at_same_timestamp(result):
    for key in ("K1", "K2"):
        assert result.get_history(key) == [("red", day(1), day(4)), ("blue", day(4), HIGH_DATE)]


@versioned_scenario(
    batches=[[("K1", "red", day(1), day(6))], [("K1", "red", day(1), None)], [("K1", "blue", day(3), None)]]
)
def test_retracted_end_date_does_not_restore_its_payload_after_late_version(result):
    assert result.get_history() == [("red", day(1), day(3)), ("blue", day(3), HIGH_DATE)]


@versioned_scenario(
    batches=[
        [
            ("K1", "red", day(1), day(1)),
            ("K1", "blue", day(1), None),
            ("K2", "red", day(1), day(3)),
            ("K2", "blue", day(3), day(3)),
        ]
    ]
)
def test_zero_length_version_is_superseded_by_successor_or_deletes_key(result):
    assert result.get_history() == [("blue", day(1), HIGH_DATE)]
    assert result.get_history("K2") == [("red", day(1), day(3))]


@pytest.mark.postgres
@pytest.mark.parametrize("unit", ["day", "second"])
def test_inclusive_end_dates_raise_with_expression_that_makes_them_exclusive(vault, unit):
    vault.create_stage(COLUMNS, **TIME_ARGUMENTS)
    vault.write_satellite()
    vault.insert_rows(("K1", "red", day(1), day(5) - timedelta(**{f"{unit}s": 1})), ("K1", "blue", day(5), None))
    expression = f"ends + interval '1 {unit}'"
    arguments = f"columns={{'ends_before': \"{expression}\"}}, valid_to='ends_before'"
    assert_error(vault.run_expecting_error(), "inclusive_end_dates", arguments)

    vault.write_stage(valid_from="starts", columns={"ends_before": expression}, valid_to="ends_before")
    vault.insert_rows(("K2", "red", day(1), HIGH_DATE))
    vault.run()
    assert vault.get_history() == [("red", day(1), day(5)), ("blue", day(5), HIGH_DATE)]
    assert vault.get_history("K2") == [("red", day(1), HIGH_DATE)]


@pytest.mark.parametrize(
    "batches",
    [
        pytest.param([[("K1", "red", day(1), day(4))], [("K1", "blue", day(5), None)]], id="across_runs"),
        pytest.param([[("K1", "red", day(1), day(1)), ("K1", "blue", day(2), None)]], id="one_day_version"),
        pytest.param([[("K1", "red", day(1), day(1))], [("K1", "blue", day(2), None)]], id="one_day_across_runs"),
    ],
)
@versioned_scenario(batches=lambda batches: batches, failing_batches=lambda batches: [len(batches) - 1])
def test_inclusive_end_dates_are_detected(result, batches):
    assert_error(result.errors[-1]["sat"], "inclusive_end_dates")


@versioned_scenario(
    batches=[
        [("K2", "red", day(1), day(2)), ("K2", "blue", day(2), None)],
        [("K1", "red", day(1), day(4)), ("K1", "blue", day(5), None)],
    ]
)
def test_one_day_gap_loads_if_earlier_run_had_exclusive_end_dates(result):
    assert result.get_history() == [("red", day(1), day(4)), ("blue", day(5), HIGH_DATE)]


@scenario(
    source_columns="k text, p text, starts date, ends date",
    stage=TIME_ARGUMENTS | {"keys": {"k_hk": "k", "p_hk": "p", "l_hk": ["k_hk", "p_hk"]}},
    satellite={"key": "l_hk", "payload": "p"},
    batches=[[("K1", "P1", day(1), day(2)), ("K1", "P2", day(2), day(3)), ("K1", "P1", day(3), None)]],
)
def test_one_day_gap_of_relationship_loads_if_its_hub_key_has_another_relationship(result):
    assert result.get_rows("hist", "dv_valid_from, p") == [(day(1), "P1"), (day(2), "P2"), (day(3), "P1")]


@scenario(
    source_columns="k text, colour text, starts date, ends date, is_deleted boolean",
    stage=TIME_ARGUMENTS | {"deleted": "is_deleted"},
    satellite={},
    batches=[
        [("K1", "red", day(1), None, False), ("K1", None, day(3), None, True)],
        [("K1", "blue", day(4), None, False)],
    ],
)
def test_delete_one_day_before_version_is_not_inclusive_end_date(result):
    assert result.get_history() == [("red", day(1), day(3)), ("blue", day(4), HIGH_DATE)]


@pytest.mark.postgres
@versioned_scenario(
    batches=[[("K1", "red", day(5), day(2))], [("K1", "red", day(1), day(5)), ("K1", "red", day(1), None)]],
    failing_batches=[0, 1],
)
def test_end_before_start_and_two_end_dates_of_one_version_raise(result):
    assert_error(result.errors[0]["sat"], "end_before_start", "(k K1)")
    assert_error(result.errors[1]["sat"], "conflicting_payloads", " 2 ")
