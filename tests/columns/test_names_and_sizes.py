"""Every loader accepts any column name and a wide payload, and raises at the engine's limits."""

import pytest

from tests.columns.helpers import choose_tables, count_table_rows, run_with_ancestors
from tests.harness.every_loader import (
    COLUMNS,
    FIRST_BATCH,
    SATELLITES,
    SECOND_BATCH,
    dump_loaded_rows,
    get_loader_models,
    write_every_loader,
)
from tests.harness.vault import assert_error, call_macro, day

SPECIAL_NAMES = [
    "group",
    "bay number",
    "mass (kg)",
    "/x/y",
    "VanNo",
    "timestamp",
    'a "b"',
    "it's",
    "größe",
    "50%",
    "{{ x }}",
    "rn",
    "staged",
    "dv_row_number",
]
# After FIRST_BATCH and SECOND_BATCH.
EXPECTED_ROW_COUNTS = {
    "psa": 6, "hub": 3, "numbered": 3, "lnk": 4, "events": 5, "seen": 5, "sat": 6, "coded": 6, "driven": 6,
    "multi": 6, "eff": 8, "status": 6, "sets": 9, "parted": 6,
}  # fmt: skip
HISTORY_TABLES = ["psa", "sat", "driven", "multi", "status", "sets", "parted"]


def quote_identifier(name):
    return '"' + name.replace('"', '""') + '"'


def get_histories(tables):
    return [f"{name}_history" for name in tables if name in SATELLITES]


def load_payload_columns(vault, tables, names):
    """Loads both batches into `tables`, with a payload column for each of `names` that is a copy of size."""
    write_every_loader(vault, payload=["colour", *names])
    vault.execute_sql(f"create table vault.narrow ({COLUMNS})")
    columns = ", ".join(f"size as {quote_identifier(name)}" for name in names)
    for batch, histories in [(FIRST_BATCH, []), (SECOND_BATCH, get_histories(tables))]:
        vault.replace_source_rows(*batch, to="narrow")
        vault.execute_sql("drop table vault.raw cascade")
        vault.execute_sql(f"create table vault.raw as select *, {columns} from vault.narrow")
        run_with_ancestors(vault, [*tables, *histories])


def assert_payload_loaded(vault, tables, names):
    assert count_table_rows(vault, tables) == {name: EXPECTED_ROW_COUNTS[name] for name in tables}
    columns = ", ".join(map(quote_identifier, names))
    for name in set(tables).intersection(HISTORY_TABLES):
        assert vault.get_rows(f"{name}_history", columns, "colour = 'amber'") == [(5,) * len(names)], name


@pytest.mark.postgres
def test_payload_columns_accept_special_names(vault, is_exhaustive):
    tables = choose_tables(is_exhaustive, "psa", "events", "multi")
    load_payload_columns(vault, tables, SPECIAL_NAMES)
    assert_payload_loaded(vault, tables, SPECIAL_NAMES)
    rows_before = dump_loaded_rows(vault, tables)
    reloaded_models = [*tables, *get_histories(tables)] if is_exhaustive else ["multi_history"]
    run_with_ancestors(vault, reloaded_models, "--empty")
    run_with_ancestors(vault, reloaded_models)
    assert dump_loaded_rows(vault, tables) == rows_before


