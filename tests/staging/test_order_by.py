"""order_by sorts by value, within one load and against stored rows."""

from datetime import date, datetime
from decimal import Decimal
from itertools import pairwise

import pytest

from tests.harness.every_loader import RAW, STG
from tests.harness.scenarios import scenario
from tests.harness.vault import assert_error, call_macro, day, get_stage_model
from tests.staging.helpers import EPHEMERAL

pytestmark = pytest.mark.postgres

# Every list ascends strictly.
TEXTS = [
    None, "", "-INF",
    "-1e+300", "-" + "9" * 40, "-1E5", "-100", "-19.5", "-19", "-2", "-1.55", "-1.5", "-1", "-1e-05",
    "0", "1e-300", "0.0000000001", "0.0000000002", "1.5E-5", ".5", "1", "1.05", "+1.5", " 2 ", "009", "9.5",
    "a", "0B", "0xc", "0XF", "10", "0019", "001A", "1b", "20", "99", "9A", "ff", "100", "1E4", "1e5", "1F0", "200",
    "99999", "1.0E5", "100001", "1e+20", "9" * 28, "1" + "0" * 28 + ".000000001", "2" + "0" * 28 + ".000000001",
    "9" * 29, "3" + "0" * 32, "3" + "0" * 31 + "A", "1" + "0" * 60, "1.5e+300",
    "2024-01-01T10:00:00Z", "2024-01-01T10:00:00.25Z", "2024-01-01T10:00:00.5Z", "2024-01-01T10:00:01Z",
    "G", "INF", "N/A", "Z", "log.10", "log.9", "z", "é",
]  # fmt: skip
POSITIONS = [
    "0/9FFFFF", "0/16B3748", "0/16b374A", "0/A000000", "0/10000000", "1/0", "9/FF", "A/0", "10/0",
    "00000029:00000110:0003", "00000029:00000110:000a", "29:110:10", "00000029:000001A8:0003", "0000002A:00000001:0001",
]  # fmt: skip
BYTES = [None, b"\x00", b"\x00\x00\x09", b"\x0a", b"\x00\x19", b"\x1a", b"\xff", b"\x01\x00", b"\x1e\x05", b"\x1e\x06",
         b"\x00\x20\x00", b"\x30" + b"\x00" * 16, b"\x30" + b"\x00" * 15 + b"\x0a", b"\x01" + b"\x00" * 20]  # fmt: skip
FLOATS = [None, float("-inf"), -1e300, -1e20, -2.5, -1e-7, 0.0, 1e-300, 9e-7, 1e-5, 0.00012345678901, 0.00012345678902,
          9.0, 10.0, 1e15, 9e19, 1e20, float("inf")]  # fmt: skip
DECIMALS = [None, *map(Decimal, ["-10", "-9.5", "-0.000000001", "0", "0.000000000001", "0.000000000002", "0.5", "10"])]
INTEGERS = [None, -(2**63) + 1, -10, -9, 0, 9, 10, 2**63 - 2, 2**63 - 1]
TIMESTAMPS = [None, day(1), *(datetime(2024, 1, 1, 0, 0, 0, micros) for micros in (1, 250000, 500000)), day(2)]
# The columns of one composite order_by. A list does not distinguish the empty string from NULL.
LIST_COLUMNS = {
    "text_value text": [text for text in TEXTS if text != ""],
    "log_position text": POSITIONS,
    "binary_value bytea": BYTES,
    "float_value float8": FLOATS,
    "decimal_value decimal(20, 12)": DECIMALS,
    "integer_value bigint": INTEGERS,
    "timestamp_value timestamp": TIMESTAMPS,
    "date_value date": [None, date(2023, 12, 31), date(2024, 1, 1)],
    "boolean_value boolean": [None, False, True],
}


def get_single_column_case(column_type, *sequences):
    return [f"position_value {column_type}"], [[(value,) for value in values] for values in sequences]


