"""The columns of a stage: derived columns, timestamps, delete flags and audit columns."""

from datetime import date, datetime

import pytest

from tests.harness.every_loader import STG
from tests.harness.scenarios import scenario
from tests.harness.schema_reader import HIGH_DATE, get_hash_key
from tests.harness.vault import assert_error, call_macro, day, get_stage_model

pytestmark = pytest.mark.postgres

HUB = call_macro("hub", STG, key="k_hk", business_key="k")
DELETE_FLAGS = {"Y": True, " y ": True, "1": True, "true": True, "N": False, "": False, " ": False, None: False}
RECORD_SOURCE = "O'Neil's \\ {x} 100%;\n  drop table raw --"
# Text in Europe/Berlin, and its timestamp in UTC.
ISO_TIMESTAMPS = {
    "2024-07-01": datetime(2024, 6, 30, 22),
    "20240701": datetime(2024, 6, 30, 22),
    " 2024-07-01 12:30 ": datetime(2024, 7, 1, 10, 30),
    "2024-07-01T12:30:05": datetime(2024, 7, 1, 10, 30, 5),
    "2024-07-01T12:30:05.1234569Z": datetime(2024, 7, 1, 12, 30, 5, 123456),
    "2024-07-01 12:30:05+05:30": datetime(2024, 7, 1, 7, 0, 5),
    "2024-07-01 12:30:05 -0100": datetime(2024, 7, 1, 13, 30, 5),
    "2024-07-01T12:30:05,5": datetime(2024, 7, 1, 10, 30, 5, 500000),
    "2024-07-01 12:30:05.25 UTC": datetime(2024, 7, 1, 12, 30, 5, 250000),
    "2024-07-01T12:30Z": datetime(2024, 7, 1, 12, 30),
    "2024-10-27 02:30:00": datetime(2024, 10, 27, 1, 30),
    "": None,
}


@scenario(
    source_columns='id integer, secret text, colour text, " changed" date',
    stage={
        "columns": {
            "k": "'c' || cast(id as varchar(9))",
            "colour": "lower(colour) -- a comment",
            "two_lines": "'a,\n  from b'",
        },
        "exclude": "secret",
        "where": "secret <> 'hide'",
        "valid_from": "CHANGED",
    },
    batches=[[(1, "show", "RED", date(2024, 1, 2)), (2, "hide", "RED", date(2024, 1, 2))]],
)
def test_stage_adds_derived_columns_hash_keys_and_system_columns(result):
    assert result.get_rows("stg", "id, k, colour, two_lines, k_hk, dv_valid_from, dv_deleted, dv_record_source") == [
        (1, "c1", "red", "a,\n  from b", get_hash_key("C1"), day(2), False, f"src.{result.prefix}raw")
    ]
    assert "secret" not in result.get_column_names("stg")


@scenario(
    source_columns='k text, "Full Name" text, "Is Deleted" text',
    stage={"deleted": "is deleted", "columns": {"name": "Full Name"}},
    batches=[[("K1", repr(flag), flag) for flag in DELETE_FLAGS]],
)
def test_delete_flag_and_derived_column_accept_quoted_names_and_blank_flag_is_false(result):
    assert dict(result.get_rows("stg", "name, dv_deleted")) == {
        repr(flag): is_deleted for flag, is_deleted in DELETE_FLAGS.items()
    }


@scenario(
    source_columns="k text, colour text",
    stage={"record_source": RECORD_SOURCE},
    satellite={},
    models={"hub": HUB},
    batches=[[("K1", "red")]],
)
def test_record_source_is_stored_as_literal_text(result):
    for table in ("sat", "hub"):
        assert result.get_rows(table, "dv_record_source") == [(RECORD_SOURCE,)], table


@scenario(
    source_columns="k text, colour text, file_name text",
    stage={"columns": {"dv_record_source": "'crm/' || file_name"}},
    satellite={},
    batches=[[("K1", "red", "a.csv")]],
)
def test_record_source_can_be_derived_per_row(result):
    assert result.get_rows("sat", "dv_record_source") == [("crm/a.csv",)]


@scenario(
    source_columns="k text",
    stage={"valid_from": "k", "timezone": "Europe/Berlin"},
    batches=[[(text,) for text in ISO_TIMESTAMPS]],
)
def test_iso_8601_text_is_parsed_to_utc(result):
    assert dict(result.get_rows("stg", "k, dv_valid_from")) == ISO_TIMESTAMPS


@scenario(
    source_columns="k text, naive timestamp, zoned timestamptz",
    stage={"valid_from": "naive", "load_ts": "zoned", "timezone": "America/New_York"},
    batches=[[("K1", datetime(2024, 1, 1, 9), "2024-01-01 09:00:00+01")]],
)
def test_timezone_applies_only_to_naive_timestamps(result):
    assert result.get_rows("stg", "dv_valid_from, dv_load_ts") == [(datetime(2024, 1, 1, 14), datetime(2024, 1, 1, 8))]


@pytest.mark.exhaustive(only=["4 March 2024"])
@pytest.mark.parametrize("text", ["03/04/2024", "4 March 2024", "1709542800", "0000-00-00 00:00:00"])
@scenario(
    source_columns="k text, colour text, changed text",
    stage={"valid_from": "changed"},
    satellite={},
    models={"hub": HUB},
    batches=lambda text: [[("K1", "red", "2024-01-01"), ("K2", "red", text)]],
    failing_batches=[0],
)
def test_timestamp_text_that_is_not_iso_8601_raises(result, text):
    for table in ("sat", "hub"):
        assert_error(result.errors[0][table], "invalid_timestamp", "stg", "valid_from", "changed", text)
        assert result.get_column_names(table) == []


