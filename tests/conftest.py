from contextlib import closing

import pytest

pytest.register_assert_rewrite("tests.harness", "tests.properties.helpers")

from tests.harness.dbt_caches import install_dbt_caches  # noqa: E402
from tests.harness.portable_sql import reject_unportable_sql  # noqa: E402
from tests.harness.scenarios import run_scenarios  # noqa: E402
from tests.harness.vault import Vault  # noqa: E402
from tooling.engines import ENGINES, LAKES  # noqa: E402

install_dbt_caches()
reject_unportable_sql()


def pytest_addoption(parser):
    parser.addoption("--engine", choices=ENGINES, default="duckdb", help="the engine to run the tests on")
    parser.addoption("--end-to-end", action="store_true", help="add the projects that run through dbt's command line")
    parser.addoption("--exhaustive", action="store_true", help="add those, the sweeps and the long property runs")


def has_marker(item, name):
    """A marker with only=[...] applies just to the parameter sets with those ids."""
    markers = item.iter_markers(name)
    return any("only" not in marker.kwargs or item.callspec.id in marker.kwargs["only"] for marker in markers)


def is_selected(item):
    engine_name = item.config.getoption("--engine")
    if item.config.getoption("--exhaustive"):
        return engine_name not in LAKES or has_marker(item, "lakes") or has_marker(item, "lakes_exhaustive")
    if has_marker(item, "exhaustive") or (has_marker(item, "end_to_end") and not item.config.getoption("--end-to-end")):
        return False
    return engine_name == "duckdb" or has_marker(item, "lakes" if engine_name in LAKES else "postgres")


def pytest_collection_modifyitems(items):
    items[:] = filter(is_selected, items)


@pytest.hookimpl(wrapper=True)
def pytest_pycollect_makeitem():
    """An id in a marker's `only` that the test does not have would silently deselect it."""
    result = yield
    items = [item for item in result if isinstance(item, pytest.Function)] if isinstance(result, list) else []
    for marker in items[0].own_markers if items else []:
        unknown_ids = [id for id in marker.kwargs.get("only", []) if all(id != item.callspec.id for item in items)]
        assert unknown_ids == [], f"{items[0].originalname} has no such parameter ids"
    return result


@pytest.fixture(scope="session")
def is_exhaustive(request):
    return request.config.getoption("--exhaustive")


@pytest.fixture(scope="session")
def engine(request):
    # While a connection is open, DuckDB does not open its file again for every query.
    with ENGINES[request.config.getoption("--engine")]() as running_engine, closing(running_engine.connect()):
        yield running_engine


@pytest.fixture(scope="session")
def shared_vault(engine, tmp_path_factory):
    return Vault(tmp_path_factory.mktemp("project"), engine)


@pytest.fixture
def vault(shared_vault):
    shared_vault.reset()
    return shared_vault


@pytest.fixture(scope="module")
def scenario_results(request, engine, tmp_path_factory):
    items = [item for item in request.session.items if item.module is request.module and has_marker(item, "scenario")]
    vault = Vault(tmp_path_factory.mktemp("scenarios"), engine, "scenarios")
    yield run_scenarios(vault, items)
    vault.drop_schema()


@pytest.fixture
def result(request, scenario_results):
    """The loaded tables of the test's @scenario."""
    result = scenario_results[request.node.nodeid]
    result.assert_failing_batches()
    return result
