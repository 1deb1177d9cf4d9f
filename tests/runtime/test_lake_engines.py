"""Where Spark and Trino differ: no transactions, no temporary tables, and unsupported schema changes.

With --exhaustive, HUBSAT_FAULT_INTERVAL=1 injects a fault at every statement of every loader.
"""

import json
import re
from itertools import count

import pytest

from tests.columns.helpers import replace_source
from tests.columns.test_names_and_sizes import SPECIAL_NAMES, quote_identifier
from tests.columns.test_stored_types import VALID, get_column_list
from tests.columns.test_types import TYPES
from tests.harness.every_loader import FIRST_BATCH, SECOND_BATCH, TABLE_NAMES, dump_loaded_rows, write_every_loader
from tests.harness.schema_reader import HIGH_DATE, get_hash_key
from tests.harness.vault import assert_error, call_macro, day
from tests.runtime.helpers import StatementCounter, get_fault_interval, invoke_with_fault

pytestmark = [pytest.mark.postgres, pytest.mark.lakes_exhaustive]

STG = "ref('stg')"
FAULT_AT_EVERY_STATEMENT = get_fault_interval(default=0) == 1
# A statement that changes anything but a temporary table, or the first that drops a temporary table.
PERSISTENT_WRITE = r"^((insert|merge|update|delete|alter|create table)\b(?!\s+\S*hubsat_tmp)|drop table \S+_inserted)"


@pytest.fixture(scope="module", autouse=True)
def lake_engine(shared_vault):
    if not shared_vault.is_lake_engine:
        pytest.skip("for engines with no transactions")


def run_with_fault(vault, name, is_fatal):
    return invoke_with_fault(vault, ["run", "--select", name], is_fatal, name)


def list_temporary_tables(vault):
    return {name for name in vault.list_relations() if "_tmp" in name}


def get_loaded_batches(vault, name):
    return set(vault.get_rows(f"{name}__deliveries", "delivery, rows_staged"))


def dump_load_state(vault, name):
    """Returns a table's rows, and the metadata on which its later loads depend."""
    relations = vault.list_relations()
    table_names = [table_name for table_name in (name, f"{name}__repeats") if table_name in relations]
    rows_by_table = dump_loaded_rows(vault, table_names, ("dv_load_id", "dv_updated_by", "dv_load_number", "k_seq"))
    return list(rows_by_table.values()), get_loaded_batches(vault, name)


@pytest.mark.parametrize("name", TABLE_NAMES if FAULT_AT_EVERY_STATEMENT else ["sat"])
def test_next_load_recovers_from_a_fault_between_statements(vault, name):
    """`control` is the same model, loaded without faults."""
    write_every_loader(vault)
    vault.write_models(control=(vault.project_directory / "models" / f"{name}.sql").read_text())
    pattern = "" if FAULT_AT_EVERY_STATEMENT else PERSISTENT_WRITE
    for batch in (FIRST_BATCH, SECOND_BATCH):
        vault.replace_source_rows(*batch)
        vault.run("--select", "+control")
        for statement_number in count(1):
            if not run_with_fault(vault, name, StatementCounter(statement_number, pattern)):
                break
        assert statement_number > 6
        assert dump_load_state(vault, name) == dump_load_state(vault, "control")
        assert not list_temporary_tables(vault)


