"""The link of vans and depots that the tests of driving keys share."""

from functools import partial

from tests.harness.scenarios import scenario
from tests.harness.vault import call_macro

STG, LINK = "ref('stg')", "ref('lnk')"
COLUMNS = "van text, depot text, event_ts timestamp"
KEYS = {"van_hk": "van", "depot_hk": "depot", "l_hk": ["van_hk", "depot_hk"]}
STAGE = {"keys": KEYS, "valid_from": "event_ts"}
LINK_MODEL = call_macro("link", STG, key="l_hk", hubs=["van_hk", "depot_hk"], extra=["van", "depot"])


def get_effectivity_model(driver="van_hk"):
    return call_macro("effectivity_satellite", STG, link=LINK, key="l_hk", driver=driver)


EFFECTIVITY_MODELS = {
    "lnk": LINK_MODEL,
    "eff": get_effectivity_model(),
    "hist": call_macro("history", "ref('eff')", link=LINK),
}
effectivity_scenario = partial(scenario, source_columns=COLUMNS, stage=STAGE, models=EFFECTIVITY_MODELS)


def get_periods(reader, history_name="hist"):
    """Returns (van, depot, valid_from, valid_to) for each row of the view `history_name`."""
    relation = f"{history_name} as periods inner join {reader.qualify_name('lnk')} using (l_hk)"
    return reader.get_rows(relation, "van, depot, periods.dv_valid_from, dv_valid_to")
