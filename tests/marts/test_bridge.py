"""Bridges. tests/properties/test_marts.py covers late-arriving records."""

import pytest

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import ZERO_KEY, get_hash_key
from tests.harness.vault import call_macro, day
from tests.marts.helpers import assert_model_errors

pytestmark = pytest.mark.postgres

STG = "ref('stg')"
COLUMNS = "k text, master text, p text, colour text, event_ts date"
STAGE = {
    "keys": {"k_hk": "k", "master_hk": "master", "p_hk": "p", "same_hk": ["k", "master"], "kp_hk": ["k", "p"]},
    "valid_from": "event_ts",
}
DATES = call_macro("as_of_dates", start="2024-01-01", end="2024-01-03")
HUB = call_macro("hub", STG, key="k_hk", business_key="k")
MODELS = {
    "hub": HUB,
    "same_as": call_macro(
        "link", STG, "hubs={'k_hk': ref('hub'), 'master_hk': ref('hub')}", key="same_hk", where="master is not null"
    ),
    "lnk": call_macro("link", STG, key="kp_hk", hubs=["k_hk", "p_hk"]),
    "eff": call_macro("effectivity_satellite", STG, link="ref('lnk')", key="kp_hk", driver="k_hk"),
    "dates": DATES,
}
ROWS = [
    ("K1", None, "P1", "red", day(1)),
    ("K1", None, "P2", "red", day(3)),
    ("K2", "K1", None, "red", day(2)),
    (None, None, "P9", "red", day(1)),
]


def get_step(link, to, effectivity=None, **options):
    """Returns an item of the argument `path`, as Jinja."""
    items = {"link": f"ref('{link}')", "to": repr(to)} | {name: repr(value) for name, value in options.items()}
    if effectivity:
        items["effectivity"] = f"ref('{effectivity}')"
    return "{" + ", ".join(f"'{name}': {value}" for name, value in items.items()) + "}"


def get_bridge_model(*steps, hub="hub"):
    return call_macro("bridge", f"ref('{hub}')", f"[{', '.join(steps)}]", "ref('dates')")


def fetch_paths(vault, bridge, columns):
    """Returns each row as its day and the business keys of `columns`, sorted. The zero key is "-"."""
    business_keys = {get_hash_key(key): key for key in ("K1", "K2", "P1", "P2")} | {ZERO_KEY: "-"}
    return sorted(
        " ".join([str(as_of.day), *(business_keys[hash_key] for hash_key in hash_keys)])
        for as_of, *hash_keys in vault.get_rows(bridge, f"dv_as_of, {columns}")
    )


OWNERSHIP_STEP = get_step("lnk", "p_hk", effectivity="eff")
SAME_AS_STEP = get_step("same_as", "master_hk")


def test_paths_with_and_without_effectivity_and_through_a_same_as_link(vault):
    vault.create_stage(COLUMNS, **STAGE)
    vault.insert_rows(*ROWS)
    vault.write_models(
        **MODELS,
        owned=get_bridge_model(OWNERSHIP_STEP),
        ever_owned=get_bridge_model(get_step("lnk", "p_hk")),
        of_master=get_bridge_model(SAME_AS_STEP, OWNERSHIP_STEP),
        of_master_or_self=get_bridge_model(get_step("same_as", "master_hk", unmatched="stay"), OWNERSHIP_STEP),
        with_duplicates=get_bridge_model(get_step("same_as", "k_hk", name="duplicate_hk", unmatched="keep")),
        of_link=get_bridge_model(OWNERSHIP_STEP, hub="lnk"),
        round_trip=get_bridge_model(OWNERSHIP_STEP, get_step("lnk", "k_hk", effectivity="eff")),
    )
    owned_paths = ["1 K1 P1", "2 K1 P1", "2 K2 -", "3 K1 P2", "3 K2 -"]
    master_paths = ["2 K2 K1 P1", "3 K2 K1 P2"]
    for _ in range(2):
        vault.run()
        assert fetch_paths(vault, "owned", "k_hk, p_hk") == owned_paths
        assert fetch_paths(vault, "ever_owned", "k_hk, p_hk") == sorted([*owned_paths, "3 K1 P1"])
        assert fetch_paths(vault, "of_master", "k_hk, master_hk, p_hk") == master_paths
        assert fetch_paths(vault, "of_master_or_self", "k_hk, master_hk, p_hk") == [
            "1 K1 K1 P1", "2 K1 K1 P1", "2 K2 K1 P1", "3 K1 K1 P2", "3 K2 K1 P2",
        ]  # fmt: skip
        assert fetch_paths(vault, "of_link", "p_hk") == ["1 P1", "2 -", "2 P1", "3 -", "3 P2"]
        assert fetch_paths(vault, "with_duplicates", "k_hk, duplicate_hk") == [
            "1 K1 -", "2 K1 K2", "2 K2 -", "3 K1 K2", "3 K2 -",
        ]  # fmt: skip
        assert fetch_paths(vault, "round_trip", "k_hk, p_hk, k_hk_2") == ["1 K1 P1 K1", "2 K1 P1 K1", "3 K1 P2 K1"]
    expected_columns = ["k_hk", "dv_as_of", "kp_hk", "p_hk", "kp_hk_2", "k_hk_2", "dv_checksum"]
    assert vault.get_column_names("round_trip") == expected_columns

    # A change of `unmatched` alone rebuilds the stored dates.
    keeping_step = get_step("same_as", "master_hk", unmatched="keep")
    vault.write_models(of_master_or_self=get_bridge_model(keeping_step, OWNERSHIP_STEP))
    vault.run("--select", "of_master_or_self")
    assert fetch_paths(vault, "of_master_or_self", "k_hk, master_hk, p_hk") == master_paths


