"""The operations that only print: scaffold, status and diagram."""

import re

import pytest

from tests.harness.vault import assert_error, call_macro, day


@pytest.mark.parametrize(
    ("second_row", "expected_satellite"),
    [
        (("A2", "P1", "x"), "sat_account.sql\n{{ hubsat.satellite"),
        (("A1", "P2", "x"), "sat_account_product.sql\n{{ hubsat.satellite"),
        (("A1", "P1", "y"), "sat_account_product.sql\n{{ hubsat.multi_active_satellite"),
    ],
    ids=["hub_satellite", "link_satellite", "multi_active_satellite"],
)
def test_scaffolded_models_build_and_match_the_source_grain(vault, second_row, expected_satellite):
    vault.create_source("""account_id text, "Product Code" text, "it's }}" text, changed date""")
    vault.insert_rows(("A1", "P1", "x", day(1)), (*second_row, day(1)), ("A1", "P1", "z", day(2)))
    output = vault.run_operation(
        "scaffold", source="src.raw", business_keys=["account_id", "product code"], valid_from="changed"
    )
    assert expected_satellite in output
    vault.write_models(**dict(re.findall(r"-- (\w+)\.sql\n(.*?\) }})(?:\n\n|$)", output, re.DOTALL)))
    assert len(vault.run_command("build")) == 6
    assert vault.count_rows(expected_satellite.partition(".")[0]) == 3


def test_scaffold_reports_unknown_names_and_existing_models(vault):
    vault.create_stage("shop text, k text")
    vault.write_models(hub_till="select 1 as one")
    message = vault.run_operation_expecting_error("scaffold", source="src.rw", business_keys="k")
    assert_error(message, "unknown_model", "'src.rw'", "'src.raw'")
    message = vault.run_operation_expecting_error("scaffold", source="src.raw", business_keys="shops")
    assert_error(message, "unknown_column", "'shops'", "'shop'")

    output = vault.run_operation("scaffold", source="src.raw", business_keys={"till": ["shop", "k"]}, snapshot=True)
    assert "has a model of this name" in output
    assert "business_key=['shop', 'k']" in output
    assert "sat_" not in output
    assert "sat_" not in vault.run_operation("scaffold", source="src.raw", business_keys="k", deleted="shop = 'closed'")


@pytest.mark.postgres
def test_status_prints_one_line_per_table(vault, monkeypatch):
    vault.create_psa("k text, colour text")
    vault.write_models(
        hub=call_macro("hub", "ref('psa')", key="k"),
        sat=call_macro("satellite", "ref('psa')", key="k", payload="colour"),
        view=call_macro("hub", "ref('psa')", key="k", virtual=True),
    )
    monkeypatch.setenv("HUBSAT_LOAD_ID", "night-1")
    vault.load_batch(("K1", "red"), ("K2", "red"))
    vault.run_operation("erase", hub="hub", key="K1", keep="psa", apply=True)
    vault.execute_sql("delete from vault.psa where k = 'K1'")
    vault.write_models(later=call_macro("hub", "ref('psa')", key="colour"))
    output = re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", "<time>".ljust(19), vault.run_operation("status"))
    assert output.splitlines() == [
        "model  kind       rows  last load (UTC)      inserted  load id  note",
        "hub    hub           2  <time>                      2  night-1",
        "later  hub                                                      not built",
        "psa    psa           1  <time>                      2  night-1  has lost rows",
        "sat    satellite     1  <time>                      2  night-1  then erase hub",
        "view   hub                                                      view",
    ]


def test_diagram_resolves_role_playing_keys_and_distinguishes_equal_key_names(vault):
    vault.create_stage(
        "k text, boss text, id text", keys={"k_hk": "k", "boss_hk": "boss", "pair_hk": ["k_hk", "boss_hk"]}
    )
    vault.create_psa("id text, colour text", name="other", key="id")
    vault.write_models(
        hub_staff=call_macro("hub", "ref('stg')", key="k_hk", business_key="k"),
        link_boss=call_macro("link", "ref('stg')", key="pair_hk")[:-4]
        + ", hubs={'k_hk': ref('hub_staff'), 'boss_hk': ref('hub_staff')}) }}",
        hub_id=call_macro("hub", "ref('stg')", key="id"),
        hub_other=call_macro("hub", "ref('other')", key="id"),
        sat_other=call_macro("satellite", "ref('other')", key="id", payload="colour"),
    )
    edges = [line.strip() for line in vault.run_operation("diagram").splitlines() if "---" in line]
    assert edges == ["hub_staff --- link_boss", 'hub_staff ---|"boss_hk"| link_boss', "hub_other --- sat_other"]
    assert "hub_staff" not in vault.run_operation("diagram", around="sat_other")
