"""Every type as payload, key and time. The digests are written here, so both engines must compute the same."""

import pytest

from tests.columns.helpers import EPHEMERAL
from tests.harness.every_loader import RAW, STG
from tests.harness.scenarios import scenario
from tests.harness.schema_reader import get_hash_key
from tests.harness.vault import assert_error, call_macro, day

pytestmark = pytest.mark.postgres

# The type, one value in two forms, another value, and the first one's text in a hashdiff and in a key.
TYPES = {
    "amount": ("decimal(12, 4)", "1.5", "1.500", "-1.5", "1.5", "1.5"),
    "zero": ("double precision", "0", "-0.0", "1e-300", "0", "0"),
    "nan": ("double precision", "NaN", "nan", "Infinity", "NAN", "NAN"),
    "third": (
        "double precision",
        "0.30000000000000004",
        "3.0000000000000004e-1",
        "0.3",
        "0.30000000000000004",
        "0.30000000000000004",
    ),
    "flag": ("boolean", "true", "t", "false", '"true"', "TRUE"),
    "born": ("date", "2024-03-04", "2024-3-4", "2024-04-03", "2024-03-04", "2024-03-04"),
    "plain": (
        "timestamp",
        "2024-03-04 09:00:00.25",
        "2024-03-04T09:00:00.250",
        "2024-03-04 09:00:00.250001",
        "2024-03-04T09:00:00.25",
        "2024-03-04T09:00:00.25",
    ),
    "zoned": (
        "timestamptz",
        "2024-03-04 09:00:00+00",
        "2024-03-04 10:00:00+01",
        "2024-03-04 09:00:00+01",
        "2024-03-04T09:00:00",
        "2024-03-04T09:00:00",
    ),
    "document": ("json", '{"a": 1}', '{"a": 1}', '{"a": 2}', '"{""a"": 1}"', '{"A": 1}'),
    "bytes": ("bytea", "\\x41", "A", "B", "41", "41"),
    "id": (
        "uuid",
        "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
        "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11",
        "b0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
        '"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"',
        "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11",
    ),
    "word": ("text", "Straße", "Straße", "straße", '"Straße"', "STRAßE"),
    "numbers": ("decimal(6, 2)[]", "array[1.5, null]", "array[1.50, null]", "array[1.5]", "[1.5,NULL]", None),
    "words": (
        "text[]",
        "array['a,b', 'NULL']",
        "array['a,b', 'NULL']",
        "array['a', 'b', null]",
        '["a,b","NULL"]',
        None,
    ),
    "times": (
        "timestamptz[]",
        "array['2024-03-04 09:00:00+00']",
        "array['2024-03-04 10:00:00+01']",
        "array[]",
        "[2024-03-04T09:00:00]",
        None,
    ),
}
KEY_COLUMNS = [name for name, values in TYPES.items() if values[5]]
# Session settings that change how the engine formats or compares values.
SESSION_SETTINGS = {
    "duckdb": ["set session TimeZone = 'Asia/Kolkata'", "set session default_collation = 'nocase.noaccent'"],
    "postgres": [
        "set local timezone = 'Asia/Kolkata'",
        "set local datestyle = 'German, DMY'",
        "set local extra_float_digits = 0",
        "set local bytea_output = 'escape'",
    ],
}
SOURCE_COLUMNS = "k text, event_ts timestamptz, " + ", ".join(f"{name} {case[0]}" for name, case in TYPES.items())
KEYS = {"k_hk": "k", **{f"{name}_hk": name for name in KEY_COLUMNS}}
# The runs that have SESSION_SETTINGS.
CUSTOM_RUNS = {"default_settings": (), "custom_first_and_third_run": (1, 3), "custom_second_run": (2,)}


def get_settings_config(vault):
    return f"{{{{ config(pre_hook={SESSION_SETTINGS[vault.engine.name]!r}) }}}}"


def get_value_sql(name, run_number):
    column_type, value = TYPES[name][0], TYPES[name][run_number]
    return f"cast({value} as {column_type})" if column_type.endswith("[]") else f"cast('{value}' as {column_type})"


def load_three_runs(vault, models, columns_by_key, custom_runs):
    """Run n loads value n of each type, on day n. The row of each key has NULL outside of its columns."""
    for run_number in (1, 2, 3):
        config = get_settings_config(vault) if run_number in custom_runs else ""
        vault.write_models(**{name: config + sql for name, sql in models.items()})
        vault.execute_sql("delete from vault.raw")
        for key, columns in columns_by_key.items():
            values = ", ".join(get_value_sql(name, run_number) for name in columns)
            vault.execute_sql(
                f"insert into vault.raw (k, event_ts, {', '.join(columns)})"
                f" values ('{key}', '{day(run_number)}+00', {values})"
            )
        vault.run()