@pytest.mark.lakes
def test_interrupted_load_is_atomic_even_if_its_batch_leaves_the_stage(vault):
    """The second batch has an unchanged record. If __repeats kept it after the fault, the third would reinsert it."""
    vault.create_stage(
        "k text, colour text, event_ts date, loaded date", valid_from="event_ts", load_ts="loaded", record_source="crm"
    )
    vault.write_models(sat=call_macro("satellite", STG, key="k_hk", payload="colour", end_dates=vault.supports_updates))
    vault.insert_rows(("K1", "red", day(1), day(10)), ("K1", "red", day(3), day(10)), ("K2", "blue", day(1), day(10)))
    vault.run()

    # A fault before the insert, when the load metadata has been written.
    vault.replace_source_rows(("K1", "blue", day(5), day(11)), ("K1", "blue", day(7), day(11)))
    assert run_with_fault(vault, "sat", StatementCounter(pattern=r"^insert into (table )?\S*\bsat\b"))
    assert vault.get_rows("sat__repeats", "dv_valid_from") == [(day(3),), (day(7),)]

    # A fault after the insert, before end dates are set and temporary tables are dropped.
    vault.replace_source_rows(("K1", "green", day(6), day(12)), ("K1", "green", day(8), day(12)))
    assert run_with_fault(
        vault, "sat", lambda sql: re.match(r"merge|drop table \S+_inserted", sql) and vault.count_rows("sat") > 2
    )
    vault.replace_source_rows()
    vault.run("--select", "sat")

    k1, k2 = get_hash_key("K1"), get_hash_key("K2")
    columns = "colour, k_hk, dv_valid_from, dv_load_ts, dv_hashdiff, dv_record_source, dv_deleted, dv_revision"
    assert vault.get_rows("sat", columns) == [
        ("blue", k2, day(1), day(10), get_hash_key('"blue"'), "crm", False, 0),
        ("green", k1, day(6), day(12), get_hash_key('"green"'), "crm", False, 0),
        ("red", k1, day(1), day(10), get_hash_key('"red"'), "crm", False, 0),
    ]
    if vault.supports_updates:
        assert vault.get_rows("sat", "colour, dv_valid_to, dv_is_current") == [
            ("blue", HIGH_DATE, True),
            ("green", HIGH_DATE, True),
            ("red", day(6), False),
        ]
    assert vault.get_rows("sat__repeats", "k_hk, dv_valid_from, dv_load_ts, dv_record_source, dv_deleted") == [
        (k1, day(3), day(10), "crm", False),
        (k1, day(8), day(12), "crm", False),
    ]
    assert get_loaded_batches(vault, "sat") == {(day(10), 3), (day(12), 2)}


@pytest.mark.lakes
def test_load_that_fails_validation_leaves_no_tables(vault):
    vault.create_stage(
        "k text, colour text, event_ts date, loaded date, is_deleted boolean",
        valid_from="event_ts",
        load_ts="loaded",
        deleted="is_deleted",
    )
    vault.write_models(sat=call_macro("satellite", STG, key="k_hk", payload="colour"))
    vault.insert_rows(("K1", "red", day(1), day(10), False), ("K1", "blue", day(1), day(10), False))
    assert_error(vault.run_expecting_error(), "conflicting_payloads", " 2 ", "k_hk")
    assert vault.list_relations() == {"raw", "stg"}


@pytest.mark.lakes
def test_columns_can_be_added_and_removed_and_unsupported_changes_raise(vault):
    def change_columns(columns, payload, row, **arguments):
        replace_source(vault, f"k text, event_ts date, {columns}", row)
        vault.write_models(sat=call_macro("satellite", STG, key="k_hk", payload=payload, **arguments))

    vault.create_stage("k text, event_ts date, colour text, amount decimal(6, 2)", valid_from="event_ts")
    vault.write_models(sat=call_macro("satellite", STG, key="k_hk", payload=["colour", "amount"]))
    vault.insert_rows(("K1", day(1), "red", 1))
    vault.run()
    change_columns("amount decimal(6, 2), size integer", ["amount", "size"], ("K1", day(2), 1, 7))
    vault.run()
    expected_rows = [(day(1), "red", 1, None), (day(2), None, 1, 7)]

    change_columns("amount decimal(9, 2), size text", ["amount", "size"], ("K1", day(3), 1234567, "XL"))
    message = vault.run_expecting_error(hubsat_allow_type_change=["sat"])
    assert_error(message, "unsupported_on_engine")
    assert re.search("'(amount|size)'", message)
    if vault.supports_updates:
        change_columns("amount decimal(9, 2)", ["amount"], ("K1", day(3), 1234567))
        vault.run()
        expected_rows.append((day(3), None, 1234567, None))
    else:
        change_columns("amount decimal(6, 2)", ["amount"], ("K1", day(3), 2), end_dates=True)
        assert_error(vault.run_expecting_error(), "unsupported_on_engine", "end_dates", "Spark", "parquet")
    assert vault.get_rows("sat", "dv_valid_from, colour, amount, size") == expected_rows
    assert vault.count_rows("sat__loads") == len(expected_rows)
    assert not list_temporary_tables(vault)


@pytest.mark.lakes
def test_text_converts_to_stored_types_and_a_changed_key_type_raises(vault):
    cases = {name: VALID[name] for name in ("whole", "blank", "amount", "ratio", "flag", "born", "plain", "zoned")}
    _, stored_values, same_texts, other_texts, _ = zip(*cases.values(), strict=True)
    vault.create_stage(get_column_list(cases), valid_from="event_ts", keys={"k_hk": "k", "day_hk": "born"})
    vault.write_models(
        sat=call_macro("satellite", STG, key="k_hk", payload=list(cases)),
        hub=call_macro("hub", STG, key="day_hk", business_key="born"),
    )
    vault.insert_rows(("K1", day(1), *stored_values))
    vault.run()
    stored_types = vault.get_column_types("sat")
    replace_source(vault, get_column_list(cases, "text"), ("K1", day(2), *same_texts), ("K2", day(2), *other_texts))
    errors = vault.run_and_get_errors()
    assert list(errors) == ["hub"], errors
    assert_error(errors["hub"], "key_type_changed")
    assert vault.get_column_types("sat") == stored_types
    assert vault.get_rows("sat", "whole, blank, ratio, flag") == [(-(2**63), None, 1.5e-07, False), (9, 9, 0.1, True)]
    vault.insert_rows(("K3", day(3), "N/A", *other_texts[1:]))
    assert_error(vault.run_and_get_errors("--select", "sat")["sat"], "invalid_value")


