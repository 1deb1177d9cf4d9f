import pytest

from tests.harness.every_loader import FIRST_BATCH, SECOND_BATCH, TABLE_NAMES, dump_loaded_rows

pytest.register_assert_rewrite("tests.runtime.helpers")

from tests.runtime.helpers import REPRESENTATIVE_LOADERS, write_loaders  # noqa: E402


@pytest.fixture(scope="session")
def loader_names(is_exhaustive):
    """The loaders of every_loader that a sweep covers, each after those that it reads."""
    return TABLE_NAMES if is_exhaustive else REPRESENTATIVE_LOADERS


@pytest.fixture(scope="session")
def expected_states(shared_vault, loader_names):
    """The rows of each loader after FIRST_BATCH and after SECOND_BATCH, when they are loaded without faults."""
    shared_vault.reset()
    write_loaders(shared_vault, loader_names)
    states = []
    for batch in (FIRST_BATCH, SECOND_BATCH):
        shared_vault.replace_source_rows(*batch)
        shared_vault.run("--exclude", "read")
        states.append(dump_loaded_rows(shared_vault, loader_names))
    assert all(states[0][name] < states[1][name] for name in loader_names if name != "sat")
    return states


@pytest.fixture(scope="session")
def postgres_engine(engine):
    if engine.name != "postgres":
        pytest.skip("DuckDB runs inside dbt's process, and only one process can open its file")
    return engine
