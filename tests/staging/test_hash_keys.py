"""The text from which a hash key or hashdiff is computed."""

import unicodedata
from datetime import date, datetime
from decimal import Decimal
from random import Random

import pytest

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import ZERO_KEY, get_hash_key
from tests.harness.vault import assert_error
from tests.staging.helpers import assert_hash_keys, get_key_models, index_rows

pytestmark = [pytest.mark.postgres, pytest.mark.lakes]

# For each type, values and their text in a key.
KEY_TEXTS = {
    "integer": {42: "42", -7: "-7", 100: "100"},
    "decimal(12, 2)": {Decimal("42.00"): "42", Decimal("100"): "100", Decimal("0"): "0", Decimal("-0.50"): "-0.5"},
    "decimal(3, 3)": {Decimal("0.250"): "0.25", Decimal("-0.001"): "-0.001", Decimal("0"): "0"},
    "decimal(20, 0)": {Decimal("1000"): "1000"},
    "double precision": {
        42.0: "42",
        0.1: "0.1",
        1e15: "1000000000000000",
        1e20: "1E+20",
        1e-5: "1E-05",
        "-0.0": "0",
        "-Infinity": "-INF",
    },
    "real": {1234567.0: "1234567", 0.1: "0.1", 3e10: "30000001024", -1e20: "-1.0000000200408773E+20"},
    "boolean": {True: "TRUE", False: "FALSE"},
    "date": {date(2024, 3, 4): "2024-03-04"},
    "timestamp": {
        datetime(2024, 3, 4): "2024-03-04T00:00:00",
        datetime(2024, 3, 4, 9, 5, 1, 250000): "2024-03-04T09:05:01.25",
    },
    "timestamptz": {"2024-03-04 10:00:00+02": "2024-03-04T08:00:00"},
    "uuid": {"0e37df36-f698-11e6-8dd4-cb9ced3df976": "0E37DF36-F698-11E6-8DD4-CB9CED3DF976"},
    "varchar(5)": {"42": "42", " ab ": "AB"},
}


def declare_key_scenario(columns, rows, keys, **arguments):
    models = get_key_models(keys, **arguments)
    # Spark's Derby metastore limits the length of a view's SQL.
    models["stg_untyped"] = "{{ config(materialized='table') }}" + models["stg_untyped"]
    return scenario(source_columns=f"row_index integer, {columns}", models=models, batches=[index_rows(rows)])


def generate_words():
    """Returns the letters of Unicode 3.2 below U+2000 and the ligatures, in words of seven, and words with ß."""
    letters = [
        chr(code)
        for code in [*range(0x21, 0x2000), *range(0xFB00, 0xFB18)]
        if unicodedata.ucd_3_2_0.category(chr(code))[0] == "L"
    ]
    return ["".join(letters[start : start + 7]) for start in range(0, len(letters), 7)] + ["ßẞ", "~1ß~0~"]


def get_simple_uppercase(letter):
    if letter in "ƛɤ":  # Unicode 16 added their uppercase forms, but a stored key must not change.
        return letter
    # If the uppercase form has several letters, a title-case form of one letter applies.
    return next((form for form in (letter.upper(), letter.title()) if len(form) == 1), letter)


def generate_floats():
    generator = Random(1)
    return [2e23, 2.82879384806159e17, 0.1 + 0.2, 1e-4, 9999999999999998.0, 1e16] + [
        round(generator.uniform(-10, 10), generator.randint(1, 17)) * 10.0 ** generator.randint(-8, 14)
        for _ in range(300)
    ]


@declare_key_scenario("k text", ["C1", "  c1  ", "a||b", "a\\b", "\tx\n", "straße", "東京 😀"], {"k_hk": "k"})
def test_single_column_keys_match_automate_dv(result):
    """The digests are those that AutomateDV 0.11.5 computed on Postgres."""
    expected_keys = [
        "1a2ddc2db4693cfd16d534cde5572cc1",
        "1a2ddc2db4693cfd16d534cde5572cc1",
        "8f638c7967e84fffc3bc168c193ac5d5",
        "f05c5ca3b9000870a3e30df4dc42b5e7",
        "b37d4db535ca15e5cae4b7836ab874bd",
        "114d3da4640af0156fcbfec35f0fd1ed",
        "e9db670b1426fc29929c3bb0af4c04c7",
    ]
    assert_hash_keys(result, expected_keys)


@declare_key_scenario(
    "a text, b text",
    [("c1", "x"), ("p||q", "r"), ("p", "q||r"), ("^^", "r"), (None, "r"), ("a\\", "|"), (" ", ""), (None, None)],
    {"k_hk": ["a", "b"]},
)
def test_composite_key_escapes_delimiter_and_null_placeholder(result):
    texts = ["C1||X", "P\\|\\|Q||R", "P||Q\\|\\|R", "\\^\\^||R", "^^||R", "A\\\\||\\|"]
    assert_hash_keys(result, [*map(get_hash_key, texts), ZERO_KEY, ZERO_KEY])