@pytest.mark.lakes
def test_dbt_config_sets_partitions_and_file_format(vault):
    config, expected_clauses = {
        "spark": ("partition_by='colour', file_format='orc'", ["USING orc", "PARTITIONED BY (colour)"]),
        "trino": ("""properties={'partitioning': "array['colour']"}, file_format='orc'""", ["'ORC'", "['colour']"]),
    }[vault.engine.name]
    vault.create_stage("k text, colour text, event_ts date", valid_from="event_ts")
    vault.write_models(sat=f"{{{{ config({config}) }}}}" + call_macro("satellite", STG, key="k_hk", payload="colour"))
    vault.load_batch(("K1", "red", day(1)))
    vault.load_batch(("K1", "blue", day(2)))
    assert vault.get_rows("sat", "dv_valid_from, k_hk, colour") == [
        (day(1), get_hash_key("K1"), "red"),
        (day(2), get_hash_key("K1"), "blue"),
    ]
    [(definition,)] = vault.engine.sql("show create table vault.sat")
    assert all(clause in definition for clause in expected_clauses), definition


@pytest.mark.lakes
def test_statement_splitting_preserves_semicolons_and_escapes_in_literals(vault, monkeypatch):
    text = "it's \\'; ${env:HOME};\n  drop table raw; -- \\"
    monkeypatch.setenv("HUBSAT_LOAD_ID", text)
    vault.create_psa("k text, colour text", record_source=text, where="colour <> ';' -- not this;")
    vault.load_batch(("K1", text), ("K2", ";"))
    assert vault.get_rows("psa", "colour, dv_record_source, dv_load_id") == [(text, text, text)]
    assert vault.get_rows("psa__loads", "load_id") == [(text,)]


@pytest.mark.lakes
def test_every_type_has_the_same_digest_as_on_the_other_engines(vault, is_exhaustive):
    """The second run stages the same values again. It compares them with a stored set only with --exhaustive."""
    cases = {name: case for name, case in TYPES.items() if name != "document"}
    key_names = [name for name in cases if cases[name][5]]
    columns = ", ".join(f"{name} {case[0]}" for name, case in cases.items())
    vault.create_stage(
        f"k text, event_ts date, {columns}", valid_from="event_ts", keys={"k_hk": "k", "all_hk": key_names}
    )
    vault.write_models(
        sat=call_macro("satellite", STG, key="all_hk", payload=list(cases)),
        multi=call_macro("multi_active_satellite", STG, key="k_hk", payload=list(cases)),
        natural_key_hub=call_macro("hub", STG, key=key_names),
    )
    literals = {name: text if data_type.endswith("]") else f"'{text}'" for name, (data_type, text, *_) in cases.items()}
    values = ", ".join(f"cast({text} as {cases[name][0]})" for name, text in (literals | {"bytes": "'A'"}).items())
    vault.execute_sql(f"insert into vault.raw select 'K1', date '2024-01-01', {values}")
    vault.run()
    vault.execute_sql(f"insert into vault.raw select 'K1', date '2024-01-02', {values}")
    vault.run(*([] if is_exhaustive else ["--exclude", "multi"]))

    hash_key = get_hash_key("||".join(cases[name][5] for name in key_names))
    hashdiff = get_hash_key(",".join(cases[name][4] for name in sorted(cases)))
    assert vault.get_rows("sat", "all_hk, dv_hashdiff") == [(hash_key, hashdiff)]
    assert vault.get_rows("multi", "dv_hashdiff") == [(hashdiff,)]
    assert vault.count_rows("natural_key_hub") == 1


