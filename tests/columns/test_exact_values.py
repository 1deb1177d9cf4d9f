"""Values that the engine's equality, its cast to text or a cast to microseconds would treat as equal."""

import pytest

from tests.columns.helpers import EPHEMERAL
from tests.harness.scenarios import scenario
from tests.harness.schema_reader import get_hash_key
from tests.harness.vault import assert_error, call_macro, day

pytestmark = pytest.mark.postgres

UNION = "union(n integer, s text)"
# For each column: its type, two different values as SQL, and the first one's text in a hashdiff.
PORTABLE_VALUES = {
    "months": ("interval", "'1 month'", "'30 days'", None),
    "days": ("interval", "'1 day'", "'24 hours'", '"1 day"'),
    "spans": ("interval[]", "array[interval '1 day']", "array[interval '24 hours']", '["1 day"]'),
    "clock": ("timetz", "'10:00:00+01'", "'09:00:00+00'", '"10:00:00+01"'),
}
VALUES = {
    "duckdb": {
        **PORTABLE_VALUES,
        "nested": ("struct(span interval)", "{'span': interval '1 day'}", "{'span': interval '24 hours'}", None),
        "tagged": (UNION, "union_value(n := 1)", "union_value(s := '1')", '"1"'),
        "tags": (f"{UNION}[]", "[union_value(n := 1)]", "[union_value(s := '1')]", '["1"]'),
        "anything": ("variant", "date '2024-01-01'", "'2024-01-01'::text", '"2024-01-01"'),
        "nanos": (
            "timestamp_ns",
            "'2024-01-01 00:00:00.0000001'",
            "'2024-01-01 00:00:00.0000002'",
            "2024-01-01T00:00:00",
        ),
    },
    "postgres": {
        **PORTABLE_VALUES,
        "nested": ("vault.period", "row(interval '1 day')", "row(interval '24 hours')", None),
        "word": ("vault.citext", "'a'", "'A'", '"a"'),
        "words": ("vault.citext[]", "array['a']", "array['A']", '["a"]'),
    },
}


def create_source(vault):
    values = VALUES[vault.engine.name]
    if vault.engine.name == "postgres":
        vault.execute_sql("create type vault.period as (span interval); create extension citext schema vault")
    vault.create_source("k text, event_ts date, " + ", ".join(f"{name} {column[0]}" for name, column in values.items()))
    return values


def insert_values(vault, values, event_day, value_index):
    """Inserts one row for each column, keyed by its name, in which all other columns are NULL."""
    for name, column in values.items():
        value = f"cast({column[value_index]} as {column[0]})"
        vault.execute_sql(
            f"insert into vault.raw (k, event_ts, {name}) select '{name}', date '{day(event_day).date()}', {value}"
        )


@pytest.mark.parametrize("config", ["", EPHEMERAL], ids=["view", "ephemeral"])
def test_changed_value_is_stored_and_keeps_its_hashdiff(vault, config):
    values = create_source(vault)
    vault.write_models(
        stg=config + call_macro("stage", "source('src', 'raw')", keys={"k_hk": "k"}, load_ts="event_ts"),
        sat=call_macro("satellite", "ref('stg')", key="k_hk", payload=list(values), extra="k"),
        multi=call_macro("multi_active_satellite", "ref('stg')", key="k_hk", payload=list(values), extra="k"),
        sat_history=call_macro("history", "ref('sat')"),
        multi_history=call_macro("history", "ref('multi')"),
    )
    insert_values(vault, values, 1, 1)
    insert_values(vault, values, 2, 1)
    vault.run("--select", "stg", "sat", "multi")
    # The batch of day 2 is replaced by one with the same row count, so only its checksum shows the change.
    vault.execute_sql("delete from vault.raw where event_ts = date '2024-01-02'")
    insert_values(vault, values, 2, 2)
    vault.run()

    expected = sorted((name, day(event_day)) for name in values for event_day in (1, 2))
    for model in ("sat", "multi", "sat_history", "multi_history"):
        assert vault.get_rows(model, "k, dv_valid_from") == expected, model
    first_day = "dv_valid_from = '2024-01-01 00:00:00'"
    hashdiffs = dict(vault.get_rows("sat", "k, dv_hashdiff", first_day))
    assert dict(vault.get_rows("multi", "k, dv_hashdiff", first_day)) == hashdiffs
    for name, (*_, text) in values.items():
        if text and not (config and text.startswith("[")):
            assert hashdiffs[name] == get_hash_key(
                ",".join(text if other == name else "" for other in sorted(values))
            ), name


def test_different_values_at_one_timestamp_raise(vault):
    values = create_source(vault)
    vault.write_stage(valid_from="event_ts")
    for name in values:
        sat = call_macro("satellite", "ref('stg')", key="k_hk", payload=name)
        events = call_macro("transactional_link", "ref('stg')", key="k", hubs="k_hk", payload=name)
        vault.write_models(**{f"sat_{name}": sat, f"events_{name}": events})
    insert_values(vault, values, 1, 1)
    insert_values(vault, values, 1, 2)
    errors = vault.run_and_get_errors()
    assert set(errors) == {f"{prefix}_{name}" for prefix in ("sat", "events") for name in values}
    for name in values:
        assert_error(errors[f"sat_{name}"], "conflicting_payloads")
        assert_error(errors[f"events_{name}"], "changed_link_row", f"{name},")


@scenario(
    source_columns="k interval",
    stage={},
    models={"hub": call_macro("hub", "ref('stg')", key="k_hk", business_key="k")},
    batches=[[("1 day",), ("24 hours",)]],
)
def test_intervals_that_compare_equal_have_different_hash_keys(result):
    assert result.get_rows("hub", "k_hk") == sorted([(get_hash_key("1 DAY"),), (get_hash_key("24:00:00"),)])


def test_nanosecond_keys_are_distinct_and_microsecond_keys_keep_their_hash(vault):
    if vault.engine.name != "duckdb":
        pytest.skip("Only DuckDB has timestamp_ns.")
    vault.create_source("k timestamp_ns, colour text")
    vault.write_stage(timezone="Europe/Berlin")
    vault.write_hub()
    vault.write_satellite()
    vault.write_models(
        ephemeral_source=EPHEMERAL + "select * from {{ source('src', 'raw') }}",
        untyped=call_macro("stage", "ref('ephemeral_source')", keys={"k_hk": "k"}, timezone="Europe/Berlin"),
        untyped_hub=call_macro("hub", "ref('untyped')", key="k_hk", business_key="k"),
        natural_hub=call_macro("hub", "ref('stg')", key="k"),
        natural_sat=call_macro("satellite", "ref('stg')", key="k", payload="colour"),
        psa=call_macro("psa", "source('src', 'raw')", key="k", timezone="Europe/Berlin"),
    )
    fractions = ["", ".25", ".000001", ".0000001", ".000000002", ".999999999"]
    vault.load_batch(*[(f"2024-01-01 10:00:00{fraction}", fraction) for fraction in fractions])
    expected = sorted((get_hash_key(f"2024-01-01T09:00:00{fraction}"),) for fraction in fractions)
    for model, key in {"hub": "k_hk", "untyped_hub": "k_hk", "sat": "k_hk", "psa": "dv_key_hash"}.items():
        assert vault.get_rows(model, key) == expected, model
    assert (vault.count_rows("natural_hub"), vault.count_rows("natural_sat")) == (6, 6)
