"""Loads further batches into tables that release 0.1.0 wrote. tooling/stored_format.py has its source rows."""

import shutil
from collections import Counter

import pytest

from tests.harness.schema_reader import HIGH_DATE, get_hash_key
from tests.harness.vault import call_macro, day
from tooling.stored_format import FIXTURE_DIRECTORY, SOURCE_COLUMNS, SOURCE_ROWS

pytestmark = pytest.mark.postgres

LATE_BATCH = {
    "raw_customers": [
        ("EU", "C1", "Anna", 1, day(2), "001F", False, day(6)),  # Precedes the unchanged record of day 3.
        ("EU", "C2", "Superseded", 1, day(1), "0018", False, day(6)),
        ("EU", "C4", "Dee", 2, day(2), "0040", False, day(6)),
        ("EU", "C9", "Erased again", 1, day(6), "0041", False, day(6)),
    ],
    "raw_contacts": [
        ("EU", "C1", "112", day(2), b"\x00\x1f", "01", 1),
        ("EU", "C2", "Superseded", day(1), b"\x00\x1a", "18", 5),
        ("EU", "C9", "998", day(6), b"\x00\x41", "01", 1),
    ],
    "raw_orders": [
        (1, "EU", "C2", "held", day(2), b"\x00\x1f"),
        (2, "EU", "C1", "superseded", day(2), b"\x00\x1e"),
        (3, "EU", "C4", "open", day(4), b"\x00\x40"),
        (9, "EU", "C9", "paid", day(6), b"\x00\x41"),
    ],
    "raw_products": [("P1", 11, day(2)), ("P2", 20, day(2)), ("P9", 91, day(2))],
    "raw_segments": [(1, "consumer", day(5), None), (2, "wholesale", day(4), day(5))],
}
# Each row has the timestamp of a stored record, so only order_by decides.
REVISION_BATCH = {
    "raw_customers": [
        ("EU", "C1", "Superseded", 1, day(3), "0029", False, day(7)),  # Below 002A in __repeats.
        ("EU", "C2", "Benno", 1, day(1), "1b", False, day(7)),  # Above 0019.
        ("EU", "C3", "Cyd", 1, day(1), "001A", False, day(7)),  # Corrects the wrong order that was stored.
    ],
    "raw_contacts": [
        ("EU", "C1", "110", day(1), b"\x00\x1b", "01", 1),  # Above (0019, 0A, 1).
        ("EU", "C1", "Superseded", day(3), b"\x00\x2a", "0F", 9),  # Below (002A, 10, -1) in __repeats.
        ("EU", "C1", "Superseded", day(3), b"\x2a", "0010", -2),
        ("EU", "C2", "223", day(1), b"\x00\x1a", "1A", 0),  # Above (001A, 19, 1).
        ("EU", "C2", "Superseded", day(1), b"\x00\x19", "FF", 9),
    ],
    "raw_orders": [
        (1, "EU", "C2", "superseded", day(3), b"\x29"),  # Below 002A in __repeats.
        (2, "EU", "C2", "paid", day(2), b"\x00\x00\x21"),  # Above 0020.
    ],
}

