"""The persistent staging area (PSA): the rows and columns that it stores."""

import pytest

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import HIGH_DATE, get_hash_key
from tests.harness.vault import assert_error, call_macro, day
from tests.psa.helpers import PSA, STG, get_psa_model, get_stage_over_psa

COLUMNS = "k text, colour text, event_ts date"
SPECIAL_NAMES = ["group", "bay number", "VanNo", "staged", "dv_min_ts", "dv_live", "dv_join"]


@scenario(
    source_columns="k text, colour text, size integer, snapshot_date date, file text",
    models={"psa": get_psa_model(snapshot="snapshot_date", extra="file")},
    batches=[
        [("K1", "red", 1, day(1), "a.csv"), ("K2", "red", 1, day(1), "a.csv")],
        [("K1", "red", 2, day(2), "b.csv"), ("K2", "red", 1, day(2), "b.csv")],
        *[[("K1", "red", 2, day(3), "c.csv")]] * 2,
    ],
)
def test_psa_stores_changes_of_every_column_and_deletes(result):
    assert result.get_rows("psa", "k, dv_valid_from, colour, size, dv_deleted, snapshot_date, file") == [
        ("K1", day(1), "red", 1, False, day(1).date(), "a.csv"),
        ("K1", day(2), "red", 2, False, day(2).date(), "b.csv"),
        ("K2", day(1), "red", 1, False, day(1).date(), "a.csv"),
        ("K2", day(3), "red", 1, True, None, None),
    ]


def test_added_source_column_is_stored_and_dropped_column_keeps_its_data(vault):
    vault.create_psa(COLUMNS, valid_from="event_ts")
    vault.load_batch(("K1", "red", day(1)), ("K2", "red", day(1)), (None, "grey", day(1)))
    vault.execute_sql("alter table vault.raw add column size integer")
    vault.insert_rows(("K1", "red", day(2), None), ("K2", "red", day(2), 4))
    vault.run()
    vault.execute_sql("alter table vault.raw drop column colour")
    vault.load_batch(("K1", day(3), 5), ("K2", day(3), 4))
    assert vault.get_rows("psa", "k, dv_valid_from, colour, size") == [
        (None, day(1), "grey", None),
        ("K1", day(1), "red", None),
        ("K1", day(3), None, 5),
        ("K2", day(1), "red", None),
        ("K2", day(2), "red", 4),
    ]


@scenario(
    source_columns="k text, colour text, event_ts timestamp, log_position integer",
    models={"psa": get_psa_model(valid_from="event_ts", order_by="log_position")},
    batches=[[("K1", "red", day(1), 10), ("K1", "red", day(3), 30)], [("K1", "blue", day(2), 20)]],
    probe=lambda result: result.count_rows("psa"),
)
def test_reinstated_unchanged_record_has_its_own_timestamp_and_order(result):
    assert result.probes[0] == 1
    assert result.get_rows("psa", "event_ts, log_position, colour") == [
        (day(1), 10, "red"),
        (day(2), 20, "blue"),
        (day(3), 30, "red"),
    ]


@scenario(
    source_columns=COLUMNS,
    models={"psa": get_psa_model(valid_from="event_ts")},
    batches=[
        [
            (None, "red", day(1)),
            (None, "blue", day(1)),
            (None, None, day(1)),
            ("", "red", day(2)),
            (None, "red", day(1)),
        ]
    ]
    * 2,
)
def test_each_distinct_row_with_null_key_is_stored_once(result):
    assert result.get_rows("psa", "dv_valid_from, colour") == [
        (day(1), None),
        (day(1), "blue"),
        (day(1), "red"),
        (day(2), "red"),
    ]


@scenario(
    source_columns="k text, colour text, snapshot_date date",
    models={"psa": get_psa_model(snapshot="snapshot_date"), "hist": call_macro("history", PSA)},
    batches=[[(None, "red", day(1)), (None, "blue", day(1)), (None, "red", day(2))]],
)
def test_row_with_null_key_is_valid_while_snapshots_contain_it(result):
    assert result.get_rows("hist", "colour, dv_valid_from, dv_valid_to") == [
        ("blue", day(1), day(2)),
        ("red", day(1), HIGH_DATE),
    ]


