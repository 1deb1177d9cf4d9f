"""Sources and models that change under a loaded table."""

import re
from decimal import Decimal

import pytest

from tests.columns.helpers import choose_tables, count_table_rows, replace_source, run_with_ancestors
from tests.harness.every_loader import (
    FIRST_BATCH,
    KEYS,
    LINK,
    RAW,
    SATELLITES,
    STG,
    TIME_ARGUMENTS,
    get_loader_models,
    write_every_loader,
)
from tests.harness.vault import assert_error, call_macro, day

pytestmark = pytest.mark.postgres

PAYLOAD_TABLES = {"psa", "hub", "events", "sat", "coded", "driven", "multi", "status", "sets", "parted"}
# For each column: its old and new type, and its value in each.
TYPE_CHANGES = {
    "null_to_date": (("integer", "date"), (None, day(9).date())),
    "timestamp_to_null": (("timestamp", "integer"), (day(9), None)),
    "integer_to_double": (("integer", "double precision"), (20, 10.5)),
    "double_to_integer": (("double precision", "integer"), (10.5, 20)),
    "real_to_double": (("real", "double precision"), (0.1, 0.123456789012)),
}


def test_added_reordered_widened_and_removed_columns_insert_no_row_and_lose_no_value(vault, is_exhaustive):
    tables = choose_tables(is_exhaustive, "psa", "events", "sat")
    payload_tables = sorted(PAYLOAD_TABLES.intersection(tables))
    # Views over the tables must be rebuilt when a column's type changes.
    models = [*tables, *(f"{name}_history" for name in (SATELLITES if is_exhaustive else ["sat"]))]
    write_every_loader(vault)
    vault.insert_rows(*FIRST_BATCH)
    run_with_ancestors(vault, models)
    row_counts = count_table_rows(vault, tables)

    vault.write_models(**get_loader_models(["colour", "size", "note"]))
    columns = (
        "note text, is_deleted boolean, loaded date, event_ts date, size decimal(12, 4), colour varchar(9), "
        "p text, k text"
    )
    replace_source(vault, columns, *[(None, *reversed(row)) for row in FIRST_BATCH])
    run_with_ancestors(vault, models)
    assert count_table_rows(vault, tables) == row_counts

    vault.replace_source_rows(("new", False, day(11), day(5), Decimal("1.2345"), "pink", "P3", "K3"))
    run_with_ancestors(vault, models)
    for name in payload_tables:
        assert {("new", Decimal("1.2345")), (None, 4)} <= set(vault.get_rows(name, "note, size")), name
    row_counts = count_table_rows(vault, tables)

    vault.write_models(**get_loader_models(["colour", "note"]))
    columns = columns.replace("size decimal(12, 4), ", "")
    replace_source(vault, columns, ("new", False, day(11), day(5), "pink", "P3", "K3"))
    run_with_ancestors(vault, models)
    assert count_table_rows(vault, tables) == row_counts
    for name in payload_tables:
        assert (Decimal("1.2345"),) in vault.get_rows(name, "size"), name


@pytest.mark.exhaustive(only=list(TYPE_CHANGES))
@pytest.mark.parametrize(
    "names", [list(TYPE_CHANGES), *([name] for name in TYPE_CHANGES)], ids=["all_columns", *TYPE_CHANGES]
)
def test_type_change_that_preserves_every_value_loads(vault, names):
    """Each column has its own key, whose row has NULL in the other columns."""
    vault.create_psa("k text", valid_from="event_ts")
    vault.write_stage(valid_from="event_ts")
    vault.write_satellite(payload=names, extra="k")
    vault.write_models(over_psa=call_macro("stage", "ref('psa')"))
    for index in (0, 1):
        columns = ", ".join(f"{name} {TYPE_CHANGES[name][0][index]}" for name in names)
        rows = [
            (key, day(index + 1), *(TYPE_CHANGES[name][1][index] if name == key else None for name in names))
            for key in names
        ]
        replace_source(vault, f"k text, event_ts date, {columns}", *rows)
        vault.run()
    for name in names:
        _, (old_value, new_value) = TYPE_CHANGES[name]
        for model in ("sat", "over_psa"):
            actual = vault.get_rows(model, f"dv_valid_from, {name}", f"k = '{name}'")
            assert actual == [(day(1), old_value), (day(2), new_value)], (model, name)


