"""A key part changes its type under loaded tables. Each case has its own models, and all share each dbt run."""

import json
import re
from typing import NamedTuple

import pytest

from tests.harness.schema_reader import get_hash_key
from tests.harness.vault import assert_error, call_macro
from tests.staging.helpers import EPHEMERAL

pytestmark = pytest.mark.postgres


class Case(NamedTuple):
    old_type: str
    new_type: str
    old_values: list[str]
    new_values: list[str]
    key_texts: list[str]
    timezone: str = "UTC"


UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
TIME, ISO_TIME = "2024-01-01 10:00:00", "2024-01-01T10:00:00"
UNCHANGED = {
    "bigint": Case("integer", "bigint", ["7"], ["7"], ["7"]),
    "digits": Case("integer", "text", ["7"], ["7"], ["7"]),
    "number": Case("text", "integer", ["7", "A"], ["7"], ["7", "A"]),
    "longer": Case("varchar(3)", "varchar(9)", ["a"], ["a"], ["A"]),
    "floating": Case("integer", "double precision", ["7"], ["7"], ["7"]),
    "reparsed": Case("real", "double precision", ["0.1"], ["0.1"], ["0.1"]),
    "uuid": Case("uuid", "text", [UUID], [UUID], [UUID.upper()]),
    "iso": Case("timestamp", "text", [TIME], [ISO_TIME], [ISO_TIME]),
}
# The last old value of a case with two is no longer staged, so rehash must compute it from the stored business key.
CHANGED = {
    "midnight": Case(
        "date",
        "timestamp",
        ["2024-01-01", "2024-01-02"],
        ["2024-01-01"],
        ["2024-01-01T00:00:00", "2024-01-02T00:00:00"],
    ),
    "parsed": Case("text", "timestamp", [TIME], [TIME], [ISO_TIME]),
    "printed": Case("timestamp", "text", [TIME, "2024-01-02"], [TIME], [TIME, "2024-01-02 00:00:00"]),
    "padded": Case("text", "integer", ["007", "A"], ["7"], ["7", "A"]),
    "exponent": Case("decimal(9, 6)", "double precision", ["0.00001"], ["0.00001"], ["1E-05"]),
    "widened": Case("real", "double precision", ["0.1"], ["0.10000000149011612"], ["0.10000000149011612"]),
    "decoded": Case("bytea", "text", ["12"], ["12"], ["12"]),
    "encoded": Case("text", "bytea", ["ab"], ["ab"], ["6162"]),
    "undashed": Case("text", "uuid", [UUID.replace("-", "")], [UUID], [UUID.upper()]),
    "flag": Case("boolean", "integer", ["true", "false"], ["1"], ["1", "0"]),
    "zoned": Case("timestamp", "timestamptz", [TIME], [f"{TIME}+00"], [ISO_TIME], "Europe/Berlin"),
}
EXHAUSTIVE_CASES = {"longer", "floating", "parsed"}


def replace_source(vault, name, type_name, values):
    vault.execute_sql(f"drop table if exists vault.raw_{name} cascade")
    vault.execute_sql(f"create table vault.raw_{name} (k {type_name}, p text, colour text)")
    for value in values:
        vault.execute_sql(f"insert into vault.raw_{name} values (cast('{value}' as {type_name}), 'P', 'red')")


def create_case(vault, name, case, config="", kinds=("hub", "sat")):
    """Returns the names of the case's loaders, each with its hash key."""
    vault.create_source("k text", f"raw_{name}")
    replace_source(vault, name, case.old_type, case.old_values)
    raw, stg, key = f"source('src', 'raw_{name}')", f"ref('stg_{name}')", f"{name}_hk"
    keys = {key: "k", f"{name}_link_hk": [key, "p"]}
    models = {
        "hub": (call_macro("hub", stg, key=key, business_key="k"), key),
        "sat": (call_macro("satellite", stg, key=key, payload="colour"), key),
        "psa": (call_macro("psa", raw, key="k", timezone=case.timezone), "dv_key_hash"),
        "link": (call_macro("link", stg, key=f"{name}_link_hk", hubs=key, child_key="p"), key),
        "link_sat": (call_macro("satellite", stg, key=f"{name}_link_hk", payload=[key]), key),
    }
    vault.write_models(**{f"stg_{name}": config + call_macro("stage", raw, keys=keys, timezone=case.timezone)})
    vault.write_models(**{f"{kind}_{name}": models[kind][0] for kind in kinds})
    return {f"{kind}_{name}": models[kind][1] for kind in kinds}