@scenario(
    source_columns=f"{COLUMNS}, is_deleted boolean",
    models={"psa": get_psa_model(valid_from="event_ts", deleted="is_deleted"), "stg": get_stage_over_psa()},
    satellite={},
    batches=[
        [("k1", "red", day(1), False), ("K1 ", "red", day(1), False), (" K1", "blue", day(2), False)],
        [("k1", "red", day(3), False), ("K1", None, day(4), True)],
    ],
)
def test_key_is_compared_normalized_and_stored_unchanged(result):
    assert result.get_history() == [("red", day(1), day(2)), ("blue", day(2), day(3)), ("red", day(3), day(4))]
    assert result.get_rows("psa", "k", "colour = 'blue'") == [(" K1",)]


def test_keys_that_differ_only_in_case_tie_unless_key_is_case_sensitive(vault):
    vault.create_psa("k text, colour text", snapshot=True)
    vault.insert_rows(("a", "red"), ("A", "blue"))
    assert_error(vault.run_expecting_error(), "conflicting_payloads", "in psa:", " 2 ", " k ", "'case_sensitive': true")
    vault.write_models(psa=get_psa_model(key={"columns": "k", "case_sensitive": True}, snapshot=True))
    vault.run()
    assert vault.get_rows("psa", "k, colour") == [("A", "blue"), ("a", "red")]
    vault.write_models(psa=get_psa_model(snapshot=True))
    assert_error(
        vault.run_expecting_error(), "table_definition_changed", "key normalization", "from case-sensitive and trimmed"
    )


@scenario(
    source_columns=f"{COLUMNS}, synced_at date, is_deleted boolean",
    models={
        "psa": get_psa_model(valid_from="event_ts", load_ts="synced_at", deleted="is_deleted", deleted_at="synced_at"),
        "stg": get_stage_over_psa(),
    },
    satellite={},
    batches=[[("K1", "red", day(1), day(1), False)], [("K1", None, day(1), day(3), True)]],
)
def test_key_only_soft_delete_ends_version_and_keeps_its_payload(result):
    assert result.get_history() == [("red", day(1), day(3))]


@scenario(
    source_columns=", ".join(f'"{name}" text' for name in SPECIAL_NAMES),
    models={
        "psa": get_psa_model(key=["group", "VanNo"], snapshot=True),
        "joined": call_macro(
            "psa_join",
            PSA,
            "{'psa': ref('psa'), 'on': {'staged': 'VanNo'}, 'columns': {'from': 'bay number'}}",
            bidirectional=True,
        ),
        "stg": call_macro("stage", "ref('joined')", keys={"k_hk": "group"}),
        "sat": call_macro("multi_active_satellite", STG, key="k_hk", payload=[*SPECIAL_NAMES[1:], "from"]),
    },
    batches=[[("K1", "b", "v", "v", "s", "l", "j")]] * 2,
)
def test_special_column_names_work_in_psa_and_join(result):
    assert result.get_rows("sat", 'k_hk, "bay number", "from", dv_min_ts, dv_live, dv_join') == [
        (get_hash_key("K1"), "b", "b", "s", "l", "j")
    ]


def test_project_compiles_before_first_run(vault):
    vault.create_psa("k text, colour text", snapshot=True)
    lookup = "{'psa': ref('psa'), 'on': 'k', 'columns': {'c': 'colour'}}"
    vault.write_models(stg=get_stage_over_psa(), joined=call_macro("psa_join", STG, lookup, bidirectional=True))
    vault.write_hub()
    vault.write_satellite("status_satellite", virtual=True)
    assert len(vault.run_command("compile")) == 6


@scenario(
    source_columns=COLUMNS,
    models={"psa": get_psa_model(valid_from="event_ts"), "hist": call_macro("history", PSA, zero_records=True)},
    batches=[[("K1", "red", day(1))]],
)
def test_zero_record_has_source_key(result):
    assert result.get_rows("hist", "k, colour, dv_valid_to") == [("K1", None, day(1)), ("K1", "red", HIGH_DATE)]


@pytest.mark.postgres
@pytest.mark.parametrize("column_name", ["dv_status", "DV_Valid_To"])
def test_source_column_with_reserved_name_raises_unless_renamed_or_excluded(vault, column_name):
    vault.create_psa(f"k text, event_ts date, {column_name} text", snapshot="event_ts")
    vault.insert_rows(("K1", day(1), "kept"))
    # Postgres folds the unquoted name to lower case.
    assert_error(vault.run_expecting_error().lower(), "reserved_column", f"'{column_name.lower()}'")
    vault.write_models(
        psa=get_psa_model(snapshot="event_ts", columns={"renamed": column_name}),
        without_column=get_psa_model(snapshot="event_ts", exclude=column_name),
    )
    vault.run()
    assert vault.get_rows("psa", "k, renamed") == [("K1", "kept")]
    assert vault.get_rows("without_column", "k") == [("K1",)]
