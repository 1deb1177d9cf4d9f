"""The operation adopt, on tables with the layouts that AutomateDV and datavault4dbt create on Postgres."""

import json

import pytest

from tests.harness.schema_reader import HIGH_DATE, LOW_DATE, ZERO_KEY, get_hash_key
from tests.harness.vault import assert_error, call_macro, day

pytestmark = pytest.mark.postgres

STG = "ref('stg')"
KEYS = {"k_hk": "k", "p_hk": "p", "kp_hk": ["k_hk", "p_hk"]}
FIRST_BATCH = [("K1", "P1", "red", day(1)), ("K2", "P1", "blue", day(1))]
SECOND_BATCH = [("K1", "P2", "amber", day(2)), ("K2", "P1", "blue", day(2))]
TABLE_NAMES = ["hub", "hub_p", "lnk", "sat", "multi", "eff"]


def create_table(vault, name, columns, rows):
    vault.execute_sql(f"create table {vault.qualify_name(name)} ({columns})")
    vault.insert_rows(*rows, to=name)


def create_legacy_tables(vault, profile):
    """Creates the tables as the package `profile` loads them from FIRST_BATCH and SECOND_BATCH."""
    is_automate_dv = profile == "automate_dv"
    hash_type = "bytea" if is_automate_dv else "varchar(32)"
    audit_columns = (
        "load_datetime timestamp, record_source varchar(8)" if is_automate_dv else "ldts timestamptz, rsrc text"
    )

    def hash_parts(*parts):
        if is_automate_dv:
            return bytes.fromhex(get_hash_key("||".join(parts)))
        return get_hash_key("||".join(f'"{part}"' for part in parts))

    def get_audit_values(load_day):
        return day(load_day) if is_automate_dv else f"{day(load_day)}+00", "crm"

    unknown_record = (ZERO_KEY, "0001-01-01 00:00:01+00", "SYSTEM")
    error_record = ("f" * 32, "8888-12-31 23:59:59+00", "ERROR")
    ghost_records = [] if is_automate_dv else [unknown_record, error_record]

    for name, column, load_days in [("hub", "k", {"K1": 1, "K2": 1}), ("hub_p", "p", {"P1": 1, "P2": 2})]:
        rows = [(hash_parts(value), value, *get_audit_values(load_day)) for value, load_day in load_days.items()]
        rows += [(key, f"({source})", load_ts, source) for key, load_ts, source in ghost_records]
        create_table(vault, name, f"{column}_hk {hash_type}, {column} text, {audit_columns}", rows)

    relationships = [("K1", "P1", 1), ("K2", "P1", 1), ("K1", "P2", 2)]
    rows = [(hash_parts(k, p), hash_parts(k), hash_parts(p), *get_audit_values(n)) for k, p, n in relationships]
    rows += [(key, key, key, *audit_values) for key, *audit_values in ghost_records]
    create_table(vault, "lnk", f"kp_hk {hash_type}, k_hk {hash_type}, p_hk {hash_type}, {audit_columns}", rows)

    versions = [("K1", "red", 1), ("K2", "blue", 1), ("K1", "amber", 2)]
    rows = [(hash_parts(k), hash_parts(colour), colour, *get_audit_values(n)) for k, colour, n in versions]
    create_table(vault, "multi", f"k_hk {hash_type}, hashdiff {hash_type}, colour varchar(5), {audit_columns}", rows)
    rows += [(b"0" * 32, b"0" * 32, None, LOW_DATE, "SYSTEM")] if is_automate_dv else []
    rows += [(key, key, "?", *audit_values) for key, *audit_values in ghost_records]
    create_table(vault, "sat", f"k_hk {hash_type}, hashdiff {hash_type}, colour text, {audit_columns}", rows)

    status_column, open_value, closed_value = (
        ("end_date timestamp", HIGH_DATE, day(2)) if is_automate_dv else ("is_active boolean", True, False)
    )
    rows = [(hash_parts(k, p), hash_parts(p), open_value, *get_audit_values(n)) for k, p, n in relationships]
    rows.append((hash_parts("K1", "P1"), hash_parts("P1"), closed_value, *get_audit_values(2)))
    create_table(vault, "eff", f"kp_hk {hash_type}, p_hk {hash_type}, {status_column}, {audit_columns}", rows)