def remove_stored_key_types(vault, models):
    """Rewrites the declarations as release 0.1.0 wrote them."""
    for model in models:
        ((json_text,),) = vault.execute_sql(f"select declaration from vault.{model}__loads")
        declaration = json.loads(json_text)
        del declaration["key types"]
        vault.execute_sql(f"update vault.{model}__loads set declaration = '{json.dumps(declaration)}'")


def change_types(vault, cases):
    for name, case in cases.items():
        replace_source(vault, name, case.new_type, case.new_values)


def assert_keys(vault, cases, models):
    for name, case in cases.items():
        for model, key in models[name].items():
            assert vault.get_rows(model, key) == sorted((get_hash_key(text),) for text in case.key_texts), model


def run_expecting_key_type_errors(vault, models):
    """Asserts that exactly `models` fail, and returns their messages."""
    errors = vault.run_and_get_errors()
    assert set(errors) == set(models)
    for message in errors.values():
        assert_error(message, "key_type_changed", "hubsat.rehash")
    return errors


def test_changed_keys_raise_until_rehashed_and_unchanged_keys_load(vault, is_exhaustive):
    cases = {
        name: case for name, case in (UNCHANGED | CHANGED).items() if is_exhaustive or name not in EXHAUSTIVE_CASES
    }
    kinds = dict.fromkeys(cases, ("hub", "sat") if is_exhaustive else ("hub",))
    kinds["digits"] = ("hub", "sat")
    kinds["printed"] = ("hub", "sat", "psa")
    kinds["midnight"] = ("hub", "sat", "psa", "link", "link_sat")
    models = {name: create_case(vault, name, case, kinds=kinds[name]) for name, case in cases.items()}
    vault.run()
    remove_stored_key_types(vault, [*models["digits"], *models["number"], *models["exponent"], *models["midnight"]])
    change_types(vault, cases)
    errors = run_expecting_key_type_errors(
        vault, [model for name in cases if name in CHANGED for model in models[name]]
    )
    assert_error(errors["sat_midnight"], "key_type_changed", "'k' as date")
    assert_keys(vault, {name: case for name, case in cases.items() if name in UNCHANGED}, models)

    vault.run_operation("rehash", apply=True)
    vault.run()
    assert_keys(vault, cases, models)
    assert vault.get_rows("link_sat_midnight", "midnight_link_hk") == sorted(
        (get_hash_key(f"{text}||P"),) for text in CHANGED["midnight"].key_texts
    )
    assert vault.get_column_types("hub_midnight")["k"].lower().startswith("timestamp")


def test_type_change_of_untyped_or_unstored_key_part_raises(vault):
    case = CHANGED["midnight"]
    names = ("ephemeral", "nested", "excluded")
    models = {name: create_case(vault, name, case, EPHEMERAL * (name != "excluded"), ["sat"]) for name in names}
    vault.write_models(
        untyped=EPHEMERAL + "select * from {{ source('src', 'raw_nested') }}",
        stg_nested=EPHEMERAL + call_macro("stage", "ref('untyped')", keys={"nested_hk": "k"}),
        stg_excluded=call_macro(
            "stage", "source('src', 'raw_excluded')", keys={"excluded_hk": "d"}, columns={"d": "(k)"}, exclude="d"
        ),
    )
    vault.run()
    change_types(vault, dict.fromkeys(names, case))
    run_expecting_key_type_errors(vault, [model for name in names for model in models[name]])
    assert_error(vault.run_operation_expecting_error("rehash", apply=True), "key_conversion_failed")


