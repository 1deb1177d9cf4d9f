"""Loaders as views over a PSA."""

import pytest

from tests.harness.vault import assert_error, call_macro, day
from tests.satellites.helpers import STG

pytestmark = pytest.mark.postgres

KEYS = {"k_hk": "k", "p_hk": "p", "kp_hk": ["k_hk", "p_hk"], "event_hk": ["k", "p", "colour"]}
LOADERS = {
    "hub": ("hub", STG, {"key": "k_hk", "business_key": "k"}),
    "lnk": ("link", STG, {"key": "kp_hk", "hubs": ["k_hk", "p_hk"]}),
    "events": ("transactional_link", STG, {"key": "event_hk", "hubs": ["k_hk", "p_hk"], "payload": "colour"}),
    "sat": ("satellite", STG, {"key": "k_hk", "payload": "colour"}),
    "natural_sat": ("satellite", STG, {"key": "k", "payload": "colour"}),
    "status": ("status_satellite", STG, {"key": "k_hk", "payload": "colour"}),
    "multi": ("multi_active_satellite", STG, {"key": "p_hk", "child_key": "k", "payload": "colour"}),
    "eff": ("effectivity_satellite", STG, {"link": True, "key": "kp_hk", "driver": "k_hk"}),
    "driven": ("satellite", STG, {"link": True, "key": "kp_hk", "driver": "k_hk", "payload": "colour"}),
    "multi_source": (
        "satellite",
        "[{'source': ref('stg'), 'payload': 'p'}, {'source': ref('psa'), 'payload': 'colour'}]",
        {"key": "k"},
    ),
}


@pytest.fixture
def vault(vault):
    vault.create_psa("k text, p text, colour text, snapshot_date date", snapshot="snapshot_date")
    vault.write_models(stg=call_macro("stage", "ref('psa')", keys=KEYS))
    return vault


def is_view(vault, name):
    return name in vault.list_relations("table_type = 'VIEW'")


def test_virtual_loaders_match_their_tables_without_rebuild(vault, is_exhaustive):
    for name, (macro, source, arguments) in LOADERS.items():
        for suffix in ("", "_view"):
            link = {"link": f"ref('lnk{suffix}')"} if "link" in arguments else {}
            vault.write_models(**{name + suffix: call_macro(macro, source, **(arguments | link), virtual=bool(suffix))})
    vault.load_batch(("K1", "P1", "red", day(1)), ("K2", "P1", "red", day(1)))
    second_snapshot = [("K1", "P2", "red", day(2)), ("K2", "P1", "blue", day(2)), ("K3", None, "red", day(2))]
    third_snapshot = [("K1", "P1", "red", day(3)), ("K3", None, "red", day(3))]
    for rows in [second_snapshot, third_snapshot] if is_exhaustive else [second_snapshot + third_snapshot]:
        vault.replace_source_rows(*rows)
        vault.run("--select", "psa", *LOADERS)
    for name in LOADERS:
        columns = vault.get_column_names(name)
        assert is_view(vault, f"{name}_view")
        assert vault.get_column_names(f"{name}_view") == columns
        compared_columns = ", ".join(column for column in columns if column != "dv_load_id")
        assert vault.count_rows(name) >= 3
        assert vault.get_rows(f"{name}_view", compared_columns) == vault.get_rows(name, compared_columns), name


def test_loaded_table_becomes_view_only_with_allow_full_refresh(vault):
    vault.write_satellite()
    vault.load_batch(("K1", "P1", "red", day(1)))
    vault.write_satellite(virtual=True)
    assert_error(vault.run_expecting_error(), "virtual_drops_history", "virtual=true")
    assert_error(vault.run_expecting_error("--full-refresh", "--select", "sat"), "virtual_drops_history")
    assert not is_view(vault, "sat")

    vault.run(hubsat_allow_full_refresh=["sat"])
    assert is_view(vault, "sat")
    assert vault.get_column_names("sat__loads") == []
    vault.write_satellite()
    vault.load_batch(("K1", "P1", "blue", day(2)))
    assert not is_view(vault, "sat")
    assert [colour for colour, *_ in vault.get_history()] == ["red", "blue"]


def test_virtual_satellite_raises_on_tie(vault):
    vault.write_satellite(key="p_hk", virtual=True)
    vault.insert_rows(("K1", "P1", "red", day(1)), ("K2", "P1", "blue", day(1)))
    assert_error(vault.run_expecting_error(), "key_not_unique", "in sat:", " 2 ", "p_hk")


def test_virtual_multi_active_satellite_is_read_without_quadratic_join(vault):
    """A view cannot set its join method, and with nested loops this query would not finish."""
    vault.write_satellite("multi_active_satellite", key="p_hk", child_key="k", payload="colour", virtual=True)
    vault.execute_sql(
        "insert into vault.raw select 'K' || n, 'P' || n % 20000, 'red', date '2024-01-01'"
        " from generate_series(1, 100000) as numbers (n)"
    )
    vault.run()
    assert vault.count_rows("hist") == 100000