def create_legacy_vault(vault, profile):
    """Creates the tables of the package `profile`, and hubsat's models for them."""
    create_legacy_tables(vault, profile)
    vault.variables = {"hubsat_hash_profile": profile}
    vault.create_stage("k text, p text, colour text, loaded timestamp", keys=KEYS, load_ts="loaded")
    vault.write_hub()
    vault.write_satellite()
    vault.write_models(
        hub_p=call_macro("hub", STG, key="p_hk", business_key="p"),
        lnk=call_macro("link", STG, key="kp_hk", hubs=["k_hk", "p_hk"]),
        multi=call_macro("multi_active_satellite", STG, key="k_hk", payload="colour"),
        eff=call_macro("effectivity_satellite", STG, link="ref('lnk')", key="kp_hk", driver="k_hk"),
        eff_history=call_macro("history", "ref('eff')"),
    )
    vault.insert_rows(*FIRST_BATCH, *SECOND_BATCH)


def write_sound_tests(vault, **parents):
    models = [
        {"name": name, "data_tests": [{"hubsat.sound": {"arguments": {"parents": [f"ref('{parent}')"]}}}]}
        for name, parent in parents.items()
    ]
    vault.write_file("models/tests.yml", json.dumps({"models": models}))


@pytest.mark.parametrize("profile", ["automate_dv", "datavault4dbt"])
def test_adopted_vault_keeps_its_rows_and_loads_incrementally(vault, profile):
    def count_new_rows():
        return {name: vault.count_rows(name) - len(before[name]) for name in TABLE_NAMES}

    create_legacy_vault(vault, profile)
    errors = vault.run_and_get_errors()
    assert set(errors) == set(TABLE_NAMES) - {"eff"}  # dbt skips eff, because lnk fails.
    for message in errors.values():
        assert_error(message, "unmanaged_table", "hubsat.adopt")
    before = vault.dump_tables()
    legacy_columns = {name: ", ".join(vault.get_column_names(name)) for name in TABLE_NAMES}
    assert "verified 3 of its 3 keys" in vault.run_operation("adopt", model="lnk")
    assert vault.dump_tables() == before

    vault.run_operation("adopt", apply=True)
    assert "nothing to take over" in vault.run_operation("adopt", apply=True)
    write_sound_tests(vault, sat="hub", lnk="hub_p", eff="lnk", multi="hub")
    vault.run_command("build", variables=vault.variables)
    for name in TABLE_NAMES:
        assert vault.get_rows(name, legacy_columns[name]) == before[name], name
    assert vault.get_rows("hist", "colour, dv_valid_to") == [("amber", HIGH_DATE), ("blue", HIGH_DATE), ("red", day(2))]
    assert vault.get_rows("eff_history", "dv_start_ts, dv_end_ts") == [
        (day(1), day(2)),
        (day(1), HIGH_DATE),
        (day(2), HIGH_DATE),
    ]
    assert vault.get_rows("multi", "dv_hashdiff", "colour = 'red'") == [(get_hash_key('"red"'),)]

    expected_new_rows = {"hub": 0, "hub_p": 0, "lnk": 0, "sat": 1, "multi": 1, "eff": 2}
    vault.load_batch(("K1", "P1", "vermilion", day(3)))
    assert count_new_rows() == expected_new_rows

    vault.variables = {}
    vault.run_operation("rehash", apply=True)
    vault.run_command("build")
    assert vault.get_rows("eff", "distinct p_hk") == sorted([(get_hash_key("P1"),), (get_hash_key("P2"),)])
    assert [colour for colour, *_ in vault.get_history()] == ["red", "amber", "vermilion"]
    assert count_new_rows() == expected_new_rows


