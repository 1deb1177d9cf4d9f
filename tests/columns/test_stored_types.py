"""A stored number, date or boolean column that arrives as text."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from tests.columns.helpers import EPHEMERAL, choose_tables, replace_source, run_with_ancestors
from tests.harness.every_loader import COLUMNS, FIRST_BATCH, RAW, STG, dump_loaded_rows, write_every_loader
from tests.harness.vault import assert_error, call_macro, day

pytestmark = pytest.mark.postgres

# For each column: its stored type, a stored value, the same value as text, other text, and the value of that.
VALID = {
    "whole": ("bigint", 9, " 9.0 ", "-9223372036854775808", -(2**63)),
    "blank": ("integer", 9, "9", " ", None),
    "fraction": ("bigint", 9, "9", "1.5", Decimal("1.5")),
    "huge": ("bigint", 9, "9", "9223372036854775808", 2**63),
    "amount": ("decimal(10, 2)", Decimal("100.5"), "100.500", "-.25", Decimal("-0.25")),
    "precise": ("decimal(10, 2)", Decimal("99999999.99"), "99999999.99", "1.234", Decimal("1.234")),
    "ratio": ("double precision", 0.1, "0.1", "1.5e-07", 1.5e-07),
    "single": ("real", 0.5, "0.50", "0.123456789012", 0.123456789012),
    "flag": ("boolean", True, "TRUE", "n", False),
    "born": ("date", date(2024, 1, 31), "2024-01-31 00:00:00", "2000-02-29", date(2000, 2, 29)),
    "seen": ("date", datetime(2024, 1, 31), "2024-01-31", "2024-02-01T09:30", datetime(2024, 2, 1, 9, 30)),
    "plain": ("timestamp", day(1), "2024-01-01T01:00:00+01:00", "2024-01-02 00:00:00.000000000", day(2)),
    "zoned": (
        "timestamptz",
        day(1).replace(tzinfo=UTC),
        "2024-01-01",
        "2024-01-02T00:00:00Z",
        day(2).replace(tzinfo=UTC),
    ),
}
WIDENED = {"fraction", "huge", "precise", "single", "seen"}
INVALID = {
    "missing": ("decimal(10, 2)", 1, "N/A"),
    "padded": ("bigint", 1, "007"),
    "signed": ("bigint", 1, "+41"),
    "grouped": ("bigint", 1, "1,000"),
    "rounded": ("double precision", 1, "9007199254740993"),
    "overflow": ("double precision", 1, "1e999"),
    "impossible": ("date", day(1), "2024-02-30"),
    "no_leap": ("date", day(1), "1900-02-29"),
    "local": ("timestamp", day(1), "01/02/2024"),
    "nanos": ("timestamp", day(1), "2024-01-01 00:00:00.0000001"),
    "flag": ("boolean", True, "maybe"),
}


def get_column_list(cases, type_name=None):
    return "k text, event_ts date, " + ", ".join(f"{name} {type_name or case[0]}" for name, case in cases.items())


def create_models(vault, cases, names=None):
    """Writes models that store the columns of `cases`, and returns their names. `names` selects some."""
    columns = list(cases)
    vault.create_stage(get_column_list(cases), valid_from="event_ts", load_ts="event_ts")
    models = {
        "sat": call_macro("satellite", STG, key="k_hk", payload=columns, extra="k"),
        "psa": call_macro("psa", RAW, key="k", valid_from="event_ts"),
        "hub": call_macro("hub", STG, key="k_hk", business_key="k", extra=columns),
        "events": call_macro("transactional_link", STG, key="k", hubs="k_hk", payload=columns),
        "merged": call_macro("satellite", f"[{{'source': {STG}, 'payload': {columns}}}]", key="k"),
        "untyped": call_macro("satellite", "ref('ephemeral_stage')", key="k_hk", payload=columns, extra="k"),
    }
    models = {name: models[name] for name in names or models}
    vault.write_models(
        ephemeral_stage=EPHEMERAL + call_macro("stage", RAW, keys={"k_hk": "k"}, valid_from="event_ts"), **models
    )
    return list(models)


def test_valid_text_converts_and_more_digits_widen_column(vault, is_exhaustive):
    models = create_models(vault, VALID, None if is_exhaustive else ["sat", "merged", "untyped"])
    _, stored, same_text, other_text, other = zip(*VALID.values(), strict=True)
    vault.load_batch(("K1", day(1), *stored))
    types = {model: vault.get_column_types(model) for model in models}

    # The first load of text changes no type, so the second must detect that it widens some.
    replace_source(vault, get_column_list(VALID, "text"), ("K1", day(2), *same_text))
    vault.run()
    assert {model: vault.get_column_types(model) for model in models} == types
    vault.insert_rows(("K2", day(3), *other_text))
    vault.run()
    for model in models:
        assert vault.get_rows(model, f"k, {', '.join(VALID)}") == [("K1", *stored), ("K2", *other)], model
        changed = {name for name, type_name in vault.get_column_types(model).items() if type_name != types[model][name]}
        assert changed == WIDENED - ({"precise"} if vault.engine.name == "postgres" else set()), model


def test_invalid_text_raises_unless_type_change_is_allowed(vault, is_exhaustive):
    cases = {**INVALID, "valid": ("bigint", 1, "2")}
    models = create_models(vault, cases, None if is_exhaustive else ["psa", "events", "untyped"])
    _, stored, texts = zip(*cases.values(), strict=True)
    vault.load_batch(("K1", day(1), *stored))
    replace_source(vault, get_column_list(cases, "text"), ("K2", day(2), *texts), ("K3", day(2), *texts))
    tables_before = vault.dump_tables()
    errors = vault.run_and_get_errors()
    assert set(errors) == set(models)
    for model, message in errors.items():
        assert_error(message, "invalid_value", f"hubsat_allow_type_change: [{model}]")
        assert "'valid'" not in message and message.count(": 2 ") == len(INVALID), "Each column has 2 invalid rows."
        for name, (*_, text) in INVALID.items():
            assert_error(message, "invalid_value", f"'{name}'", f"'{text}'")
    assert vault.dump_tables() == tables_before

    vault.run(hubsat_allow_type_change=models)
    for model in models:
        assert vault.get_rows(model, ", ".join(cases), "k = 'K2'") == [(*texts[:-1], 2)], model
        assert vault.get_rows(model, "padded, local", "k = 'K1'") == [("1", "2024-01-01T00:00:00")], model


def test_same_values_as_text_insert_no_rows(vault, is_exhaustive):
    tables = choose_tables(is_exhaustive, "hub", "multi")
    write_every_loader(vault)
    vault.insert_rows(*FIRST_BATCH)
    run_with_ancestors(vault, tables)
    rows_before = dump_loaded_rows(vault, tables)
    rows = [(k, p, colour, str(size), *others) for k, p, colour, size, *others in FIRST_BATCH]
    replace_source(vault, COLUMNS.replace("size integer", "size text"), *rows)
    run_with_ancestors(vault, tables)
    assert dump_loaded_rows(vault, tables) == rows_before and all(rows_before.values())


@pytest.mark.parametrize("config", ["", EPHEMERAL], ids=["view", "ephemeral"])
def test_key_order_and_repeats_columns_keep_their_types(vault, config):
    columns = "k {0}, lsn {0}, size {0}, unused {0}, event_ts date, loaded date"
    time_arguments = {"valid_from": "event_ts", "load_ts": "loaded", "order_by": "lsn"}
    vault.create_psa(columns.format("bigint"), **time_arguments, exclude="unused")
    vault.write_models(
        stg=config + call_macro("stage", RAW, keys={"k_hk": "k"}, **time_arguments),
        hub=call_macro("hub", STG, key="k_hk", business_key="k"),
        sat=call_macro("satellite", STG, key="k_hk", payload=["size", "unused"], where="event_ts < date '2024-01-09'"),
        merged=call_macro("satellite", "[{'source': ref('psa'), 'payload': 'size'}]", key="k"),
    )
    vault.load_batch((1, 9, 15, None, day(1), day(1)), (1, 9, 15, None, day(3), day(1)))
    rows = [("1", "10.5", "1.5", "x", day(1), day(1)), ("1", "9", "15", None, day(3), day(1))]
    replace_source(vault, columns.format("text"), *rows, ("2", "11", "3", None, day(9), day(2)))
    vault.run()
    assert vault.get_rows("hub", "k") == [(1,), (2,)]
    assert vault.get_rows("sat", "dv_valid_from, dv_order, size, unused") == [
        (day(1), 9, 15, None),
        (day(1), Decimal("10.5"), Decimal("1.5"), "x"),
        (day(3), 9, 15, None),
    ]
    assert vault.get_column_types("sat__repeats")["dv_order"] == vault.get_column_types("sat")["dv_order"]
    assert vault.get_rows("merged", "k, size") == [(1, Decimal("1.5")), (1, 15), (1, 15), (2, 3)]

    vault.insert_rows(("2", "12", "N/A", None, day(10), day(3)))
    assert set(vault.run_and_get_errors()) == {"psa"}, "A row that the satellite's where excludes is not converted."


def test_widened_batch_has_new_checksum_and_unchanged_types_need_no_conversion_query(vault):
    vault.create_psa("k text, size bigint, loaded date", load_ts="loaded")
    vault.load_batch(("K1", 15, day(1)), (None, 7, day(1)))
    events = []
    assert vault.invoke("run", event_callback=events.append).success
    statements = [event.data.sql for event in events if event.info.name == "SQLQuery"]
    assert statements and not [sql for sql in statements if " as value_1" in sql]

    # DuckDB's hash() gives the integer 15 and the decimal 1.5 the same value.
    replace_source(vault, "k text, size text, loaded date", ("K1", "15", day(1)), (None, "7", day(1)))
    vault.run()
    vault.load_batch(("K1", "1.5", day(1)), (None, "7", day(1)))
    assert vault.get_rows("psa", "k, size") == [(None, 7), ("K1", Decimal("1.5")), ("K1", 15)]