def get_list_case(columns):
    """In each sequence one column ascends, while the last column descends and so must not decide."""
    sequences = [
        [(*(value if other == column else None for other in columns), -index) for index, value in enumerate(values)]
        for column, values in columns.items()
    ]
    return [*columns, "last_value_index integer"], sequences


# The columns of order_by, and sequences of their values. A name's prefix selects the models in get_models().
CASES = {
    "sat_text": get_single_column_case("text", TEXTS, POSITIONS),
    "sat_bytes": get_single_column_case("bytea", BYTES),
    "sat_list": get_list_case(
        {column: LIST_COLUMNS[column] for column in ["binary_value bytea", "decimal_value decimal(20, 12)"]}
    ),
    "psa_text": get_single_column_case("text", TEXTS, POSITIONS),
    "psa_list": get_list_case(LIST_COLUMNS),
    "ephemeral_text": get_single_column_case("text", TEXTS, POSITIONS),
    "ephemeral_bytes": get_single_column_case("bytea", BYTES),
    "ephemeral_float": get_single_column_case("float8", FLOATS),
    "ephemeral_list": get_list_case(LIST_COLUMNS),
}
EQUAL_PAIRS = [("0A", "a"), ("0x1f", "001F"), ("1.50", "1.5"), ("100", "1.0e2"), ("-0", "0.0"), ("0/A", "00/0a")]
EQUAL_PAIRS += [(second, first) for first, second in EQUAL_PAIRS]
MULTI_ACTIVE_STAGES = {
    "versions": {"valid_from": "changed_at", "order_by": "lsn"},
    "binary_versions": {"valid_from": "changed_at", "order_by": "binary_lsn"},
    "extracts": {"snapshot": "changed_at", "order_by": "lsn"},
}


def get_models(case):
    """Returns `target`, which is a PSA, or a satellite over a view or an ephemeral stage."""
    columns, _ = CASES[case]
    arguments = {"valid_from": "changed_at", "order_by": [column.split()[0] for column in columns]}
    if case.startswith("psa"):
        return {"target": call_macro("psa", RAW, key="k", **arguments)}
    return {
        "stg": (EPHEMERAL if case.startswith("ephemeral") else "") + get_stage_model(**arguments),
        "target": call_macro("satellite", STG, key="k_hk", payload="ordinal", extra="k"),
    }


def get_batches_and_revisions(case):
    """Returns two batches of source rows, and for each key the ordinals that must be stored, by revision."""
    first_batch, second_batch, expected = [], [], {}
    for number, sequence in enumerate(CASES[case][1]):
        rows = [(ordinal, day(1), *values) for ordinal, values in enumerate(sequence)]
        first_batch += [(f"ALL {number}", *row) for row in reversed(rows)]
        expected[f"ALL {number}"] = list(range(len(rows)))
        for lower, higher in pairwise(rows):
            rising, falling = f"RISING {number} {lower[0]}", f"FALLING {number} {lower[0]}"
            first_batch += [(rising, *lower), (falling, *higher)]
            second_batch += [(rising, *higher), (falling, *lower)]
            expected |= {rising: [lower[0], higher[0]], falling: [higher[0]]}
    return [first_batch, second_batch], expected


@pytest.mark.exhaustive(only=["sat_list", "psa_text", "ephemeral_float"])
@pytest.mark.parametrize("case", CASES)
@scenario(
    source_columns=lambda case: f"k text, ordinal integer, changed_at timestamp, {', '.join(CASES[case][0])}",
    models=get_models,
    batches=lambda case: get_batches_and_revisions(case)[0],
)
def test_order_by_sorts_by_value(result, case):
    _, expected = get_batches_and_revisions(case)
    actual = {}
    for key, _, ordinal in result.get_rows("target", "k, dv_revision, ordinal"):
        actual.setdefault(key, []).append(ordinal)
    assert actual == expected


