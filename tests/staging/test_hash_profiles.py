"""The var hubsat_hash_profile. peer_vectors.json has keys that each package's own stage computed on Postgres."""

import json
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pytest

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import ZERO_KEY, get_hash_key
from tests.harness.vault import assert_error, get_stage_model
from tests.staging.helpers import assert_hash_keys, get_key_models, index_rows

pytestmark = pytest.mark.postgres

VECTORS = json.loads(Path(__file__).with_name("peer_vectors.json").read_text())
# For each column: its type, a value, and the text that Postgres casts it to.
POSTGRES_CASTS = {
    "a": ("decimal(9, 2)", Decimal("1.50"), "1.50"),
    "b": ("decimal(2, 2)", Decimal("-0.50"), "-0.50"),
    "c": ("boolean", True, "true"),
    "d": ("date", date(2024, 3, 4), "2024-03-04"),
    "e": ("timestamp", datetime(2024, 3, 4, 9, 5, 1, 250000), "2024-03-04 09:05:01.25"),
    "f": ("timestamptz", "2024-03-04 10:00:00+01", "2024-03-04 09:00:00+00"),
    "g": ("float8", 42.0, "42"),
    "h": ("bytea", b"\xab", r"\\xab"),
}


def get_vectors(profile, algorithm):
    return [vector for vector in VECTORS if (vector["recipe"], vector["algorithm"]) == (profile, algorithm)]


def get_source_row(vector):
    return len(vector["values"]), *[*vector["values"], None, None][:3]


@pytest.mark.lakes(only=["datavault4dbt-md5"])
@pytest.mark.parametrize(
    ("profile", "algorithm"), sorted({(vector["recipe"], vector["algorithm"]) for vector in VECTORS})
)
@scenario(
    source_columns="row_index integer, part_count integer, a text, b text, c text",
    variables=lambda profile, algorithm: {"hubsat_hash_profile": profile, "hubsat_hash_algorithm": algorithm},
    models={
        f"stg_{count}": get_stage_model(keys={"k_hk": ["a", "b", "c"][:count]}, where=f"part_count = {count}")
        for count in (1, 2, 3)
    },
    batches=lambda profile, algorithm: [index_rows(map(get_source_row, get_vectors(profile, algorithm)))],
)
def test_profile_reproduces_keys_of_its_package(result, profile, algorithm):
    zero_key = ZERO_KEY * (1 if algorithm == "md5" else 2)
    actual = sorted(row for count in (1, 2, 3) for row in result.get_rows(f"stg_{count}", "row_index, k_hk"))
    assert actual == index_rows(vector["hex"] or zero_key for vector in get_vectors(profile, algorithm))
    assert result.get_column_types("stg_1")["k_hk"].lower() in (
        ("bytea", "blob", "binary", "varbinary") if profile == "automate_dv" else ("text", "varchar", "string")
    )


@scenario(
    source_columns="row_index integer, " + ", ".join(f"{name} {case[0]}" for name, case in POSTGRES_CASTS.items()),
    variables={"hubsat_hash_profile": "datavault4dbt_1"},
    models=get_key_models({"k_hk": list(POSTGRES_CASTS)}),
    batches=[[(0, *(value for _, value, _ in POSTGRES_CASTS.values()))]],
)
def test_profile_formats_values_as_postgres_casts_them(result):
    assert_hash_keys(result, [get_hash_key("||".join(f'"{text}"' for *_, text in POSTGRES_CASTS.values()))])


@scenario(
    source_columns="row_index integer, k text",
    variables={"hubsat_hash_profile": "automate_dv"},
    models=get_key_models({"k_hk": "k", "list_hk": ["k"]}),
    batches=[[(0, "^^")]],
)
def test_automate_dv_profile_distinguishes_scalar_column_from_list(result):
    assert_hash_keys(result, [get_hash_key("^^")])
    assert result.get_rows("stg", "list_hk") == [(ZERO_KEY,)]


def test_hub_stores_keys_that_only_profile_distinguishes_and_profile_change_raises(vault):
    vault.variables = {"hubsat_hash_profile": "datavault4dbt_1"}
    vault.create_stage("k text, colour text")
    vault.write_hub()
    vault.write_satellite()
    vault.load_batch(("a", "red"), ("A", "blue"), ("", "grey"), (None, None))
    assert vault.get_rows("hub", "k_hk") == sorted(
        [(get_hash_key('"a"'),), (get_hash_key('"A"'),), (get_hash_key('""'),), (ZERO_KEY,)]
    )
    message = vault.run_expecting_error(hubsat_hash_profile="datavault4dbt")
    assert_error(message, "key_definition_changed", "hubsat_hash_profile", "hubsat.rehash")
    # Only a suggestion is quoted: the list of all choices is not.
    assert_error(vault.run_expecting_error(hubsat_hash_profile="automatedv"), "invalid_argument", "'automate_dv'")