@pytest.mark.exhaustive(only=["default_settings"])
@pytest.mark.parametrize("custom_runs", CUSTOM_RUNS.values(), ids=list(CUSTOM_RUNS))
def test_each_type_has_one_digest_and_changes_only_with_its_value(vault, custom_runs):
    vault.create_stage(SOURCE_COLUMNS, valid_from="event_ts", keys=KEYS)
    satellite = call_macro("satellite", STG, key="k_hk", payload=list(TYPES), extra=["k", *list(KEYS)[1:]])
    load_three_runs(vault, {"sat": satellite}, {name: [name] for name in TYPES}, custom_runs)

    for name, (*_, payload_text, key_text) in TYPES.items():
        versions = vault.get_rows("sat", "dv_valid_from, dv_hashdiff", f"k = '{name}'")
        assert [valid_from for valid_from, _ in versions] == [day(1), day(3)], name
        csv_line = ",".join(payload_text if column == name else "" for column in sorted(TYPES))
        assert versions[0][1] == get_hash_key(csv_line) != versions[1][1], name
        if key_text:
            (_, first_key), (_, last_key) = vault.get_rows("sat", f"dv_valid_from, {name}_hk", f"k = '{name}'")
            assert first_key == get_hash_key(key_text), name
            assert (last_key == first_key) == (name == "word"), name


@pytest.mark.exhaustive(only=["default_settings", "custom_first_and_third_run"])
@pytest.mark.parametrize("custom_runs", CUSTOM_RUNS.values(), ids=list(CUSTOM_RUNS))
def test_each_loader_inserts_a_row_only_when_a_typed_value_changes(vault, is_exhaustive, custom_runs):
    satellite_columns = list(TYPES) if is_exhaustive else []
    hub_columns = KEY_COLUMNS if is_exhaustive else ["document", "word"]
    vault.create_stage(SOURCE_COLUMNS, valid_from="event_ts", keys=KEYS)
    models = {
        "psa": call_macro("psa", RAW, key=KEY_COLUMNS, valid_from="event_ts"),
        "multi": call_macro("multi_active_satellite", STG, key="k_hk", payload=list(TYPES)),
        "natural_sat": call_macro("satellite", STG, key=KEY_COLUMNS, payload="k"),
        **{f"sat_{name}": call_macro("satellite", STG, key="k_hk", payload=name) for name in satellite_columns},
        **{f"hub_{name}": call_macro("hub", STG, key=f"{name}_hk", business_key=name) for name in hub_columns},
    }
    load_three_runs(vault, models, {"K1": list(TYPES)}, custom_runs)

    for name in satellite_columns:
        *_, payload_text, _ = TYPES[name]
        versions = vault.get_rows(f"sat_{name}", "dv_valid_from, dv_hashdiff")
        assert [valid_from for valid_from, _ in versions] == [day(1), day(3)], name
        assert versions[0][1] == get_hash_key(payload_text) != versions[1][1], name
    for name in hub_columns:
        *_, key_text = TYPES[name]
        keys = vault.get_rows(f"hub_{name}", f"dv_valid_from, {name}_hk")
        assert keys[0] == (day(1), get_hash_key(key_text)), name
        assert len(keys) == (1 if name == "word" else 2), name
    for name in ("psa", "multi", "natural_sat"):
        assert vault.get_rows(name, "dv_valid_from") == [(day(1),), (day(3),)], name


@scenario(source_columns="k integer[]", stage={}, batches=[[]], failing_batches=[0])
def test_array_in_key_raises(result):
    assert_error(result.errors[0]["stg"], "array_in_key", "'k'")


def test_each_time_type_gives_same_effective_timestamp_under_custom_session_settings(vault):
    column_types = {"a_date": "date", "naive": "timestamp", "zoned": "timestamptz", "iso_text": "text"}
    vault.create_source("k text, " + ", ".join(f"{name} {column_type}" for name, column_type in column_types.items()))
    vault.execute_sql(
        "insert into vault.raw values"
        " ('K1', '2024-01-02', '2024-01-02', '2024-01-02 01:00:00+01', '2024-01-02T00:00:00Z')"
    )
    vault.write_models(untyped=EPHEMERAL + "select * from {{ source('src', 'raw') }}")
    cases = {
        f"{column}_{source_name}": call_macro("stage", source, valid_from=column, keys={"k_hk": "zoned"})
        for column in column_types
        for source_name, source in {"typed": RAW, "untyped": "ref('untyped')"}.items()
    }
    for case, stage in cases.items():
        hub = call_macro("hub", f"ref('stg_{case}')", key="k_hk", business_key="k")
        vault.write_models(**{f"stg_{case}": stage, f"hub_{case}": get_settings_config(vault) + hub})
    vault.run()
    expected = [(day(2), get_hash_key("2024-01-02T00:00:00"))]
    for case in cases:
        assert vault.get_rows(f"hub_{case}", "dv_valid_from, k_hk") == expected, case
