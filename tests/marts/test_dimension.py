"""Dimensions. tests/properties/test_marts.py covers random timelines."""

import pytest

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import HIGH_DATE, LOW_DATE, ZERO_KEY, get_hash_key
from tests.harness.vault import call_macro, day
from tests.marts.helpers import assert_model_errors

pytestmark = pytest.mark.postgres

STG = "ref('stg')"
PERIOD = "dv_valid_from, dv_valid_to"
COLUMNS = "k text, origin text, name text, city text, note text, event_ts date, is_deleted boolean"
STAGE = {"valid_from": "event_ts", "deleted": "is_deleted"}
HUB = call_macro("hub", STG, key="k_hk", business_key="k")
SHOP = call_macro("satellite", STG, key="k_hk", payload=["name", "city"], extra="note", where="origin = 'shop'")
CRM = call_macro("satellite", STG, key="k_hk", payload="name", where="origin = 'crm'")
RENAMED_CRM = "{'satellite': ref('crm'), 'rename': {'crm_name': 'name'}}"
ROWS = [
    ("K1", "shop", "Ana", "Oslo", "first", day(1), False),
    ("K1", "crm", "A. Berg", None, None, day(2), False),
    ("K1", "shop", "Anna", "Oslo", "second", day(3), False),
    ("K1", "shop", "Anna", "Rome", "third", day(4), False),
    ("K1", "shop", None, None, None, day(5), True),
    ("K2", "web", None, None, None, day(2), False),
    (None, "shop", "Nobody", None, None, day(1), False),
]


def get_dimension_model(*satellites, hub="hub", **arguments):
    return call_macro("dimension", f"ref('{hub}')", f"[{', '.join(satellites)}]", **arguments)


@pytest.mark.lakes
@scenario(
    source_columns=COLUMNS,
    stage=STAGE,
    models={
        "hub": HUB,
        "shop": SHOP,
        "crm": CRM,
        "status": call_macro("status_satellite", STG, key="k_hk", payload="name", where="origin = 'shop'"),
        "dim": get_dimension_model("ref('shop')", RENAMED_CRM),
        "backdated": get_dimension_model("ref('shop')", RENAMED_CRM, "ref('status')", scd1="name", backdate=True),
        "cities": get_dimension_model(
            "{'satellite': ref('shop'), 'columns': 'city'}",
            "{'satellite': ref('crm'), 'rename': {'crm_name': 'name'}, 'backdate': true}",
        ),
    },
    batches=[ROWS],
)
def test_timelines_are_merged_renamed_overwritten_and_backdated(result):
    expected_columns = f"dv_version_key, k_hk, k, name, city, note, crm_name, {PERIOD}, dv_is_current"
    assert ", ".join(result.get_column_names("dim")) == expected_columns
    # Each view is queried once, because Spark and Trino plan and execute all of it for every query.
    k1_hk, k2_hk = get_hash_key("K1"), get_hash_key("K2")
    assert result.get_rows("dim", f"k, k_hk, {PERIOD}, name, city, crm_name, dv_is_current") == [
        (None, ZERO_KEY, LOW_DATE, HIGH_DATE, None, None, None, True),
        ("K1", k1_hk, day(1), day(2), "Ana", "Oslo", None, False),
        ("K1", k1_hk, day(2), day(3), "Ana", "Oslo", "A. Berg", False),
        ("K1", k1_hk, day(3), day(4), "Anna", "Oslo", "A. Berg", False),
        ("K1", k1_hk, day(4), day(5), "Anna", "Rome", "A. Berg", False),
        ("K1", k1_hk, day(5), HIGH_DATE, None, None, "A. Berg", True),
        ("K2", k2_hk, day(2), HIGH_DATE, None, None, None, True),
    ]
    assert result.get_rows("backdated", f"{PERIOD}, name, city, note, crm_name", "k = 'K1'") == [
        (LOW_DATE, day(4), "Anna", "Oslo", "first", "A. Berg"),
        (day(4), day(5), "Anna", "Rome", "third", "A. Berg"),
    ]
    assert result.get_rows("cities", "dv_valid_from, city", "k = 'K1'") == [
        (LOW_DATE, None), (day(1), "Oslo"), (day(4), "Rome"), (day(5), None),
    ]  # fmt: skip


