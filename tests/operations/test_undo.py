"""The operation undo_load."""

import pytest

from tests.harness.every_loader import FIRST_BATCH, SECOND_BATCH, TABLE_NAMES, dump_loaded_rows, make_row
from tests.harness.schema_reader import HIGH_DATE
from tests.harness.vault import assert_error, call_macro, day
from tests.operations.helpers import write_loaders

pytestmark = pytest.mark.postgres


def load_with_id(vault, load_id, *rows, selection=()):
    vault.replace_source_rows(*rows)
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("HUBSAT_LOAD_ID", load_id)
        vault.run(*selection)


@pytest.mark.parametrize(
    "model_names",
    [
        pytest.param(["hub", "numbered", "psa", "sat", "parted"], id="selected_loaders"),
        pytest.param(TABLE_NAMES, id="every_loader", marks=pytest.mark.exhaustive),
    ],
)
def test_undo_restores_the_state_before_the_load(vault, model_names):
    write_loaders(vault, model_names)
    load_with_id(vault, "first", *FIRST_BATCH)
    first_state = dump_loaded_rows(vault, model_names)
    first_repeats = {name: rows for name, rows in vault.dump_tables().items() if name.endswith("__repeats")}
    bad_batch = [
        make_row("K1", "P3", "grey", 0, 12),
        make_row("K1", "P1", "red", 2, 12),
        make_row("K9", "P9", "grey", 5, 12),
    ]
    load_with_id(vault, "it's bad", *bad_batch)

    before = vault.dump_tables()
    output = vault.run_operation("undo_load", load_id="it's bad")
    assert "removes 1 of the 3 rows of hub" in output and "apply: true" in output
    assert vault.dump_tables() == before

    vault.run_operation("undo_load", load_id="it's bad", apply=True)
    assert dump_loaded_rows(vault, model_names) == first_state
    assert first_repeats.items() <= vault.dump_tables().items()
    assert vault.get_rows("hub__loads", "operation, rows_deleted", "load_id <> 'first'") == [
        ("""undo_load ["it's bad"]""", 1)
    ]
    assert "already taken back" in vault.run_operation("undo_load", load_id="it's bad", apply=True)

    load_with_id(vault, "second", *SECOND_BATCH)
    second_state = dump_loaded_rows(vault, model_names)
    assert vault.get_rows("numbered", "k_seq", "k = 'K3'") == [(4,)]  # 3 was the number of K9, and is not reused.

    vault.run_operation("undo_load", load_id=["first", "second"], apply=True)
    assert not any(dump_loaded_rows(vault, model_names).values())
    load_with_id(vault, "first", *FIRST_BATCH)
    load_with_id(vault, "second", *SECOND_BATCH)
    assert dump_loaded_rows(vault, model_names) == second_state


def test_undone_snapshot_is_loaded_again(vault):
    vault.create_stage("k text, colour text, snapshot_date date", snapshot="snapshot_date")
    vault.write_satellite()
    load_with_id(vault, "1", ("K1", "red", day(1)), ("K2", "red", day(1)))
    load_with_id(vault, "2", ("K2", "red", day(2)))
    vault.run_operation("undo_load", load_id=2, apply=True)
    assert vault.get_history() == [("red", day(1), HIGH_DATE)]
    vault.run()
    assert vault.get_history() == [("red", day(1), day(2))]


def test_only_later_loads_of_dependent_tables_block_an_undo(vault):
    vault.create_psa("k text, colour text")
    vault.create_psa("k text, colour text", name="other")
    vault.write_models(sat=call_macro("satellite", "ref('psa')", key="k", payload="colour"))
    load_with_id(vault, "a", ("K1", "red"), selection=("--select", "psa"))
    load_with_id(vault, "b", ("K1", "red"), selection=("--select", "sat"))
    vault.insert_rows(("K1", "red"), to="raw_other")
    load_with_id(vault, "c", selection=("--select", "other"))

    message = vault.run_operation_expecting_error("undo_load", load_id="a", apply=True)
    assert_error(message, "later_load_exists", " sat ", '["a", "b"]')
    # The errors and the dry run list the loads, newest first.
    assert_error(vault.run_operation_expecting_error("undo_load", load_id="z"), "unknown_load_id", "'z'", ": c of")
    assert_error(vault.run_operation_expecting_error("undo_load", apply=True), "missing_argument", "load_id", ": c of")
    assert "The newest are:\nc of" in vault.run_operation("undo_load")

    vault.run_operation("undo_load", load_id=["a", "b"], apply=True)
    assert [vault.count_rows(name) for name in ("psa", "sat", "other")] == [0, 0, 1]
