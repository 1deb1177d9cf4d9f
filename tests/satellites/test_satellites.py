"""Standard satellites: change detection, revisions and payload columns."""

from decimal import Decimal
from functools import partial

import pytest

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import HIGH_DATE, ZERO_KEY, get_hash_key
from tests.harness.vault import assert_error, call_macro, day
from tests.satellites.helpers import STG

pytestmark = pytest.mark.postgres

COLUMNS = "k text, colour text, event_ts timestamp"
STAGE = {"valid_from": "event_ts"}
# Keywords, names that need quotes, and names that the compiled SQL uses for CTEs, aliases and intermediate columns.
SPECIAL_NAMES = [
    *["group", "bay number", "mass (kg)", "/x/y", "VanNo", "größe"],
    *["rn", "staged", "other", "dv_origin", "dv_row_number", "dv_changed"],
]

satellite_scenario = partial(scenario, source_columns=COLUMNS, stage=STAGE, satellite={})
ordered_scenario = partial(
    satellite_scenario, source_columns=f"{COLUMNS}, log_position integer", stage={**STAGE, "order_by": "log_position"}
)


@satellite_scenario(
    batches=[
        [("K1", "red", day(1)), ("K1", "red", day(1))],
        [("K1", "red", day(2)), ("K1", "red", day(3))],
        *[[("K1", "blue", day(4)), ("K1", "red", day(5))]] * 2,
    ],
    probe=lambda result: result.count_rows("sat"),
)
def test_only_changes_are_stored(result):
    assert result.probes == [1, 1, 3, 3]
    assert result.get_history() == [("red", day(1), day(4)), ("blue", day(4), day(5)), ("red", day(5), HIGH_DATE)]


@satellite_scenario(
    models={"hub": call_macro("hub", STG, key="k_hk", business_key="k")},
    batches=[
        [("k1", "oak", day(1)), (" K1", "Oak", day(2)), ("K1", "Oak ", day(3))],
        [("K1", None, day(4)), ("K1", "", day(5)), ("K1", "oak", day(6))],
    ],
)
def test_payloads_are_compared_exactly_and_keys_are_normalized(result):
    assert [colour for colour, *_ in result.get_history()] == ["oak", "Oak", "Oak ", None, "", "oak"]
    assert result.count_rows("hub") == 1
    hashdiffs = [hashdiff for (hashdiff,) in result.get_rows("sat", "dv_hashdiff")]
    assert None not in hashdiffs
    assert len(set(hashdiffs)) == 5


def test_equal_value_with_other_scale_or_utc_offset_is_unchanged(vault):
    vault.create_stage("k text, amount decimal(6, 1), seen_at timestamptz")
    vault.write_satellite(payload=["amount", "seen_at"])
    vault.load_batch(("K1", Decimal("1.0"), "2024-01-01 12:00:00+00"))
    vault.execute_sql("drop table vault.raw cascade")
    vault.execute_sql("create table vault.raw (k text, amount decimal(9, 4), seen_at timestamptz)")
    vault.load_batch(("K1", Decimal("1.0000"), "2024-01-01 13:00:00+01"), ("K2", Decimal("1.2345"), None))
    assert vault.get_rows("sat", "amount") == [(1,), (Decimal("1.2345"),)]


@satellite_scenario(
    batches=[[("K0", "grey", day(1))], [("K1", "red", day(1)), ("k1", "blue", day(1)), ("K2", "green", day(1))]],
    failing_batches=[1],
)
def test_tie_raises_and_inserts_nothing(result):
    message = result.errors[1]["sat"]
    assert_error(message, "conflicting_payloads", "in sat:", " 2 ", "k_hk", day(1))
    assert "(k K1)" in message or "(k k1)" in message
    assert_error(message, "conflicting_payloads", "order_by=", "load_ts=", "'case_sensitive': true")
    assert "key={" not in message  # That remedy is for a natural key. A hash key is configured in the stage.
    assert result.get_rows("sat", "colour") == [("grey",)]


@ordered_scenario(
    batches=[
        *[[("K1", "on", day(1), 3), ("K1", "on", day(1), 1), ("K1", "off", day(1), 2)]] * 2,
        [("K1", "on", day(2), 4)],
    ]
)
def test_each_change_at_one_timestamp_is_revision(result):
    assert result.get_rows("sat", "dv_revision, dv_order, colour") == [(0, 1, "on"), (1, 2, "off"), (2, 3, "on")]
    assert result.get_history() == [("on", day(1), HIGH_DATE)]


@ordered_scenario(
    batches=[
        [("K1", "red", day(1), 101), ("K2", "red", day(1), 100), ("K2", "red", day(1), 102), ("K3", "red", day(1), 1)],
        [("K1", "blue", day(1), 100), ("K2", "blue", day(1), 101), ("K3", "blue", day(1), None)],
    ]
)
def test_superseded_change_record_is_not_stored(result):
    assert result.get_rows("sat", "colour") == [("red",)] * 3


