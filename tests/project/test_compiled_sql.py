"""The SQL that dbt compiles passes sqlfluff. test_tpch.py lints the marts."""

import re

import pytest

from tests.project.helpers import lint_models
from tests.properties.helpers import SatelliteProject
from tests.properties.random_scenarios import SOURCE_TYPES
from tooling.project import EXAMPLE

# One model of the example for each macro that it calls.
SAMPLE_MODELS = [
    "stg_account_rows",
    "hub_account_numbered",
    "stg_account_hub_keys",
    "link_account_product",
    "eff_account_product",
    "account_product_now",
    "psa_customers",
    "customers_with_label",
    "sat_part",
    "store_part",
]


def lint_results(vault, results):
    return lint_models(vault.engine.name, [(result.node.name, result.node.compiled_code) for result in results])


def find_called_macros(files):
    return {name for file in files for name in re.findall(r"hubsat\.(\w+)\(", file.read_text())}


def test_one_example_model_of_each_macro_passes_sqlfluff(vault):
    files = list(EXAMPLE.glob("models/*/*.sql"))
    assert find_called_macros(file for file in files if file.stem in SAMPLE_MODELS) == find_called_macros(files)
    vault.copy_example()
    selectors = [f"+{name}" for name in SAMPLE_MODELS]
    vault.run_command("seed", "--select", *selectors)
    first = [result for result in vault.run("--select", *selectors) if result.node.name in SAMPLE_MODELS]
    incremental = vault.run("--select", *[f"{name},config.materialized:incremental" for name in SAMPLE_MODELS])
    # After `run`, a loader's compiled SQL only reads its pre-hook's result. `compile` gives the whole load.
    standalone = vault.run_command(
        "compile", "--select", "link_account_product", "sat_part", "--indirect-selection", "empty"
    )
    assert [len(first), len(incremental), len(standalone)] == [10, 5, 2]
    assert lint_results(vault, first + incremental + standalone) == []


@pytest.mark.exhaustive
def test_every_example_model_passes_sqlfluff(vault):
    vault.copy_example()
    vault.run_command("seed")
    first = vault.run()
    incremental = vault.run("--select", "config.materialized:incremental")
    standalone = vault.run_command(
        "compile", "--select", "hub_part", "lsat_offer_by_link", "--indirect-selection", "empty"
    )
    assert len(first) == 49
    assert lint_results(vault, first + incremental + standalone) == []


@pytest.mark.exhaustive(only=["historized", "replicated"])
@pytest.mark.parametrize("source_type_name", ["historized", "replicated", "snapshot_with_load_ts"])
def test_multi_active_and_effectivity_satellites_pass_sqlfluff(vault, source_type_name):
    SatelliteProject(vault, SOURCE_TYPES[source_type_name], ["multi", "eff"])
    vault.run()
    results = vault.run_command("compile", "--select", "stg", "multi", "eff", "multi_history")
    loader_sql = [result.node.compiled_code for result in results if result.node.name in ("multi", "eff")]
    assert len(loader_sql) == 2 and all("changes as (" in sql for sql in loader_sql)
    assert lint_results(vault, results) == []