@scenario(
    source_columns="k text, colour text, changed_at timestamp, lsn text, loaded_at timestamp",
    stage={"valid_from": "changed_at", "order_by": "lsn", "load_ts": "loaded_at"},
    satellite={},
    append=True,
    batches=[
        [(f"K{index}", "red", day(1), first, day(2)) for index, (first, _) in enumerate(EQUAL_PAIRS)],
        [(f"K{index}", "blue", day(1), second, day(3)) for index, (_, second) in enumerate(EQUAL_PAIRS)],
    ],
)
def test_load_ts_orders_equal_values_in_different_notation(result):
    assert result.get_rows("hist", "colour") == [("blue",)] * len(EQUAL_PAIRS)


@pytest.mark.parametrize(
    ("stage_name", "expected"),
    [
        ("versions", [(0, "red"), (1, "blue"), (1, "green"), (1, "white")]),
        ("binary_versions", [(0, "red"), (1, "blue"), (1, "green"), (1, "white")]),
        # A full extract is one set, which has the greatest order of its rows.
        ("extracts", [(0, "blue"), (0, "green"), (0, "red"), (0, "white")]),
    ],
    ids=list(MULTI_ACTIVE_STAGES),
)
@scenario(
    source_columns="k text, colour text, changed_at timestamp, lsn text, binary_lsn bytea",
    stage=lambda stage_name: MULTI_ACTIVE_STAGES[stage_name],
    models={"sat": call_macro("multi_active_satellite", STG, key="k_hk", payload="colour")},
    batches=[
        [
            ("K1", "red", day(1), "F", b"\x0f"),
            ("K1", "blue", day(1), "001A", b"\x00\x1a"),
            ("K1", "green", day(1), "001A", b"\x1a"),
            ("K1", "white", day(1), "0x1a", b"\x1a"),
        ],
        [("K1", "superseded", day(1), "19", b"\x19")],
    ],
)
def test_multi_active_sets_are_grouped_and_ranked_by_value(result, stage_name, expected):
    assert result.get_rows("sat", "dv_revision, colour") == expected


@scenario(
    source_columns="k text, colour text, changed_at timestamp, lsn text",
    stage={
        "keys": {"k_hk": "k", "colour_hk": "colour", "link_hk": ["k_hk", "colour_hk"]},
        "valid_from": "changed_at",
        "order_by": "lsn",
    },
    models={
        "sat": call_macro("satellite", STG, key="k_hk", payload="colour"),
        "lnk": call_macro("link", STG, key="link_hk", hubs=["k_hk", "colour_hk"]),
        "eff": call_macro("effectivity_satellite", STG, link="ref('lnk')", key="link_hk", driver="k_hk"),
    },
    batches=[[("K1", "red", day(1), "0A"), ("K1", "blue", day(1), "a")]],
    failing_batches=[0],
)
def test_equal_values_in_different_notation_tie_and_form_one_set(result):
    assert list(result.errors[0]) == ["sat"]
    assert_error(result.errors[0]["sat"], "conflicting_payloads", " 2 ", "K1")
    assert result.get_rows("eff", "dv_deleted") == [(False,), (False,)]


@scenario(
    source_columns="k text, p text, starts_at timestamp, ends_at timestamp, lsn text",
    stage={
        "keys": {"k_hk": "k", "p_hk": "p", "kp_hk": ["k_hk", "p_hk"]},
        "valid_from": "starts_at",
        "valid_to": "ends_at",
        "order_by": "lsn",
    },
    models={
        "lnk": call_macro("link", STG, key="kp_hk", hubs=["k_hk", "p_hk"]),
        "eff": call_macro("effectivity_satellite", STG, link="ref('lnk')", key="kp_hk", driver="k_hk"),
    },
    batches=[[("K1", "P1", day(1), None, "0A"), ("K1", "P1", day(1), day(4), "a")]],
    failing_batches=[0],
)
def test_open_and_closed_rows_with_equal_values_in_different_notation_tie(result):
    assert_error(result.errors[0]["eff"], "relationship_tie", "K1")


@scenario(
    source_columns="k text, line integer, elapsed interval",
    stage={"order_by": ["line", "elapsed"]},
    batches=[[]],
    failing_batches=[0],
)
def test_interval_in_order_by_list_raises(result):
    assert_error(result.errors[0]["stg"], "unsortable_order_column", "'elapsed'")