def test_type_change_that_would_round_stored_integer_raises(vault):
    vault.create_stage("k text, colour bigint, event_ts date", valid_from="event_ts")
    vault.write_satellite()
    vault.load_batch(("K1", 2**53 + 1, day(1)))
    replace_source(vault, "k text, colour double precision, event_ts date", ("K1", 0.5, day(2)))
    assert_error(vault.run_expecting_error(), "incompatible_types", "'colour'")
    assert vault.get_rows("sat", "colour") == [(2**53 + 1,)]


def test_type_change_does_not_drop_unmanaged_view(vault):
    vault.create_stage("k text, colour integer, event_ts date", valid_from="event_ts")
    vault.write_satellite()
    vault.load_batch(("K1", 1, day(1)))
    vault.execute_sql("create view vault.report as select colour from vault.sat")
    vault.write_stage(valid_from="event_ts", columns={"colour": "colour + 0.5"})
    if vault.engine.name == "postgres":
        assert_error(vault.run_expecting_error(), "dependent_view", "'colour'", "vault.report")
    else:
        vault.run()
    assert (1,) in vault.get_rows("report")


def run_expecting_errors(vault, tables, failing_tables):
    """Runs `tables`, asserts that exactly those among `failing_tables` fail, and returns their messages."""
    errors = vault.run_and_get_errors("--select", *(f"+{name}" for name in tables))
    assert set(errors) == set(failing_tables) & set(tables)
    return errors


def test_changed_key_definition_source_type_key_or_driving_key_raises(vault, is_exhaustive):
    tables = choose_tables(is_exhaustive, "psa", "numbered", "lnk", "events", "sat", "driven", "eff")
    write_every_loader(vault)
    vault.insert_rows(*FIRST_BATCH)
    run_with_ancestors(vault, tables)
    row_counts = count_table_rows(vault, tables)

    keys = {**KEYS, "k_hk": {"columns": "k", "case_sensitive": True}, "event_hk": ["event_ts", "k"]}
    vault.write_stage(keys=keys, **TIME_ARGUMENTS)
    errors = run_expecting_errors(vault, tables, ["hub", "lnk", "events", "seen", "sat", "multi", "status"])
    for message in errors.values():
        assert_error(message, "key_definition_changed", "hubsat.rehash")

    vault.write_stage(keys=KEYS, snapshot="event_ts", deleted="is_deleted")
    errors = run_expecting_errors(vault, tables, ["sat", "coded", "driven", "multi", "eff", "status", "parted"])
    for message in errors.values():
        assert_error(message, "table_definition_changed")
        assert re.search(r" valid_from \w+ snapshot\b", message)

    vault.write_stage(keys=KEYS, **TIME_ARGUMENTS)
    vault.write_models(
        psa=call_macro("psa", RAW, key=["k", "p"], **TIME_ARGUMENTS),
        numbered=call_macro("hub", STG, business_key="p", sequence="k_seq"),
        eff=call_macro("effectivity_satellite", STG, link=LINK, key="kp_hk", driver="p_hk"),
        driven=call_macro("satellite", STG, key="kp_hk", payload="colour"),
    )
    changes = {
        "psa": ("key", "k", "k, p"),
        "numbered": ("key", "k_seq, k", "k_seq, p"),
        "eff": ("driver", "k_hk", "p_hk"),
        "driven": ("driver", "k_hk", "none"),
    }
    errors = run_expecting_errors(vault, tables, changes)
    for name, (argument, old_value, new_value) in changes.items():
        assert_error(errors[name], "table_definition_changed", "hubsat_allow_full_refresh")
        assert re.search(rf" {argument} [\w ]+ {old_value} \w+ {new_value}\b", errors[name])
    assert count_table_rows(vault, tables) == row_counts