C1, C2, C3, C4, C9 = (get_hash_key(f"EU||C{number}") for number in (1, 2, 3, 4, 9))
ORDER_1, ORDER_2, ORDER_3, ORDER_9 = (get_hash_key(number) for number in "1239")
# For each table: the columns to select from its history(), and each period's values, start day and end day.
EXPECTED_HISTORIES = {
    "sat_customer": (
        "customer_hk, name",
        [(C1, "Ana", 1, 2), (C1, "Anna", 2, 3), (C1, "Ana", 3, None), (C2, "Benno", 1, 4), (C3, "Cyd", 1, None),
         (C4, "Dee", 2, None)],
    ),
    "psa_customers": (
        "customer_id, name",
        [("C1", "Ana", 1, 2), ("C1", "Anna", 2, 3), ("C1", "Ana", 3, None), ("C2", "Benno", 1, 4),
         ("C3", "Cyd", 1, None), ("C4", "Dee", 2, None)],
    ),
    "sat_contact": (
        "customer_hk, phone",
        [(C1, "110", 1, 2), (C1, "112", 2, 3), (C1, "111", 3, None), (C2, "223", 1, None)],
    ),
    "sat_phones": (
        "customer_hk, phone",
        [(C1, "110", 1, 2), (C1, "112", 2, 3), (C1, "111", 3, None), (C2, "223", 1, None)],
    ),
    "sat_profile": (
        "customer_hk, name, phone",
        [(C1, "Ana", "110", 1, 2), (C1, "Anna", "112", 2, 3), (C1, "Ana", "111", 3, None), (C2, "Benno", "223", 1, 4),
         (C2, None, "223", 4, None), (C3, "Cyd", None, 1, None), (C4, "Dee", None, 2, None)],
    ),
    "sat_status": ("customer_hk", [(C1, 1, None), (C2, 1, 4), (C3, 1, None), (C4, 2, None), (C9, 1, None)]),
    "psa_segments": ("label", [("retail", 1, 5), ("consumer", 5, None), ("trade", 1, 4), ("wholesale", 4, 5)]),
    "sat_segment": (
        "customer_hk, label",
        [(C1, "retail", 1, 5), (C1, "consumer", 5, None), (C2, "retail", 1, 4), (C3, "retail", 1, 5),
         (C3, "consumer", 5, None), (C4, "trade", 2, 4), (C4, "wholesale", 4, 5), (C4, None, 5, None)],
    ),
    "sat_product": ("product_code, price", [("P1", 10, 1, 2), ("P1", 11, 2, 3), ("P1", 10, 3, None), ("P2", 20, 1, 3)]),
    "sat_order": (
        "order_hk, customer_hk, status",
        [(ORDER_1, C1, "open", 1, 2), (ORDER_1, C2, "held", 2, 3), (ORDER_1, C1, "open", 3, None),
         (ORDER_2, C1, "open", 1, 2), (ORDER_2, C2, "paid", 2, None), (ORDER_3, C4, "open", 4, None)],
    ),
    "sat_effectivity": (
        "order_hk, customer_hk",
        [(ORDER_1, C1, 1, 2), (ORDER_1, C2, 2, 3), (ORDER_1, C1, 3, None), (ORDER_2, C1, 1, 2), (ORDER_2, C2, 2, None),
         (ORDER_3, C4, 4, None), (ORDER_9, C9, 1, None)],
    ),
}  # fmt: skip
END_DATE_COLUMNS = {"dv_valid_to", "dv_is_current", "dv_updated_by"}


def restore_fixture(vault):
    for statement in (FIXTURE_DIRECTORY / f"{vault.engine.name}.sql").read_text().split(";\n")[:-1]:
        vault.execute_sql(statement)
    shutil.copytree(FIXTURE_DIRECTORY / "models", vault.project_directory / "models")


def load_batches(vault, *batches, excluded_models=()):
    """Replaces the source rows with those of all `batches`, and runs once."""
    for table in SOURCE_COLUMNS:
        vault.replace_source_rows(*[row for batch in batches for row in batch.get(table, [])], to=table)
    vault.run(*[f"--exclude={model}" for model in excluded_models])


def get_insert_only_columns(vault):
    """Returns the select list of each table whose rows no load may change.

    A PIT or bridge replaces its stale dates, and __deliveries the row of a batch that is loaded again.
    """
    return {
        table: ", ".join(
            f'"{name}"'
            for name in vault.get_column_names(table)
            if table != "sat_customer" or name not in END_DATE_COLUMNS
        )
        for table in vault.list_relations()
        if not table.startswith(("raw_", "pit_", "bridge_")) and not table.endswith(("__sequence", "__deliveries"))
    }


def fetch_rows(vault, select_lists):
    return {table: Counter(vault.get_rows(table, select_list)) for table, select_list in select_lists.items()}


def assert_expected_histories(vault):
    for table, (columns, periods) in EXPECTED_HISTORIES.items():
        expected = [(*values, day(start), day(end) if end else HIGH_DATE) for *values, start, end in periods]
        actual = vault.get_rows(f"{table}_history", f"{columns}, dv_valid_from, dv_valid_to")
        assert Counter(actual) == Counter(expected), table