@pytest.mark.lakes
def test_period_can_span_more_timestamps_than_a_sequence_has_elements(vault):
    vault.create_stage("k text, n integer, starts date, ends date", valid_from="starts", valid_to="ends")
    vault.write_models(sat=call_macro("multi_active_satellite", STG, key="k_hk", child_key="n", payload="k"))
    digits = "(values " + ", ".join(f"({number})" for number in range(101)) + ")"
    vault.execute_sql("insert into vault.raw values ('K1', -1, date '2000-01-01', null)")
    vault.execute_sql(f"""
        insert into vault.raw
        select 'K1', n, date '2000-01-01' + n * interval '1' day, date '2000-01-02' + n * interval '1' day
        from (select a * 101 + b as n from {digits} as x (a) cross join {digits} as y (b)) as numbers
    """)
    vault.run()
    assert vault.get_rows("sat", "count(distinct dv_valid_from), count(*)", "n = -1") == [(101 * 101 + 1,) * 2]


def test_special_column_names_and_500_columns_load(vault):
    time_column, key, payload = SPECIAL_NAMES[5], SPECIAL_NAMES[:2], [*SPECIAL_NAMES[2:5], *SPECIAL_NAMES[6:]]
    wide_payload = [f"column_{number}" for number in range(500)]
    vault.create_stage(
        f"{quote_identifier(time_column)} date, "
        + ", ".join(f"{quote_identifier(name)} integer" for name in key + payload + wide_payload),
        keys={"k_hk": key},
        valid_from=time_column,
    )
    vault.write_models(
        hub=call_macro("hub", STG, key="k_hk", business_key=key),
        named=call_macro("satellite", STG, key=key, payload=payload),
        wide=call_macro("satellite", STG, key="k_hk", payload=wide_payload),
        named_current=call_macro("current", "ref('named')"),
        # The SQL is too long for a view in the Derby metastore.
        wide_current="{{ config(materialized='table') }}" + call_macro("current", "ref('wide')"),
    )
    for value in (1, 2):
        vault.replace_source_rows((day(value), 7, 8, *[value] * len(payload + wide_payload)))
        vault.run("--exclude", "*_current")
    if vault.engine.name == "spark":
        vault.engine.sql("reset spark.sql.constraintPropagation.enabled")  # As in a reader's own session.
    vault.run("--select", "*_current")
    assert vault.get_rows("hub", ", ".join(map(quote_identifier, key))) == [(7, 8)]
    for name, columns in [("named", payload), ("wide", wide_payload)]:
        assert vault.count_rows(name) == 2
        assert vault.get_rows(f"{name}_current", ", ".join(map(quote_identifier, columns))) == [(2,) * len(columns)]


def test_ephemeral_stage_loads_and_reloads_a_truncated_table_and_invalid_models_raise(vault):
    ephemeral = "{{ config(materialized='ephemeral') }}"
    satellite = call_macro("satellite", STG, key="k_hk", payload="amount")
    time_arguments = {"valid_from": "event_ts", "load_ts": "event_ts"}
    vault.create_source("k text, amount decimal(6, 2), event_ts date")
    vault.write_models(
        joined=ephemeral + "select k, a.amount, a.event_ts from {{ source('src', 'raw') }} as a"
        " inner join (select distinct k from {{ source('src', 'raw') }}) as b using (k)",
        stg=ephemeral + call_macro("stage", "ref('joined')", keys={"k_hk": "k"}, columns={"a`b": 1}, **time_arguments),
        sat=satellite,
        unique="{{ config(unique_key='k_hk') }}" + satellite,
        backtick=call_macro("satellite", STG, key="k_hk", payload="a`b"),
        boolean=call_macro("satellite", STG, key="k_hk", payload=[False]),
    )
    vault.insert_rows(("K1", "1.0", day(1)), ("K1", "1.00", day(2)), ("K1", 2, day(3)))
    errors = vault.run_and_get_errors()
    assert_error(errors.pop("unique"), "invalid_config", "unique_key")
    assert_error(errors.pop("boolean"), "invalid_argument", "payload=[False]", "YAML")
    if vault.engine.name == "spark":
        assert_error(errors.pop("backtick"), "quote_in_column_name", "'a`b'")
    assert errors == {}
    expected_rows = [(get_hash_key("K1"), day(1), get_hash_key("1")), (get_hash_key("K1"), day(3), get_hash_key("2"))]
    assert vault.get_rows("sat", "k_hk, dv_valid_from, dv_hashdiff") == expected_rows
    vault.execute_sql("truncate table vault.sat")
    vault.run("--select", "sat")
    assert vault.get_rows("sat", "k_hk, dv_valid_from, dv_hashdiff") == expected_rows


