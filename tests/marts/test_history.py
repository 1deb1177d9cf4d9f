"""history(), current() and as_of()."""

from datetime import datetime

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import HIGH_DATE, LOW_DATE
from tests.harness.vault import call_macro, day

SAT = "ref('sat')"
FUTURE = datetime(2999, 1, 1)
FIRST_BATCH = [
    ("K1", "Old", "red", day(1), day(1), False),
    ("K1", "New", "red", day(2), day(2), False),
    ("K1", None, None, day(5), day(5), True),
    ("K1", "Newer", "blue", day(7), day(7), False),
    ("K1", "New", "blue", day(3), day(9), False),  # A late-arriving change.
    ("K1", "Newest", "gold", FUTURE, day(9), False),
]


def declare_scenario(*later_batches, **models):
    """Loads FIRST_BATCH and `later_batches` into `sat`, which `models` read."""
    return scenario(
        source_columns="k text, name text, colour text, changed date, arrived date, is_deleted boolean",
        stage={"valid_from": "changed", "load_ts": "arrived", "deleted": "is_deleted"},
        models={"sat": call_macro("satellite", "ref('stg')", key="k_hk", payload=["name", "colour"]), **models},
        batches=[FIRST_BATCH, *later_batches],
    )


@declare_scenario(hist=call_macro("history", SAT))
def test_history_omits_deleted_periods_and_flags_only_the_open_period_as_current(result):
    assert result.get_rows("hist", "dv_valid_from, dv_valid_to, dv_is_current") == [
        (day(1), day(2), False),
        (day(2), day(3), False),
        (day(3), day(5), False),
        (day(7), FUTURE, False),
        (FUTURE, HIGH_DATE, True),
    ]
    assert set(result.get_column_names("sat")) < set(result.get_column_names("hist"))


@declare_scenario(current_rows=call_macro("current", SAT))
def test_current_excludes_future_versions(result):
    assert result.get_rows("current_rows", "name, colour") == [("Newer", "blue")]


@declare_scenario(
    before_first_version=call_macro("as_of", SAT, at="2023-12-31"),
    at_start=call_macro("as_of", SAT, at="2024-01-03"),
    before_start_in_utc=call_macro("as_of", SAT, at="2024-01-03T00:30+01:00"),
    at_end=call_macro("as_of", SAT, at="2024-01-05 00:00:00"),
)
def test_as_of_treats_periods_as_half_open(result):
    assert result.get_rows("before_first_version", "name, colour") == []
    assert result.get_rows("at_start", "name, colour") == [("New", "blue")]
    assert result.get_rows("before_start_in_utc", "name, colour") == [("New", "red")]
    assert result.get_rows("at_end", "name, colour") == []


@declare_scenario(
    before_late_change=call_macro("as_of", SAT, at="2024-01-04", known_at="2024-01-08"),
    with_late_change=call_macro("as_of", SAT, at="2024-01-04", known_at="2024-01-09"),
    before_delete=call_macro("as_of", SAT, at="2024-01-06", known_at="2024-01-04"),
)
def test_known_at_excludes_records_with_a_later_load_ts(result):
    assert result.get_rows("before_late_change", "colour, dv_valid_to") == [("red", day(5))]
    assert result.get_rows("with_late_change", "colour, dv_valid_to") == [("blue", day(5))]
    assert result.get_rows("before_delete", "colour, dv_valid_to") == [("red", HIGH_DATE)]


@declare_scenario(
    [("K1", "Old", "pink", day(1), day(20), False)],
    before_correction=call_macro("as_of", SAT, at="2024-01-01", known_at="2024-01-19"),
    after_correction=call_macro("as_of", SAT, at="2024-01-01"),
)
def test_known_at_returns_the_revision_before_a_correction(result):
    assert result.get_rows("before_correction", "colour") == [("red",)]
    assert result.get_rows("after_correction", "colour") == [("pink",)]


@declare_scenario(
    [("K2", "Ancient", "grey", LOW_DATE, day(10), False)], hist=call_macro("history", SAT, zero_records=True)
)
def test_zero_record_ends_at_the_first_version(result):
    rows = result.get_rows("hist", "dv_valid_from, dv_valid_to, colour")
    assert rows[:3] == [(LOW_DATE, day(1), None), (LOW_DATE, HIGH_DATE, "grey"), (day(1), day(2), "red")]
    assert len(rows) == 7


@declare_scenario(hist=call_macro("history", SAT, scd1="name"))
def test_scd1_column_has_its_current_value_and_starts_no_version(result):
    assert result.get_rows("hist", "dv_valid_from, dv_valid_to, name, colour") == [
        (day(1), day(3), "Newer", "red"),
        (day(3), day(5), "Newer", "blue"),
        (day(7), FUTURE, "Newer", "blue"),
        (FUTURE, HIGH_DATE, "Newer", "gold"),
    ]


@scenario(
    source_columns="k text, kind text, label text, changed date",
    stage={"valid_from": "changed"},
    models={
        "sat": call_macro("multi_active_satellite", "ref('stg')", key="k_hk", child_key="kind", payload="label"),
        "hist": call_macro("history", SAT, scd1="label", zero_records=True),
    },
    batches=[
        [
            ("K1", "a", "old", day(1)),
            ("K1", "b", "same", day(1)),
            ("K1", "a", "new", day(2)),
            ("K1", "b", "same", day(2)),
        ]
    ],
)
def test_multi_active_history_has_scd1_values_per_child_key_and_one_zero_record(result):
    assert result.get_rows("hist", "dv_valid_from, dv_valid_to, kind, label") == [
        (LOW_DATE, day(1), None, None),
        (day(1), HIGH_DATE, "a", "new"),
        (day(1), HIGH_DATE, "b", "same"),
    ]


@declare_scenario(
    joined="with a as ({{ hubsat.as_of(ref('sat'), '2024-01-01') }}),"
    " b as ({{ hubsat.as_of(ref('sat'), run_started_at) }})"
    " select a.name as first_name, b.name as current_name from a inner join b on a.k_hk = b.k_hk"
)
def test_as_of_is_valid_as_a_cte(result):
    assert result.get_rows("joined") == [("Old", "Newer")]