@pytest.mark.exhaustive(only=["file_and_offset"])
@pytest.mark.parametrize(
    ("order_columns", "order_by", "positions"),
    [
        ("a text, b text", "a", [("9", ""), ("10", ""), ("11", "")]),
        ("a text, b bigint", ["a", "b"], [("log.01", 9), ("log.01", 10), ("log.02", 1)]),
        ("a text, b bigint", ["a", "b"], [("a", 5), ("a 1", 1), ("a 1", 2)]),
        ("a timestamp, b decimal(5, 1)", ["a", "b"], [(day(1), -2), (day(1), Decimal("-1.5")), (day(2), -3)]),
    ],
    ids=["numeric_text", "file_and_offset", "text_prefix", "timestamp_and_negative_decimal"],
)
@satellite_scenario(
    source_columns=lambda order_columns: f"k text, colour text, event_ts date, {order_columns}",
    stage=lambda order_by: {**STAGE, "order_by": order_by},
    batches=lambda positions: [
        [
            ("K1", "second", day(1), *positions[1]),
            ("K1", "first", day(1), *positions[0]),
            ("K2", "third", day(1), *positions[2]),
        ],
        [("K1", "third", day(1), *positions[2]), ("K2", "first", day(1), *positions[0])],
    ],
)
def test_order_by_accepts_numeric_text_or_several_columns(result, order_columns, order_by, positions):
    assert result.get_rows("sat", "dv_revision, colour", f"k_hk = '{get_hash_key('K1')}'") == [
        (0, "first"),
        (1, "second"),
        (2, "third"),
    ]
    assert result.get_rows("hist", "colour") == [("third",), ("third",)]


@pytest.mark.parametrize("stage_arguments", [{}, {"snapshot": True}], ids=["incremental", "snapshot"])
@satellite_scenario(
    source_columns="k text, colour text, log_position integer",
    stage=lambda stage_arguments: {"order_by": "log_position", **stage_arguments},
    batches=[[("K1", "red", 1), ("K1", "blue", 2)], [], [("K1", "red", 3), ("K1", "blue", 4)]],
    append=True,
    probe=lambda result: result.count_rows("sat"),
)
def test_ordered_rows_without_time_column_are_loaded_once(result, stage_arguments):
    assert result.probes == [2, 2, 4]
    assert result.get_rows("sat", "dv_order, colour") == [(1, "red"), (2, "blue"), (3, "red"), (4, "blue")]


@satellite_scenario(
    batches=[[("K1", "red", day(1)), ("K1", "bleu", day(2))], [("K1", "blue", day(2))], [("K1", "red", day(2))]]
)
def test_later_run_corrects_record_with_same_effective_timestamp(result):
    assert result.get_rows("sat", "dv_revision, colour", f"dv_valid_from = '{day(2)}'") == [
        (0, "bleu"),
        (1, "blue"),
        (2, "red"),
    ]
    assert result.get_history() == [("red", day(1), HIGH_DATE)]


@satellite_scenario(
    batches=[
        [(None, "red", day(1)), ("", "blue", day(1)), (None, None, day(1)), (None, "red", day(2))],
        [(None, "red", day(3)), (None, "green", day(1))],
    ]
)
def test_zero_key_rows_never_tie_and_are_excluded_from_history(result):
    assert result.get_rows("sat", "dv_revision, k_hk, colour") == [
        (0, ZERO_KEY, "blue"),
        (1, ZERO_KEY, "red"),
        (2, ZERO_KEY, "green"),
    ]
    assert result.count_rows("hist") == 0


@scenario(
    source_columns="k text, colour text, file text",
    stage={},
    satellite={"extra": "file", "where": "colour <> 'grey'"},
    batches=[[("K1", "red", "b.csv"), ("K1", "red", "a.csv"), ("K2", "grey", "a.csv")], [("K1", "red", "c.csv")]],
)
def test_extra_columns_are_stored_but_not_compared_and_where_filters_rows(result):
    assert result.get_rows("hist", "colour, file") == [("red", "a.csv")]


def test_adding_or_removing_payload_column_inserts_no_version(vault):
    vault.create_stage("k text, colour text, size integer, event_ts date", **STAGE)
    vault.write_satellite()
    vault.load_batch(("K1", "red", None, day(1)))
    vault.write_satellite(payload=["colour", "size"])
    vault.run_command("compile")
    vault.load_batch(("K1", "red", None, day(2)), ("K1", "red", 4, day(3)))
    vault.write_satellite(payload=["size"])
    vault.load_batch(("K1", "blue", 4, day(4)), ("K1", "blue", 5, day(5)))
    assert vault.get_rows("sat", "dv_valid_from, colour, size") == [
        (day(1), "red", None),
        (day(3), "red", 4),
        (day(5), None, 5),
    ]