@pytest.mark.lakes
def test_wide_virtual_satellite_can_be_read_with_default_spark_settings(vault):
    if vault.engine.name != "spark":
        pytest.skip("only Spark's planning time doubles with each column in a filter")
    payload = [f"column_{number}" for number in range(30)]
    vault.create_psa("k integer, " + ", ".join(f"{name} integer" for name in payload))
    vault.write_models(sat=call_macro("satellite", "ref('psa')", key="k", payload=payload, virtual=True))
    vault.load_batch((7, *range(30)), (None, *range(30)))
    vault.engine.sql("reset spark.sql.constraintPropagation.enabled")
    assert vault.get_rows("sat", ", ".join(["k", *payload])) == [(None, *range(30)), (7, *range(30))]


@pytest.mark.lakes
def test_pit_and_bridge_rebuild_the_dates_that_a_late_record_changes(vault):
    vault.variables = {"hubsat_ghost_records": True}
    vault.create_stage(
        "k text, p text, event_ts date", keys={"k_hk": "k", "p_hk": "p", "kp_hk": ["k", "p"]}, valid_from="event_ts"
    )
    path = "{'link': ref('lnk'), 'effectivity': ref('sat'), 'to': 'p_hk'}"
    vault.write_hub()
    vault.write_models(
        lnk=call_macro("link", STG, key="kp_hk", hubs=["k_hk", "p_hk"]),
        sat=call_macro("satellite", STG, link="ref('lnk')", key="kp_hk", driver="k_hk", payload="p"),
        dates=call_macro("as_of_dates", start="2024-01-01", end="2024-01-03"),
        pit=call_macro("pit", "ref('hub')", "ref('sat')", "ref('dates')"),
        bridge=call_macro("bridge", "ref('hub')", path, "ref('dates')"),
    )
    vault.insert_rows(("K1", "P1", day(1)), ("K1", "P2", day(3)))
    vault.run()
    vault.replace_source_rows(("K1", "P2", day(2)))
    logs = vault.run_and_get_logs("--select", "sat+")
    assert "hubsat: bridge dates kept=2 removed=1 built=1" in logs
    assert "hubsat: pit dates kept=2 removed=1 built=1" in logs
    expected = [(day(1), "P1"), (day(2), "P2"), (day(3), "P2")]
    assert vault.get_rows("bridge", "dv_as_of, p_hk") == [(date, get_hash_key(p)) for date, p in expected]
    assert vault.get_rows("pit", "sat_valid_from, sat_key") == [
        (date, get_hash_key(f"K1||{p}")) for date, p in expected
    ]
    assert not list_temporary_tables(vault)


def interrupt_operation(vault, operation, arguments, pattern):
    """Applies an operation, with a fault at the first statement in which `pattern` is found."""
    command = ["run-operation", f"hubsat.{operation}", "--args", json.dumps({**arguments, "apply": True})]
    assert invoke_with_fault(vault, command, StatementCounter(pattern=pattern))


@pytest.mark.lakes
def test_interrupted_erase_or_undo_load_is_completed_by_its_next_run(vault, monkeypatch):
    vault.create_stage("k text, colour text, event_ts date", valid_from="event_ts")
    vault.write_hub()
    vault.write_models(sat=call_macro("satellite", STG, key="k_hk", payload="colour"))
    vault.insert_rows(("K1", "red", day(1)), ("K1", "red", day(2)), ("K2", "red", day(1)), ("K2", "blue", day(4)))
    vault.run(hubsat_load_until="2024-01-03")
    interrupt_operation(vault, "erase", {"hub": "hub", "key": "K1"}, r"(insert overwrite|delete from) \S*sat\W? ")
    if vault.engine.name == "spark":
        vault.execute_sql("delete from vault.sat")  # An overwrite first empties the table.
        assert_error(vault.run_expecting_error("--select", "sat"), "interrupted_operation")
    vault.run_operation("erase", hub="hub", key="K1", apply=True)
    assert vault.get_rows("sat", "k_hk") == [(get_hash_key("K2"),)]
    assert vault.count_rows("sat__repeats") == 0

    monkeypatch.setenv("HUBSAT_LOAD_ID", "bad")
    vault.run("--select", "sat")
    monkeypatch.delenv("HUBSAT_LOAD_ID")
    assert vault.get_rows("sat", "k_hk, colour") == [(get_hash_key("K2"), "blue"), (get_hash_key("K2"), "red")]
    interrupt_operation(vault, "undo_load", {"load_id": "bad"}, r"insert into \S*sat__loads")
    vault.run_operation("undo_load", load_id="bad", apply=True)
    assert vault.get_rows("sat", "colour") == [("red",)]
    assert "then undo_load" in vault.run_operation("status")
    assert_error(vault.run_operation_expecting_error("rehash"), "unsupported_on_engine", vault.engine.name)
