"""Point-in-time tables."""

from datetime import datetime

import pytest

from tests.harness.schema_reader import LOW_DATE, ZERO_KEY, get_hash_key
from tests.harness.vault import assert_error, call_macro, day, disable_end_dates
from tests.marts.helpers import assert_model_errors, get_dates_model

pytestmark = pytest.mark.postgres

STG = "ref('stg')"
SATELLITE = call_macro("satellite", STG, key="k_hk", payload=["colour"])
POINTER = "dv_as_of, sat_valid_from, sat_revision"
K1 = get_hash_key("K1")


def get_pit_model(satellites="[ref('sat')]", hub="ref('hub')", dates="ref('dates')"):
    return call_macro("pit", hub, satellites, dates)


@pytest.fixture
def pit_vault(vault):
    """Has the models of a PIT for days 1 to 5 and two source rows. Nothing has run."""
    vault.create_stage(
        "k text, colour text, event_ts date, is_deleted boolean", valid_from="event_ts", deleted="is_deleted"
    )
    vault.write_hub()
    vault.write_models(sat=SATELLITE, dates=get_dates_model(5), pit=get_pit_model())
    vault.insert_rows(("K1", "red", day(2), False), ("K1", "blue", day(4), False))
    return vault


def test_pit_includes_period_starts_and_rebuilds_only_stale_dates(pit_vault):
    assert "hubsat: pit dates kept=0 removed=0 built=4" in pit_vault.run_and_get_logs()
    red, blue = (day(2), 0), (day(4), 0)
    assert pit_vault.get_rows("pit", POINTER) == [(day(2), *red), (day(3), *red), (day(4), *blue), (day(5), *blue)]
    assert "hubsat: pit dates kept=4 removed=0 built=0" in pit_vault.run_and_get_logs()

    pit_vault.replace_source_rows(("K1", "amber", day(3), False), ("K1", None, day(6), True))
    pit_vault.write_models(dates=get_dates_model(6))
    assert "hubsat: pit dates kept=3 removed=1 built=2" in pit_vault.run_and_get_logs()

    pit_vault.replace_source_rows(("K1", "green", day(2), False))
    pit_vault.write_models(dates=get_dates_model(6, keep={"day": 2, "month": "all"}))
    assert "hubsat: pit dates kept=2 removed=3 built=0" in pit_vault.run_and_get_logs()

    pit_vault.write_models(dates=get_dates_model(6))
    pit_vault.run("--select", "dates", "pit")
    assert pit_vault.get_rows("pit", f"{POINTER}, sat_key") == [
        (day(2), day(2), 1, K1),
        (day(3), day(3), 0, K1),
        (day(4), *blue, K1),
        (day(5), *blue, K1),
        (day(6), LOW_DATE, -1, ZERO_KEY),
    ]


def test_pit_is_rebuilt_after_deleted_rows_new_columns_and_a_new_hash_type(pit_vault):
    pit_vault.insert_rows(("K2", "red", day(1), False))
    pit_vault.run()
    original_rows = pit_vault.get_rows("pit")
    for statement in [f"delete from vault.pit where k_hk = '{get_hash_key('K2')}'", "truncate table vault.pit"]:
        pit_vault.execute_sql(statement)
        pit_vault.run("--select", "pit")
        assert pit_vault.get_rows("pit") == original_rows

    # The PIT is stale, but a run on empty or sampled inputs must not change it.
    pit_vault.execute_sql("delete from vault.sat where colour = 'blue'")
    for flags in (["--empty"], ["--sample", "3 days"]):
        pit_vault.run("--select", "pit", *flags)
        assert pit_vault.get_rows("pit") == original_rows
    pit_vault.run("--select", "pit")
    assert pit_vault.get_rows("pit", "sat_valid_from", f"k_hk = '{K1}'") == [(day(2),)] * 4

    satellites = "[{'satellite': ref('sat'), 'name': 'a'}, {'satellite': ref('sat'), 'name': 'b'}]"
    pit_vault.write_models(pit=get_pit_model(satellites))
    pit_vault.run("--select", "pit")
    pointers = [f"{name}_{column}" for name in "ab" for column in ("key", "valid_from", "revision")]
    assert pit_vault.get_column_names("pit") == ["k_hk", "dv_as_of", *pointers, "dv_checksum"]
    assert pit_vault.count_rows("pit") == len(original_rows)

    pit_vault.run("--full-refresh", hubsat_allow_full_refresh=["hub", "sat"], hubsat_hash_type="hex")
    query = "select distinct k_hk from vault.pit where a_valid_from = '2024-01-04 00:00:00'"
    assert pit_vault.execute_sql(query) == [(K1,)]

    # The hash type changes back, and the PIT gets no full refresh.
    pit_vault.run("--full-refresh", "--exclude", "pit", hubsat_allow_full_refresh=["hub", "sat"])
    pit_vault.run("--select", "pit")
    joined_tables = "pit join vault.sat on a_key = sat.k_hk and a_valid_from = dv_valid_from"
    assert pit_vault.count_rows(joined_tables) == len(original_rows)