@pytest.mark.postgres
def test_key_time_and_order_columns_accept_special_names(vault):
    time_column, order_column, *key = SPECIAL_NAMES[5:8] + SPECIAL_NAMES[:5]
    key_columns = ", ".join(f"{quote_identifier(name)} text" for name in key)
    vault.create_source(
        f"{quote_identifier(time_column)} date, {quote_identifier(order_column)} integer, {key_columns}, colour text"
    )
    vault.write_models(
        psa=call_macro("psa", "source('src', 'raw')", key=key, valid_from=time_column, order_by=order_column),
        stg=call_macro("stage", "ref('psa')", keys={'the "key"': key}),
        hub=call_macro("hub", "ref('stg')", key='the "key"', business_key=key),
        numbered=call_macro("hub", "ref('stg')", business_key=key, sequence='the "number"'),
        keyed=call_macro("key_lookup", "ref('stg')", "[ref('numbered')]"),
    )
    for name, source, columns in [
        ("hashed", "stg", 'the "key"'),
        ("coded", "stg", key),
        ("by_number", "keyed", 'the "number"'),
    ]:
        vault.write_models(**{name: call_macro("satellite", f"ref('{source}')", key=columns, payload="colour")})
        vault.write_models(**{f"{name}_current": call_macro("current", f"ref('{name}')")})
    vault.load_batch((day(1), 1, *"abcdef", "red"))
    vault.load_batch((day(2), 2, *"ABCDEF", "blue"), (day(2), 3, *"uvwxyz", "grey"))
    assert vault.count_rows("hub") == vault.count_rows("numbered") == 2
    for name in ("hashed", "coded", "by_number"):
        assert vault.get_rows(f"{name}_current", "colour") == [("blue",), ("grey",)]


def test_wide_payload_loads(vault, is_exhaustive):
    tables = choose_tables(is_exhaustive, "sat")
    names = [f"column_{number}" for number in range(499 if is_exhaustive else 120)]
    load_payload_columns(vault, tables, names)
    assert_payload_loaded(vault, tables, names)


@pytest.mark.postgres
def test_table_names_at_postgres_length_limit_get_distinct_metadata_tables_and_indexes(vault, is_exhaustive):
    tables = choose_tables(is_exhaustive, "numbered", "sat")
    write_every_loader(vault)
    expected_states = []
    for batch in (FIRST_BATCH, SECOND_BATCH):
        vault.replace_source_rows(*batch)
        run_with_ancestors(vault, tables)
        expected_states.append(dump_loaded_rows(vault, tables))
    assert all(expected_states[0][name] < expected_states[1][name] for name in tables if name != "sat")

    vault.reset()
    write_every_loader(vault)
    models, aliases = get_loader_models(), {name: f"{'v' * 61}{index:02}" for index, name in enumerate(tables)}
    vault.write_models(**{name: f"{{{{ config(alias='{aliases[name]}') }}}}{models[name]}" for name in tables})
    # Postgres cannot create two tables concurrently whose names share their first 62 bytes.
    for batch, thread_count, expected in zip([FIRST_BATCH, SECOND_BATCH], ["1", "4"], expected_states, strict=True):
        vault.replace_source_rows(*batch)
        run_with_ancestors(vault, tables, "--threads", thread_count)
        assert list(dump_loaded_rows(vault, aliases.values()).values()) == list(expected.values())
    if vault.engine.name == "postgres":
        assert {table for (table,) in vault.execute_sql("select tablename from pg_indexes")} >= set(aliases.values())


@pytest.mark.postgres
def test_model_with_name_of_metadata_table_raises_and_is_not_overwritten(vault):
    vault.create_stage("k text, colour text", snapshot=True)
    vault.write_models(sat__deliveries="{{ config(materialized='table') }} select 'mine' as word")
    vault.run()
    vault.write_satellite()
    assert_error(vault.run_expecting_error("--select", "sat"), "metadata_table_name_conflict", "sat__deliveries")
    assert vault.get_rows("sat__deliveries") == [("mine",)]


@pytest.mark.postgres
def test_column_count_or_name_length_over_postgres_limit_raises(vault):
    if vault.engine.name != "postgres":
        pytest.skip("DuckDB has neither limit")
    names = [f"column_{number}" for number in range(1590)]
    vault.create_stage("k text, " + ", ".join(f"{name} text" for name in names), exclude=names[100:])
    vault.write_models(
        psa=call_macro("psa", "source('src', 'raw')", key="k"),
        sat=call_macro("satellite", "ref('stg')", key="k_hk", payload=names),
        long=call_macro("stage", "ref('stg')", keys={"ü" * 32: "k"}),
    )
    errors = vault.run_and_get_errors()
    assert_error(errors["psa"], "too_many_columns", 1591, "postgres", 1570)
    assert_error(errors["sat"], "too_many_columns", 1590)
    assert_error(errors["long"], "identifier_too_long", "ü" * 32, "63 bytes")
