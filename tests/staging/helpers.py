"""Models and queries that the staging tests share."""

from tests.harness.every_loader import RAW
from tests.harness.vault import call_macro

EPHEMERAL = "{{ config(materialized='ephemeral') }}"


def get_key_models(keys, **arguments):
    """Returns two stages over `raw`. `stg_untyped` reads an ephemeral model, whose column types dbt cannot list."""
    return {
        "stg": call_macro("stage", RAW, keys=keys, **arguments),
        "untyped": EPHEMERAL + "select * from {{ source('src', 'raw') }}",
        "stg_untyped": call_macro("stage", "ref('untyped')", keys=keys, **arguments),
    }


def index_rows(rows):
    """Prepends the column `row_index` to each row. A row of one column may be a bare value."""
    return [(index, *row) if isinstance(row, tuple) else (index, row) for index, row in enumerate(rows)]


def assert_hash_keys(reader, expected_keys, stages=("stg", "stg_untyped")):
    """Asserts that k_hk of each stage is `expected_keys`, in the order of `row_index`."""
    for stage in stages:
        assert reader.get_rows(stage, "row_index, k_hk") == list(enumerate(expected_keys)), stage