def assert_expected_tables(vault):
    assert vault.get_rows("hub_customer", "customer_id, customer_hk") == [
        ("C1", C1), ("C2", C2), ("C3", C3), ("C4", C4), ("C9", C9),
    ]  # fmt: skip
    assert vault.get_rows("hub_product", "product_code") == [("P1",), ("P2",), ("P9",)]
    assert vault.get_rows("hub_order_sequence", "order_id, order_seq") == [(1, 1), (2, 2), (3, 4), (9, 3)]
    assert vault.count_rows("link_order_customer") == 6
    events = vault.get_rows("link_order_event", "dv_valid_from, status", f"order_hk = '{ORDER_1}'")
    assert events == [(day(1), "open"), (day(2), "held"), (day(3), "open"), (day(3), "superseded")]
    assert vault.get_rows("sat_tracking", "product_code, dv_valid_from") == [
        ("P1", day(1)), ("P1", day(2)), ("P1", day(3)), ("P2", day(1)), ("P2", day(2)),
    ]  # fmt: skip
    assert vault.get_rows("sat_customer", "dv_valid_from, dv_valid_to", f"customer_hk = '{C1}'") == [
        (day(1), day(2)), (day(2), day(3)), (day(3), HIGH_DATE),
    ]  # fmt: skip
    pointers = vault.get_rows("pit_customer", "dv_as_of, sat_customer_valid_from", f"customer_hk = '{C1}'")
    assert pointers == [(day(1), day(1)), (day(2), day(2)), (day(3), day(3)), (day(4), day(3)), (day(5), day(3))]
    paths = vault.get_rows("bridge_order", "dv_as_of, customer_hk", f"order_hk = '{ORDER_1}'")
    assert paths == [(day(1), C1), (day(2), C2), (day(3), C1), (day(4), C1), (day(5), C1)]
    for table in ["sat_customer__repeats", "sat_profile__from_stg_customers", "sat_profile__from_stg_contacts"]:
        assert vault.get_rows(table, where=f"customer_hk = '{C9}'") == [], table


def test_released_tables_accept_late_batches_and_replays(vault, is_exhaustive):
    if vault.is_lake_engine:
        pytest.skip("The fixture is for DuckDB and Postgres.")
    restore_fixture(vault)
    select_lists = get_insert_only_columns(vault)
    data_tables = {table: select_list for table, select_list in select_lists.items() if not table.endswith("__loads")}
    released_rows = fetch_rows(vault, select_lists)

    # Without C3 the batch has another checksum, so its rows are compared with the stored ones.
    load_batches(vault, {table: [row for row in rows if "C3" not in row] for table, rows in SOURCE_ROWS.items()})
    new_rows = {table: rows - released_rows[table] for table, rows in fetch_rows(vault, data_tables).items()}
    # The erased customer's order is staged as a delete, which has no payload and is recorded in __repeats.
    assert [row[0] for row in new_rows.pop("sat_order__repeats")] == [ORDER_9]
    assert {table: rows for table, rows in new_rows.items() if rows} == {}

    load_batches(vault, LATE_BATCH)
    for table in EXPECTED_HISTORIES:
        link = {"link": "ref('link_order_customer')"} if table in ("sat_order", "sat_effectivity") else {}
        vault.write_models(**{f"{table}_history": call_macro("history", f"ref('{table}')", **link)})
    # REVISION_BATCH has no products and no segments.
    unaffected_models = (
        [] if is_exhaustive else ["stg_products", "hub_product", "sat_product", "sat_tracking", "psa_segments"]
    )
    load_batches(vault, REVISION_BATCH, excluded_models=unaffected_models)

    if is_exhaustive:
        loaded_rows = fetch_rows(vault, data_tables)
        load_batches(vault, SOURCE_ROWS, LATE_BATCH, REVISION_BATCH)
        assert fetch_rows(vault, data_tables) == loaded_rows

    assert_expected_histories(vault)
    assert_expected_tables(vault)
    final_rows = fetch_rows(vault, select_lists)
    assert {table: missing for table, rows in released_rows.items() if (missing := rows - final_rows[table])} == {}