def test_next_run_recovers_from_a_failure_after_the_delete_of_stale_dates(pit_vault):
    pit_vault.run()
    original_rows = pit_vault.get_rows("pit", POINTER)
    pit_vault.replace_source_rows(("K1", "amber", day(3), False))
    pit_vault.write_models(pit=get_pit_model() + "{{ config(pre_hook='select * from missing_table') }}")
    assert list(pit_vault.run_and_get_errors("--select", "stg", "sat", "pit")) == ["pit"]
    # Only an engine with transactions rolls the delete back.
    expected = [row for row in original_rows if not pit_vault.is_lake_engine or row[0] != day(3)]
    assert pit_vault.get_rows("pit", POINTER) == expected

    pit_vault.write_models(pit=get_pit_model())
    pit_vault.run("--select", "pit")
    assert pit_vault.get_rows("pit", POINTER) == [original_rows[0], (day(3), day(3), 0), *original_rows[2:]]


def test_pit_supports_each_key_type_several_satellite_types_and_a_custom_dates_model(vault):
    key, quoted_key = 'my "Key"', '"my ""Key"""'
    key_sql = f"`{key}`" if vault.engine.name == "spark" else quoted_key
    vault.create_psa(f"{quoted_key} text, n integer, colour text, event_ts date", key=[key, "n"], valid_from="event_ts")
    vault.create_source("dv_as_of text", "calendar")
    vault.write_stage(valid_from="event_ts", columns={"code": f"lower({key_sql})"}, keys={"k_hk": key, "other_hk": key})
    end_dated = call_macro("satellite", STG, key="k_hk", payload="colour", end_dates=True, zero_records=True)
    vault.write_models(
        dates="{{ config(materialized='ephemeral') }} select * from {{ source('src', 'calendar') }}",
        # A composite natural key.
        natural_hub=call_macro("hub", STG, key=[key, "n"]),
        virtual_sat=call_macro("satellite", "ref('psa')", key=[key, "n"], payload="colour", virtual=True),
        lower=call_macro("satellite", STG, key=["code", "n"], payload="colour"),
        natural_pit=get_pit_model(
            "[ref('virtual_sat'), {'satellite': ref('lower'), 'key': ['code', 'n']}]", "ref('natural_hub')"
        ),
        # A hash key.
        hub=call_macro("hub", STG, key="k_hk", business_key=key),
        tracking=call_macro("record_tracking_satellite", STG, key="other_hk"),
        end_dated=end_dated if vault.supports_updates else disable_end_dates(end_dated),
        pit="{{ config(materialized='view') }}"
        + get_pit_model("[{'satellite': ref('tracking'), 'key': 'other_hk'}, ref('end_dated')]"),
        # A sequence key.
        sequence_hub=call_macro("hub", STG, business_key=key, sequence="k_seq"),
        stg_sequence=call_macro("key_lookup", STG, "ref('sequence_hub')"),
        sat=call_macro("satellite", "ref('stg_sequence')", key="k_seq", payload="colour"),
        sequence_pit=get_pit_model(hub="ref('sequence_hub')"),
    )
    vault.insert_rows(
        ("K1", None, "red", day(1)),
        (" k1", None, "red", day(2)),
        ("k1", None, "blue", day(3)),
        (None, None, "nobody's", day(1)),
    )
    vault.insert_rows(("2024-01-02",), ("2024-01-02T01:00:00+01:00",), ("9999-12-31",), ("2023-01-01",), to="calendar")
    vault.run()
    vault.run("--select", "*pit")

    last_date = datetime(9999, 12, 31)
    columns = f"{quoted_key}, lower_code, dv_as_of, virtual_sat_valid_from, lower_valid_from"
    assert vault.get_rows("natural_pit", columns) == [
        ("K1", "k1", day(2), day(1), day(1)),
        ("K1", "k1", last_date, day(3), day(3)),
    ]
    assert vault.get_rows("pit", "dv_as_of, end_dated_valid_from, tracking_valid_from") == [
        (day(2), day(1), day(2)),
        (last_date, day(3), day(3)),
    ]
    assert vault.get_rows("sequence_pit", "k_seq, sat_key, dv_as_of, sat_valid_from") == [
        (1, 1, day(2), day(1)),
        (1, 1, last_date, day(3)),
    ]

    vault.insert_rows((None,), to="calendar")
    assert_error(vault.run_expecting_error("--select", "natural_pit"), "invalid_as_of_date", "NULL")
    assert vault.count_rows("natural_pit") == 2