def test_version_key_is_stable_across_late_records_and_hash_types(vault):
    vault.create_stage(COLUMNS, **STAGE)
    vault.write_models(hub=HUB, shop=SHOP, dim=get_dimension_model("ref('shop')", scd1="name"))
    vault.load_batch(*ROWS)
    version_keys = vault.get_rows("dim", "dv_version_key, dv_valid_from")
    assert (ZERO_KEY, LOW_DATE) in version_keys
    assert (get_hash_key(f"{get_hash_key('K1').upper()}||2024-01-04T00:00:00"), day(4)) in version_keys

    vault.insert_rows(
        ("K1", "shop", "Ann", "Bern", None, day(0), False), ("K2", "shop", "Bo", "Bern", None, day(5), False)
    )
    for hash_type in ("hex", "binary"):
        vault.run("--full-refresh", hubsat_hash_type=hash_type, hubsat_allow_full_refresh=["hub", "shop"])
        assert vault.get_rows("dim", "dv_version_key, dv_valid_from", "city is distinct from 'Bern'") == version_keys


def test_dimension_supports_natural_keys_links_and_columns_named_like_keywords_or_internal_aliases(vault):
    vault.create_stage(
        'k text, p text, "select" text, dv_join text, dv_min_ts_1 text, event_ts date',
        keys={"k_hk": "k", "p_hk": "p", "kp_hk": ["k", "p"]},
        valid_from="event_ts",
    )
    payload = ["select", "dv_join", "dv_min_ts_1"]
    vault.write_models(
        hub=HUB,
        natural_hub=call_macro("hub", STG, key="k"),
        sat=call_macro("satellite", STG, key="k", payload=payload),
        lnk=call_macro("link", STG, key="kp_hk", hubs=["k_hk", "p_hk"]),
        driven=call_macro("satellite", STG, link="ref('lnk')", key="kp_hk", driver="k_hk", payload=payload),
        of_natural_key=get_dimension_model("ref('sat')", hub="natural_hub"),
        of_link=get_dimension_model("ref('driven')", hub="lnk"),
        of_driving_key=get_dimension_model("ref('driven')"),
    )
    vault.run_command("compile")  # No table exists yet.
    vault.load_batch(("K1", "P1", "a", "b", "c", day(1)), (" k1", "P2", "a", "b", "d", day(2)))

    columns = f'{PERIOD}, "select", dv_join, dv_min_ts_1'
    ghost = (LOW_DATE, HIGH_DATE, None, None, None)
    first, second = (day(1), day(2), "a", "b", "c"), (day(2), HIGH_DATE, "a", "b", "d")
    assert vault.get_rows("of_natural_key", f"{columns}, k") == [(*ghost, None), (*first, "K1"), (*second, "K1")]
    assert vault.get_rows("of_driving_key", columns) == [ghost, first, second]
    assert vault.get_rows("of_link", f"{columns}, p_hk") == [
        (*ghost, ZERO_KEY),
        (*first, get_hash_key("P1")),
        (*second, get_hash_key("P2")),
    ]


@scenario(
    source_columns=COLUMNS,
    stage=STAGE,
    models={
        "hub": HUB,
        "shop": SHOP,
        "crm": CRM,
        "addresses": call_macro("multi_active_satellite", STG, key="k_hk", payload="city", where="not is_deleted"),
        "name_conflict": get_dimension_model("ref('shop')", "ref('crm')"),
        "multi_active": get_dimension_model("ref('addresses')"),
        "misspelt": get_dimension_model("{'satellite': ref('shop'), 'rename': {'town': 'cty'}}"),
    },
    batches=[ROWS],
    failing_batches=[0],
)
def test_duplicate_column_multi_active_satellite_and_unknown_column_raise(result):
    expected = {
        "name_conflict": ("duplicate_column", "'name'", "crm", "'rename'"),
        "multi_active": ("wrong_model_type", "addresses", "pit()"),
        "misspelt": ("unknown_column", "'cty'", "'city'"),
    }
    assert_model_errors(result.errors[0], expected)