def test_adopted_key_column_with_a_collation_accepts_new_keys(vault):
    if vault.engine.name != "postgres":
        pytest.skip("collations conflict only on Postgres")
    columns = 'k_hk text collate "und-x-icu", k text, ldts date'
    create_table(vault, "hub", columns, [(get_hash_key("K1"), "K1", day(1))])
    vault.variables = {"hubsat_hash_type": "hex"}
    vault.create_stage("k text, colour text")
    vault.write_hub()
    vault.write_satellite()
    vault.run_operation("adopt", apply=True)
    vault.load_batch(("K1", "red"), ("K2", "red"))
    assert vault.get_rows("hub", "k") == [("K1",), ("K2",)]


def test_adopt_fails_if_stored_keys_differ_from_computed_keys(vault):
    create_legacy_vault(vault, "datavault4dbt")
    vault.variables = {}
    vault.run("--select", "stg")
    message = vault.run_operation_expecting_error("adopt", model="hub", apply=True)
    assert_error(message, "hash_type_mismatch", "hubsat_hash_profile")

    vault.variables = {"hubsat_hash_type": "hex"}
    message = vault.run_operation_expecting_error("adopt", model="sat", apply=True)
    assert_error(message, "adopted_key_mismatch", "2 of the 2 keys of sat")

    vault.variables = {"hubsat_hash_profile": "datavault4dbt"}
    vault.execute_sql("update vault.hub_p set p = 'P3' where p = 'P2'")
    before = vault.dump_tables()
    message = vault.run_operation_expecting_error("adopt", model=["hub", "lnk"], apply=True)
    assert_error(message, "adopted_key_mismatch", "1 of the 3 keys of lnk")
    assert vault.dump_tables() == before


def test_custom_table_needs_verifiable_keys_and_a_column_mapping(vault):
    columns = "k_hk text, colour text, began date, arrived date"
    create_table(vault, "sat", columns, [(get_hash_key("K1"), "red", day(1), day(5))])
    create_table(vault, "codes", "k text, colour text, load_date date", [("a", "red", day(1)), ("A ", "red", day(1))])
    vault.variables = {"hubsat_hash_type": "hex", "hubsat_columns": {"dv_load_ts": "arrived"}}
    vault.create_stage("k text, colour text, since date", valid_from="since")
    vault.write_models(
        sat=call_macro("satellite", STG, key="k_hk", payload="colour"),
        codes=call_macro("satellite", STG, key="k", payload="colour"),
    )
    vault.run("--select", "stg")
    assert_error(vault.run_operation_expecting_error("adopt", model="sat"), "adopted_keys_unverifiable")
    assert_error(vault.run_operation_expecting_error("adopt", model="codes"), "natural_key_collision", "'a'")

    vault.insert_rows(("K1", "red", day(1)))
    message = vault.run_operation_expecting_error("adopt", model="sat")
    assert_error(message, "adopted_column_not_found", "columns: {dv_valid_from: ")
    vault.run_operation("adopt", model="sat", columns={"dv_valid_from": "began"}, apply=True)
    vault.run("--select", "sat")
    assert vault.get_rows("sat", "dv_valid_from, arrived, dv_load_id") == [(day(1), day(5), "adopted")]


def test_table_without_load_metadata_fails_to_load_until_adopted(vault):
    vault.create_stage("k text, colour text")
    vault.write_hub()
    vault.write_models(sat=call_macro("satellite", STG, key="k_hk", payload="colour"))
    vault.load_batch(("K1", "red"))
    expected_rows = vault.get_rows("sat")
    vault.execute_sql("drop table vault.sat__loads")
    assert_error(vault.run_expecting_error("--select", "+sat"), "unmanaged_table")
    vault.run_operation("adopt", apply=True)
    vault.run("--select", "+sat")
    assert vault.get_rows("sat") == expected_rows