@pytest.mark.parametrize("column_type", KEY_TEXTS)
@scenario(
    source_columns=lambda column_type: f"row_index integer, k {column_type}",
    models=get_key_models({"k_hk": "k"}),
    batches=lambda column_type: [index_rows([*KEY_TEXTS[column_type], None])],
)
def test_key_text_is_canonical_for_each_type(result, column_type):
    assert_hash_keys(result, [*map(get_hash_key, KEY_TEXTS[column_type].values()), ZERO_KEY])


def test_key_text_of_binary_value_is_hexadecimal(vault):
    vault.create_source("row_index integer, k bytea")
    vault.insert_rows((0, b"\x00\xff"), (1, None))
    vault.write_models(**get_key_models({"k_hk": "k"}))
    expected_keys = [get_hash_key("00FF"), ZERO_KEY]
    if vault.engine.name == "trino":
        assert "Cannot cast varbinary to varchar" in vault.run_and_get_errors()["stg_untyped"]
        assert_hash_keys(vault, expected_keys, stages=["stg"])
    else:
        vault.run()
        assert_hash_keys(vault, expected_keys)


@declare_key_scenario(
    "k timestamp",
    [datetime(2024, 7, 1, 12), datetime(2024, 3, 31, 2, 30), datetime(2024, 10, 27, 2, 30)],
    {"k_hk": "k"},
    timezone="Europe/Berlin",
)
def test_naive_timestamp_in_key_uses_stage_timezone(result):
    """The second timestamp is in a daylight saving gap, and the third is ambiguous."""
    assert_hash_keys(
        result, [get_hash_key(text) for text in ("2024-07-01T10:00:00", "2024-03-31T01:30:00", "2024-10-27T01:30:00")]
    )


@declare_key_scenario("k text", generate_words(), {"k_hk": "k"})
def test_key_uses_simple_uppercase_mapping(result):
    assert_hash_keys(result, [get_hash_key("".join(map(get_simple_uppercase, word))) for word in generate_words()])


def test_braille_placeholder_for_special_casing_gives_no_wrong_key(vault):
    """On Postgres, 8-dot Braille characters replace letters such as ß while the text is upper-cased."""
    vault.create_source("row_index integer, k text")
    vault.insert_rows((0, "⣿é"))
    vault.write_models(**get_key_models({"k_hk": "k"}))
    vault.run()
    assert_hash_keys(vault, [get_hash_key("⣿É")])

    vault.insert_rows((1, "⣿ß"))
    if vault.engine.name == "postgres":
        with pytest.raises(Exception) as failure:
            vault.get_rows("stg")
        assert_error(str(failure.value), "unsupported_key_value", "⣿ß")
    else:
        assert vault.get_rows("stg", "k_hk", "row_index = 1") == [(get_hash_key("⣿ß"),)]


@declare_key_scenario(
    "a text, b text",
    [(" x", " y"), ("", "y")],
    {"exact_hk": {"columns": "a", "case_sensitive": True, "trim": False}, "b_hk": "b", "k_hk": ["exact_hk", "b_hk"]},
)
def test_composite_key_keeps_normalization_of_each_nested_key(result):
    assert_hash_keys(result, [get_hash_key(" x||Y"), get_hash_key("^^||Y")])


@declare_key_scenario(
    "tenant text, a text, b text",
    [("eu", "1", "x"), ("eu", None, "x"), (None, "1", "x"), ("eu", None, None)],
    {"a_hk": {"columns": "a", "prefix": "tenant"}, "k_hk": ["a_hk", "b"]},
)
def test_prefix_is_first_key_part_and_is_null_if_its_columns_are(result):
    assert_hash_keys(result, [get_hash_key("EU||1||X"), get_hash_key("^^||^^||X"), get_hash_key("^^||1||X"), ZERO_KEY])
    assert result.get_rows("stg", "row_index, a_hk")[:2] == [(0, get_hash_key("EU||1")), (1, ZERO_KEY)]


@declare_key_scenario("k double precision", map(repr, generate_floats()), {"k_hk": "k"})
def test_key_text_of_float_is_shortest_round_trip_representation(result):
    assert_hash_keys(result, [get_hash_key(repr(number).removesuffix(".0").upper()) for number in generate_floats()])


@scenario(
    source_columns="k text, note text, amount decimal(8, 2), born date, empty text",
    stage={},
    satellite={"payload": ["note", "born", "amount", "empty"]},
    batches=[[("K1", 'a "b", c ', Decimal("1.50"), date(2024, 3, 4), None)]],
)
def test_hashdiff_is_digest_of_payload_as_csv_line(result):
    assert result.get_rows("sat", "dv_hashdiff") == [(get_hash_key('1.5,2024-03-04,,"a ""b"", c "'),)]
