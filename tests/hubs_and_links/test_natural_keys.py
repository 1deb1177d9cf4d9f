"""Reference hubs and satellites, whose key is the business key itself.

The canonical key is the first loaded one of the values that differ only in case or outer spaces.
"""

import pytest

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import HIGH_DATE
from tests.harness.vault import call_macro, day

pytestmark = pytest.mark.postgres

STG, LINK = "ref('stg')", "ref('lnk')"
COLUMNS = "code text, label text, event_ts date, is_deleted boolean"
STAGE = {"keys": {}, "valid_from": "event_ts"}
HUB = call_macro("hub", STG, key="code")
SATELLITE = {"key": "code", "payload": "label"}


@scenario(
    source_columns=COLUMNS,
    stage=STAGE | {"deleted": "is_deleted"},
    satellite=SATELLITE,
    models={"hub": HUB, "tracking": call_macro("record_tracking_satellite", STG, key="code")},
    batches=[
        [("gold", "Good", day(1), False), ("GOLD ", "Good", day(3), False), (" ", "None", day(1), False)],
        [(" Gold", "Best", day(2), False), ("GOLD", None, day(4), True), (None, "None", day(2), False)],
    ],
)
def test_hub_and_satellites_store_same_canonical_key(result):
    assert result.get_rows("hub", "trim(code)") == [("",), ("gold",)]
    assert result.get_rows("tracking", "code") == [(None,)] * 2 + [("gold",)] * 3
    joined = f"hist as h join {result.qualify_name('hub')} using (code)"
    assert result.get_rows(joined, "h.dv_valid_from, label, dv_valid_to") == [
        (day(1), "Good", day(2)),
        (day(2), "Best", day(3)),
        (day(3), "Good", day(4)),
    ]


@scenario(
    source_columns=COLUMNS,
    stage={"keys": {}, "snapshot": "event_ts"},
    satellite=SATELLITE,
    batches=[[("gold", "Good", day(1), False)], [("GOLD", "Good", day(2), False)]],
)
def test_snapshot_with_key_in_other_case_deletes_nothing(result):
    assert result.get_rows("hist", "code, dv_valid_from, dv_valid_to") == [("gold", day(1), HIGH_DATE)]


@scenario(
    source_columns=COLUMNS,
    stage=STAGE | {"deleted": "is_deleted"},
    satellite=SATELLITE,
    models={"hub": HUB},
    batches=[[("GOLD", None, day(3), True)], [("gold", "Good", day(1), False)]],
)
def test_early_delete_matches_late_record_with_key_in_other_case(result):
    joined = f"hist as h join {result.qualify_name('hub')} using (code)"
    assert result.get_rows(joined, "h.dv_valid_from, dv_valid_to") == [(day(1), day(3))]


CASE_SENSITIVE_KEY = {"columns": "code", "case_sensitive": True}


@scenario(
    source_columns=COLUMNS,
    stage=STAGE,
    satellite=SATELLITE | {"key": CASE_SENSITIVE_KEY},
    models={"hub": call_macro("hub", STG, key=CASE_SENSITIVE_KEY)},
    batches=[[("m", "milli", day(1), False), ("M", "mega", day(1), False)], [("M ", "Mega", day(2), False)]],
)
def test_case_sensitive_key_distinguishes_case(result):
    assert result.get_rows("hub", "code") == [("M",), ("m",)]
    assert result.get_rows("hist", "code, label") == [("M", "Mega"), ("M", "mega"), ("m", "milli")]


@scenario(
    source_columns=COLUMNS,
    stage=STAGE,
    models={"hub": call_macro("hub", f"[{STG}, {{'source': {STG}, 'columns': {{'code': 'label'}}}}]", key="code")},
    batches=[[("gold", "TIN", day(2), False), ("tin", "GOLD", day(1), False)]],
)
def test_hub_selects_one_canonical_key_from_several_sources(result):
    assert result.get_rows("hub", "code") == [("GOLD",), ("tin",)]


@scenario(
    source_columns="van text, depot text, event_ts date",
    stage=STAGE,
    models={
        "lnk": call_macro("link", STG, key=["van", "depot"], hubs=["van", "depot"]),
        "eff": call_macro("effectivity_satellite", STG, link=LINK, key=["van", "depot"], driver="van"),
        "hist": call_macro("history", "ref('eff')", link=LINK),
    },
    batches=[[("v1", "d1", day(1))], [("V1", "D1", day(2)), ("V1 ", "D2", day(3))]],
)
def test_effectivity_satellite_uses_canonical_key_of_its_link(result):
    assert result.get_rows("hist", "depot, dv_valid_from, dv_valid_to") == [
        ("D2", day(3), HIGH_DATE),
        ("d1", day(1), day(3)),
    ]


KEY_VARIANTS = {"Müller": " MÜLLER", "ısık": "ISIK ", "SS": "ſs", "Жук": "жУК", "straße": "STRAßE", "a\t": "A\t"}


@scenario(
    source_columns="code text, label text, event_ts date",
    stage=STAGE,
    models={
        "hub": call_macro("hub", STG, business_key="code", sequence="seq"),
        "sat": call_macro("satellite", STG, **SATELLITE),
        "numbered": call_macro("key_lookup", STG, "[ref('hub')]"),
    },
    batches=[
        [(code, "old", day(1)) for code in [*KEY_VARIANTS, *(f"C{index}" for index in range(3000))]],
        [(code, "new", day(2)) for code in [*KEY_VARIANTS.values(), "Mäller"]],
    ],
)
def test_small_batch_matches_canonical_keys_in_large_table(result):
    """A batch this small is looked up in the index, if the engine has one."""
    assert result.count_rows("hub") == 3000 + len(KEY_VARIANTS) + 1
    assert result.get_rows("sat", "code", "label = 'new'") == sorted((code,) for code in [*KEY_VARIANTS, "Mäller"])
    actual = result.get_rows(f"numbered as n join {result.qualify_name('hub')} as h using (seq)", "h.code, n.code")
    assert dict(actual) == {**KEY_VARIANTS, "Mäller": "Mäller"}