def test_invalid_pit_raises(pit_vault):
    pit_vault.write_stage(valid_from="event_ts", keys={"k_hk": "k", "c_hk": "colour", "pair_hk": ["k", "colour"]})
    pit_vault.execute_sql("create table vault.existing_table as select 1 as user_column")
    pit_vault.write_models(
        colour_sat=call_macro("satellite", STG, key="c_hk", payload="k"),
        natural_sat=call_macro("satellite", STG, key="k", payload="colour"),
        pair_sat=call_macro("satellite", STG, key="pair_hk", payload="k"),
        # Valid models.
        as_table=f"select k_hk from ({get_pit_model()}) as p {{{{ config(materialized='table') }}}}",
        commented=f"-- with a comment\n{get_pit_model()} /* and another */",
        # Invalid models.
        invalid_parent=get_pit_model(hub="ref('sat')"),
        invalid_satellite=get_pit_model("ref('hub')"),
        other_parent=get_pit_model("ref('colour_sat')"),
        other_key_type=get_pit_model("{'satellite': ref('natural_sat'), 'key': 'k'}"),
        listed_twice=get_pit_model("[ref('sat'), ref('sat')]"),
        other_part_count=get_pit_model("{'satellite': ref('pair_sat'), 'key': 'pair_hk'}"),
        wrapped=f"select * from ({get_pit_model()}) as p",
        invalid_dates=get_pit_model(dates="ref('hub')"),
        merging=get_pit_model() + "{{ config(unique_key='k_hk') }}",
        existing_table=get_pit_model(),
    )
    expected = {
        "invalid_parent": ("wrong_model_type", "hub=sat"),
        "invalid_satellite": ("wrong_model_type", ": hub "),
        "other_parent": ("parent_key_mismatch", "colour_sat", "c_hk", "k_hk"),
        "other_key_type": ("incompatible_keys", " k ", "natural_sat", "k_hk", " hub"),
        "listed_twice": ("duplicate_column", "'sat_key'", " sat "),
        "other_part_count": ("incompatible_keys", "pair_hk", "pair_sat", "k_hk"),
        "wrapped": ("sql_around_macro", "pit()"),
        "invalid_dates": ("unknown_column", "dv_as_of", " hub "),
        "merging": ("invalid_config", "unique_key"),
        "existing_table": ("unmanaged_table", "dv_as_of"),
    }
    assert_model_errors(pit_vault.run_and_get_errors("--exclude", "pit"), expected)
    assert pit_vault.get_rows("existing_table") == [(1,)]
    assert pit_vault.count_rows("as_table") == pit_vault.count_rows("commented") == 4


def test_pit_and_bridge_plans_are_linear_in_versions_and_dates(vault):
    """A range join of 400 versions and 400 dates would have an operator with 80,000 rows."""
    vault.create_stage(
        "k text, colour text, event_ts date",
        keys={"k_hk": "k", "c_hk": "colour", "l_hk": ["k", "colour"]},
        valid_from="event_ts",
    )
    vault.write_hub()
    step = "{'link': ref('lnk'), 'effectivity': ref('eff'), 'to': '%s'}"
    vault.write_models(
        sat=SATELLITE,
        dates=get_dates_model(400),
        pit=get_pit_model(),
        lnk=call_macro("link", STG, key="l_hk", hubs=["k_hk", "c_hk"]),
        eff=call_macro("effectivity_satellite", STG, link="ref('lnk')", key="l_hk", driver="k_hk"),
        bridge=call_macro("bridge", "ref('hub')", f"[{step % 'c_hk'}, {step % 'k_hk'}]", "ref('dates')"),
    )
    vault.load_batch(*[("K1", ["red", "blue"][number % 2], day(number)) for number in range(1, 401)])
    assert vault.get_rows("pit", "dv_as_of, sat_valid_from") == [(day(number),) * 2 for number in range(1, 401)]
    assert vault.count_rows("bridge") == 400
    for node_result in vault.run_command("compile", "--select", "pit", "bridge"):
        assert 400 <= vault.get_max_operator_rows(node_result.node.compiled_code) <= 4000