@scenario(
    source_columns="k text, starts date, ends timestamp",
    stage={"valid_from": "starts", "valid_to": "ends"},
    batches=[
        [
            ("a", day(1), None),
            ("b", day(1), datetime(9999, 1, 1)),
            ("c", day(1), datetime(9999, 12, 31, 23, 59, 59)),
            ("d", day(1), day(2)),
        ]
    ],
)
def test_valid_to_of_null_or_year_9999_becomes_high_date(result):
    expected = [("a", HIGH_DATE), ("b", HIGH_DATE), ("c", HIGH_DATE), ("d", day(2))]
    assert result.get_rows("stg", "k, dv_valid_to") == expected


@pytest.mark.parametrize("materialized", ["view", "table"])
def test_load_ts_is_start_of_loading_run_even_if_stage_was_built_earlier(vault, materialized):
    vault.create_source("k text, colour text")
    vault.write_models(stg=f"{{{{ config(materialized='{materialized}') }}}}" + get_stage_model(), hub=HUB)
    vault.write_satellite()
    vault.insert_rows(("K1", "red"))
    vault.run("--select", "stg")
    vault.run("--select", "hub", "sat")
    [(built_at,)], [(started_at,)] = vault.get_rows("stg", "dv_load_ts"), vault.get_rows("sat__loads", "started_at")
    assert started_at > built_at
    for table in ("sat", "hub"):
        assert vault.get_rows(table, "dv_load_ts, dv_valid_from") == [(started_at, started_at)], table


def test_load_id_is_read_from_environment_variable(vault, monkeypatch):
    vault.create_stage("k text, colour text")
    vault.write_hub()
    vault.write_satellite()
    monkeypatch.setenv("HUBSAT_LOAD_ID", "night's run")
    vault.load_batch(("K1", "red"))
    assert vault.get_rows("sat", "dv_load_id") == vault.get_rows("hub", "dv_load_id") == [("night's run",)]


@scenario(
    source_columns="k text, colour text, extracted date, arrived timestamp",
    stage={"snapshot": "extracted", "load_ts": "arrived", "record_source": "crm"},
    models={
        "second": call_macro("stage", STG, columns={"shade": "upper(colour)"}),
        "sat": call_macro("satellite", "ref('second')", key="k_hk", payload="shade"),
    },
    batches=[[("K1", "red", day(1), day(5)), ("K2", "red", day(2), day(6))]],
)
def test_stage_over_stage_inherits_system_columns_and_source_type(result):
    columns = "shade, dv_valid_from, dv_load_ts, dv_deleted, dv_record_source"
    assert result.get_rows("sat", columns, f"k_hk = '{get_hash_key('K1')}'") == [
        ("RED", day(1), day(5), False, "crm"),
        ("RED", day(2), day(6), True, "crm"),
    ]


@scenario(
    source_columns="k text, colour text, changed timestamp, is_deleted boolean",
    stage={"load_ts": "changed", "deleted": "is_deleted", "timezone": "Europe/Berlin"},
    models={"second": call_macro("stage", STG, valid_from="changed", timezone="Europe/Berlin")},
    batches=[[("K1", None, datetime(2024, 1, 1, 1), True)]],
)
def test_stage_over_stage_keeps_delete_flag_and_converts_timezone_once(result):
    assert result.get_rows("second", "dv_load_ts, dv_valid_from, dv_deleted") == [(day(1), day(1), True)]


@scenario(
    source_columns="k text, colour text, extracted date",
    stage={"snapshot": "extracted"},
    models={
        "intermediate": "select * from {{ ref('stg') }}",
        "sat": call_macro("satellite", "ref('intermediate')", key="k_hk", payload="colour"),
    },
    batches=[[("K1", "red", day(1)), ("K2", "red", day(2))]],
)
def test_plain_model_between_stage_and_loader_preserves_source_type(result):
    assert result.get_rows("sat", "k_hk, dv_valid_from", "dv_deleted") == [(get_hash_key("K1"), day(2))]


def test_plain_model_that_mixes_source_types_raises(vault):
    vault.create_stage("k text, colour text, extracted date", snapshot="extracted")
    vault.write_models(
        other=get_stage_model(valid_from="extracted"),
        mixed="select * from {{ ref('stg') }} union all select * from {{ ref('other') }}",
        sat=call_macro("satellite", "ref('mixed')", key="k_hk", payload="colour"),
    )
    assert_error(vault.run_expecting_error(), "mixed_source_types")


@scenario(
    source_columns="k text, colour text, changed date, load_date timestamp",
    variables={
        "hubsat_columns": {"dv_load_ts": "load_date", "dv_valid_from": "applied date", "dv_deleted": "is_deleted"}
    },
    stage={"valid_from": "changed", "load_ts": "load_date"},
    satellite={"payload": ["colour", "load_date"]},
    batches=[[("K1", "red", day(1), day(7)), ("K1", "red", day(3), day(7))], [("K1", "blue", day(2), day(8))]],
)
def test_system_columns_can_be_renamed(result):
    assert result.get_rows("hist", '"applied date", colour, load_date, is_deleted') == [
        (day(1), "red", day(7), False),
        (day(2), "blue", day(8), False),
        (day(3), "red", day(7), False),
    ]


@scenario(
    source_columns="k text, status text",
    variables={"hubsat_columns": {"dv_status": "status"}},
    stage={"snapshot": True},
    satellite={"payload": "status"},
    models={"tracked": call_macro("status_satellite", STG, key="k_hk", payload="status")},
    batches=[[("K1", "open")]],
    failing_batches=[0],
)
def test_system_column_name_is_reserved_only_in_loader_that_adds_it(result):
    assert_error(result.errors[0]["tracked"], "reserved_column", "'status'", "payload")
    assert result.get_rows("hist", "status") == [("open",)]
