"""Backfills in chunks, with the var hubsat_load_until as the cutoff."""

import pytest

from tests.harness.every_loader import FIRST_BATCH, SECOND_BATCH, TABLE_NAMES, dump_loaded_rows, make_row
from tests.harness.schema_reader import HIGH_DATE
from tests.harness.vault import assert_error, call_macro, day
from tests.operations.helpers import write_loaders

LOAD_ID_COLUMNS = ("dv_load_id", "dv_updated_by")


@pytest.mark.parametrize(
    "model_names",
    [
        pytest.param(["hub", "psa", "sat", "sets", "parted"], id="selected_loaders"),
        pytest.param(TABLE_NAMES, id="every_loader", marks=pytest.mark.exhaustive),
    ],
)
def test_chunked_backfill_equals_single_load(vault, model_names):
    rows = [
        (*values, day(10), is_deleted)
        for *values, _, is_deleted in [*FIRST_BATCH, *SECOND_BATCH, make_row("K3", "P1", "blue", 6, 10)]
    ]
    write_loaders(vault, model_names)
    vault.insert_rows(*rows)
    vault.run()
    expected = dump_loaded_rows(vault, model_names, LOAD_ID_COLUMNS)

    vault.reset()
    write_loaders(vault, model_names)
    vault.insert_rows(*rows)
    for cutoff_day in (1, 3, 1):
        vault.run(hubsat_load_until=day(cutoff_day).isoformat())
        assert vault.get_rows("hub", "k") == [("K1",), ("K2",)]
    assert vault.get_rows("sat", "max(dv_valid_from)") == vault.get_rows("sets", "max(dv_valid_from)") == [(day(3),)]
    vault.run()
    assert dump_loaded_rows(vault, model_names, LOAD_ID_COLUMNS) == expected


@pytest.mark.postgres
@pytest.mark.parametrize("stage_arguments", [{}, {"load_ts": "loaded"}], ids=["without_load_ts", "with_load_ts"])
def test_chunk_stages_only_its_versions_and_ends_none_early(vault, stage_arguments):
    columns = "k text, colour text, since date, till date, loaded date"
    vault.create_stage(columns, valid_from="since", valid_to="till", **stage_arguments)
    vault.write_models(sat=call_macro("satellite", "ref('stg')", key="k_hk", payload="colour"))
    periods = [("red", 1, 2), ("blue", 2, 5), ("green", 5, 6), ("red", 8, None)]
    vault.insert_rows(*[("K1", colour, day(start), end and day(end), day(20)) for colour, start, end in periods])
    for cutoff in ("2024-01-03", "2024-01-07", None):
        vault.run(hubsat_load_until=cutoff)
    assert vault.get_rows("sat__loads", "load_number, rows_staged") == [(1, 2), (2, 2), (3, 1)]
    assert vault.get_rows("sat", "dv_valid_from, dv_deleted, dv_revision") == [
        (day(number), number == 6, 0) for number in (1, 2, 5, 6, 8)
    ]
    vault.run(hubsat_load_until="2024-01-05")
    assert vault.count_rows("sat") == 5


@pytest.mark.postgres
def test_rows_that_arrive_between_chunks_are_loaded(vault):
    vault.create_stage("k text, colour text, since date", valid_from="since")
    vault.write_satellite()
    vault.insert_rows(("K1", "red", day(1)), ("K1", "red", day(3)), ("K1", "green", day(5)))
    vault.run("--select", "+sat", hubsat_load_until="2024-01-04")
    vault.insert_rows(("K1", "blue", day(2)))
    vault.run()
    assert vault.get_history() == [
        ("red", day(1), day(2)),
        ("blue", day(2), day(3)),
        ("red", day(3), day(5)),
        ("green", day(5), HIGH_DATE),
    ]


@pytest.mark.postgres
def test_cutoff_that_is_not_iso_8601_fails(vault):
    vault.create_stage("k text, colour text, since date", valid_from="since")
    vault.write_satellite()
    message = vault.run_expecting_error(hubsat_load_until="03/04/2024")
    assert_error(message, "invalid_argument", "hubsat_load_until", "03/04/2024")


@pytest.mark.postgres
def test_snapshots_and_sequence_keys_after_the_cutoff_are_deferred(vault):
    vault.create_stage("k text, colour text, snapshot_date date", snapshot="snapshot_date")
    vault.write_models(
        hub=call_macro("hub", "ref('stg')", business_key="k", sequence="k_seq"),
        keyed=call_macro("key_lookup", "ref('stg')", "[ref('hub')]"),
        sat=call_macro("satellite", "ref('keyed')", key="k_seq", payload="colour"),
    )
    vault.insert_rows(("K1", "red", day(1)), ("K2", "red", day(2)))
    vault.run(hubsat_load_until="2024-01-01")
    assert vault.get_rows("sat", "k_seq, dv_deleted") == [(1, False)]
    vault.run()
    assert vault.get_rows("sat", "k_seq, dv_deleted") == [(1, False), (1, True), (2, False)]