@scenario(
    source_columns=COLUMNS,
    stage=STAGE,
    models={
        "colour": call_macro("hub", STG, key="colour", where="k = 'K1'"),
        "coloured": call_macro("link", STG, key=["colour", "k"], hubs=["colour", "k"]),
        "painted": call_macro("link", STG, key="kp_hk", hubs=["p_hk"], child_key="k"),
        "dates": DATES,
        "bridge": get_bridge_model(
            get_step("coloured", "k"), get_step("painted", "p_hk", **{"from": "k"}), hub="colour"
        ),
    },
    batches=[
        [("K1", None, None, "red", day(1)), ("K2", None, "P1", " RED", day(2)), ("k2", None, "P2", "Red", day(3))]
    ],
)
def test_natural_keys_join_regardless_of_case_and_outer_spaces(result):
    assert result.get_rows("bridge", "dv_as_of, colour, p_hk", "k = 'K2'") == sorted(
        [(day(2), "red", get_hash_key("P1")), (day(3), "red", get_hash_key("P1")), (day(3), "red", get_hash_key("P2"))]
    )


def test_bridge_is_rebuilt_after_a_full_refresh_changes_a_hub_key_of_its_link(vault):
    vault.create_stage(COLUMNS, **STAGE)
    vault.write_models(
        hub=HUB,
        dates=DATES,
        events=call_macro("link", STG, key="p_hk", hubs=["k_hk", "master_hk"]),
        bridge=get_bridge_model(get_step("events", "master_hk", unmatched="keep")),
    )
    vault.load_batch(("K1", "K1", "P1", None, day(3)), ("K2", "K1", "P2", None, day(3)))
    vault.replace_source_rows(("K1", "K1", "P2", None, day(3)), ("K2", "K1", "P1", None, day(3)))
    vault.run("--select", "events", "--full-refresh", hubsat_allow_full_refresh="events")
    vault.run("--select", "bridge")
    assert fetch_paths(vault, "bridge", "k_hk, p_hk") == ["3 K1 P2", "3 K2 P1"]


@scenario(
    source_columns=COLUMNS,
    stage=STAGE,
    models={
        **MODELS,
        "disconnected": get_bridge_model(OWNERSHIP_STEP, SAME_AS_STEP),
        "unknown_to": get_bridge_model(get_step("lnk", "q_hk", effectivity="eff")),
        "not_a_link": get_bridge_model(get_step("eff", "p_hk")),
        "other_link": get_bridge_model(get_step("same_as", "master_hk", effectivity="eff")),
        "invalid_unmatched": get_bridge_model(get_step("same_as", "master_hk", unmatched="stays")),
        "duplicate_name": get_bridge_model(get_step("same_as", "master_hk", name="k_hk")),
        "unknown_option": get_bridge_model(get_step("same_as", "master_hk", too="k_hk")),
    },
    batches=[ROWS],
    failing_batches=[0],
)
def test_invalid_path_raises(result):
    expected = {
        "disconnected": ("ambiguous_column", "same_as", "p_hk", "'from'"),
        "unknown_to": ("unknown_column", "'q_hk'", "lnk"),
        "not_a_link": ("wrong_model_type", "link=eff", "hubsat.link"),
        "other_link": ("parent_key_mismatch", "kp_hk", "same_hk"),
        "invalid_unmatched": ("invalid_argument", "unmatched='stays'", "'stay'"),
        "duplicate_name": ("duplicate_column", "'k_hk'"),
        "unknown_option": ("unknown_argument", "'too'"),
    }
    assert_model_errors(result.errors[0], expected)
