"""Releases of dbt, adapters and profiles that hubsat does not support."""

import sys
from types import ModuleType

import pytest
from dbt.adapters import duckdb
from dbt.adapters.base import AdapterPlugin

from tests.harness.vault import assert_error, call_macro
from tooling.project import PACKAGE

pytestmark = pytest.mark.postgres

# Without arguments, so any error but the platform's shows that the macro did other work first.
MACRO_NAMES = [file.stem for file in (PACKAGE / "macros" / "api").glob("*.sql")]


@pytest.fixture
def duckdb_vault(vault):
    if vault.engine.name != "duckdb":
        pytest.skip("needs a profile of dbt-duckdb")
    return vault


@pytest.fixture
def derived_adapter(duckdb_vault, monkeypatch, tmp_path):
    """The adapter `derived`, which inherits the macros of dbt-duckdb as Redshift inherits those of Postgres."""

    class Credentials(duckdb.DuckDBCredentials):
        type = "derived"

    class Connections(duckdb.DuckDBConnectionManager):
        TYPE = "derived"

    class DerivedAdapter(duckdb.DuckDBAdapter):
        ConnectionManager = Connections

    (tmp_path / "dbt_project.yml").write_text("name: dbt_derived\nversion: 1.0.0\n")
    plugin = AdapterPlugin(DerivedAdapter, Credentials, str(tmp_path), dependencies=["duckdb"])
    for name, attributes in {"derived": {"Plugin": plugin}, "derived.__version__": {"version": "1.12.0"}}.items():
        module = ModuleType(f"dbt.adapters.{name}")
        vars(module).update(attributes)
        monkeypatch.setitem(sys.modules, module.__name__, module)
    duckdb_vault.write_profile(type="derived")


def assert_every_macro_raises(vault, code, *values):
    vault.write_models(**{f"calls_{name}": call_macro(name) for name in MACRO_NAMES})
    errors = vault.run_and_get_errors()
    assert len(errors) == len(MACRO_NAMES)
    for message in errors.values():
        assert_error(message, code, *values)
    for file in (PACKAGE / "macros" / "api" / "operations").glob("*.sql"):
        assert_error(vault.run_operation_expecting_error(file.stem), code, *values)
    assert vault.list_relations() == set()


def test_dbt_v2_raises(duckdb_vault, monkeypatch):
    monkeypatch.setattr("dbt.context.base.dbt_version", "2.0.8")
    assert_every_macro_raises(duckdb_vault, "unsupported_dbt_version", "2.0.8")


def test_profile_with_disable_transactions_raises(duckdb_vault):
    duckdb_vault.write_profile(disable_transactions=True)
    assert_every_macro_raises(duckdb_vault, "transactions_disabled", "disable_transactions")


@pytest.mark.usefixtures("derived_adapter")
def test_adapter_that_inherits_a_dialect_raises_until_it_has_its_own(vault):
    assert_every_macro_raises(vault, "unsupported_adapter", "derived__get_types", " duckdb")

    vault.reset()
    vault.write_profile(type="derived")
    vault.write_file(
        "macros/derived.sql", "{% macro derived__get_types() %}{{ return(hubsat.duckdb__get_types()) }}{% endmacro %}"
    )
    vault.create_stage("k text, colour text")
    vault.write_hub()
    vault.write_satellite()
    vault.load_batch(("K1", "red"))
    assert vault.get_rows("hist", "colour") == [("red",)]