def test_text_key_is_validated_in_every_batch_until_type_change_is_allowed(vault):
    models = create_case(vault, "code", UNCHANGED["digits"], kinds=["sat"])
    vault.run()
    replace_source(vault, "code", "text", ["7", "A"])
    vault.run()
    replace_source(vault, "code", "text", ["007"])
    run_expecting_key_type_errors(vault, models)
    vault.run(hubsat_allow_type_change=["sat_code"])
    vault.run()
    assert vault.get_rows("sat_code", "code_hk") == sorted((get_hash_key(text),) for text in ("7", "A", "007"))


def test_rehash_migrates_tables_over_psa_and_preserves_erasure(vault):
    case = CHANGED["midnight"]
    models = create_case(vault, "day", case, kinds=["psa", "hub", "sat"])
    vault.write_models(stg_day=call_macro("stage", "ref('psa_day')", keys={"day_hk": "k"}))
    vault.variables = {"hubsat_ghost_records": True}
    vault.run()
    vault.run_operation("erase", hub="hub_day", key="2024-01-02", apply=True)
    replace_source(vault, "day", "timestamp", case.old_values)
    run_expecting_key_type_errors(vault, ["psa_day"])
    vault.run_operation("rehash", apply=True)
    vault.run()
    for model, key in models.items():
        expected = sorted((get_hash_key(text),) for text in case.key_texts[: 2 if model == "hub_day" else 1])
        assert vault.get_rows(model, key, "dv_record_source <> 'hubsat'") == expected, model


def test_rehash_raises_for_stored_key_that_does_not_convert(vault):
    create_case(vault, "one", Case("text", "date", ["01/02/2024"], [], []))
    vault.run()
    replace_source(vault, "one", "date", ["2024-02-01"])
    run_expecting_key_type_errors(vault, ["hub_one", "sat_one"])
    tables_before = vault.dump_tables()
    message = vault.run_operation_expecting_error("rehash", apply=True)
    assert_error(message, "key_conversion_failed", "'01/02/2024'")
    assert vault.dump_tables() == tables_before


def test_rehash_raises_if_sources_have_different_key_types(vault):
    for name in ("one", "two"):
        create_case(vault, name, CHANGED["midnight"], kinds=[])
    sources = "[ref('stg_one'), {'source': ref('stg_two'), 'columns': {'one_hk': 'two_hk'}}]"
    vault.write_models(hub=call_macro("hub", sources, key="one_hk", business_key="k"))
    vault.run()
    change_types(vault, {"one": CHANGED["midnight"]})
    run_expecting_key_type_errors(vault, ["hub"])
    message = vault.run_operation_expecting_error("rehash", apply=True)
    assert_error(message, "key_conversion_failed")
    assert re.search(r"stg_two\b[^.]*\bdate\b", message)


def test_keys_that_release_0_1_rounded_to_microseconds_require_rehash(vault, is_exhaustive):
    if vault.engine.name != "duckdb":
        pytest.skip("Only DuckDB has timestamp_ns.")
    cases = {
        name: Case("timestamp_ns", "timestamp_ns", [TIME + digits], [TIME + digits], [ISO_TIME + digits])
        for name, digits in {"micro": ".000001", "nano": ".0000011"}.items()
    }
    kinds = {"micro": ["hub", "sat", "psa"] if is_exhaustive else ["hub"], "nano": ["hub", "sat", "psa"]}
    models = {name: create_case(vault, name, case, kinds=kinds[name]) for name, case in cases.items()}
    vault.run()
    remove_stored_key_types(vault, [*models["micro"], *models["nano"]])
    for model, key in models["nano"].items():
        vault.execute_sql(f"update vault.{model} set {key} = '{get_hash_key(ISO_TIME + '.000001')}'")
    run_expecting_key_type_errors(vault, models["nano"])
    vault.run_operation("rehash", apply=True)
    vault.run()
    assert_keys(vault, cases, models)