def test_type_that_cannot_hold_stored_values_raises(vault):
    vault.create_stage("k text, colour date")
    vault.write_satellite()
    vault.load_batch(("K1", day(1)))
    vault.write_stage(columns={"colour": "7"})
    assert_error(vault.run_expecting_error(), "incompatible_types", "'colour'", " integer", " date")


@scenario(
    source_columns='"select" text, "timestamp" date, ' + ", ".join(f'"{name}" text' for name in SPECIAL_NAMES),
    stage={"keys": {"My Key": "select"}, "valid_from": "timestamp"},
    models={
        "hub": call_macro("hub", STG, key="My Key", business_key="select"),
        "sat": call_macro("satellite", STG, key="My Key", payload=[*SPECIAL_NAMES, "timestamp"], end_dates=True),
        "multi": call_macro("multi_active_satellite", STG, key="My Key", child_key="group", payload=SPECIAL_NAMES),
        "hist": call_macro("history", "ref('sat')", scd1="bay number"),
    },
    batches=[
        [("K1", day(1), *SPECIAL_NAMES), ("K1", day(3), *SPECIAL_NAMES)],
        [("K1", day(2), *reversed(SPECIAL_NAMES))],
    ],
)
def test_special_column_names_work_in_loaders_and_history(result):
    assert result.get_rows("hist", 'dv_valid_from, "VanNo", dv_origin') == [
        (day(1), "VanNo", "dv_origin"),
        (day(2), "staged", "mass (kg)"),
        (day(3), "VanNo", "dv_origin"),
    ]
    assert result.count_rows("multi") == 3


@satellite_scenario(
    models={
        "rule": "select k_hk, dv_valid_from, dv_valid_to, dv_load_ts,"
        " colour in ('red', 'pink') as is_warm from {{ ref('sat_history') }}",
        "sat_history": call_macro("history", "ref('sat')"),
        "stg_rule": call_macro("stage", "ref('rule')", record_source="rule: warm colours"),
        "business_sat": call_macro("satellite", "ref('stg_rule')", key="k_hk", payload="is_warm"),
        "hist": call_macro("history", "ref('business_sat')"),
    },
    batches=[[("K1", "red", day(1)), ("K1", "pink", day(3)), ("K1", "blue", day(5))], [("K1", "grey", day(2))]],
)
def test_business_satellite_loads_from_stage_over_any_model(result):
    assert result.get_rows("hist", "dv_valid_from, is_warm") == [
        (day(1), True),
        (day(2), False),
        (day(3), True),
        (day(5), False),
    ]


def test_every_snake_case_keyword_is_valid_column_name(vault):
    """hubsat leaves most snake_case names unquoted."""
    queries = {
        "duckdb": "select keyword_name from duckdb_keywords()",
        "postgres": "select word from pg_get_keywords()",
    }
    names = sorted({word for (word,) in vault.execute_sql(queries[vault.engine.name]) if "_" in word.strip("_")})
    assert "current_user" in names or "try_cast" in names
    vault.create_stage("k text, " + ", ".join(f'"{name}" text' for name in names))
    vault.write_satellite(payload=names)
    vault.load_batch(("K1", *names))
    vault.run()
    assert vault.get_rows("hist", ", ".join(f'"{name}"' for name in names)) == [tuple(names)]


def test_change_is_detected_under_case_insensitive_collation(vault):
    if vault.engine.name == "postgres":
        vault.execute_sql(
            "create collation vault.nocase (provider = icu, locale = 'und-u-ks-level2', deterministic = false)"
        )
    collation = "vault.nocase" if vault.engine.name == "postgres" else "nocase"
    vault.create_stage(f"k text, colour text collate {collation}, event_ts date", **STAGE)
    vault.write_satellite()
    vault.load_batch(("K1", "oak", day(1)), ("K1", "Oak", day(2)))
    vault.load_batch(("K1", "OAK", day(3)))
    assert [colour for colour, *_ in vault.get_history()] == ["oak", "Oak", "OAK"]


def test_payload_supports_json_and_arrays(vault):
    vault.create_stage("k text, document json, documents json[], sizes integer[]")
    vault.write_satellite(payload=["document", "documents", "sizes"], extra="k")
    for size in (1, 1, 2):
        vault.execute_sql("delete from vault.raw")
        vault.execute_sql(
            f"""insert into vault.raw select 'K1', '{{"a": 1}}', array[cast('1' as json)], array[{size}]"""
        )
        vault.run()
    assert vault.get_rows("hist", "sizes") == [([1],), ([2],)]
    assert vault.count_rows("sat") == 2
