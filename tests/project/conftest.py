import pytest


@pytest.fixture(scope="session")
def duckdb_only(engine):
    if engine.name != "duckdb":
        pytest.skip("this test does not depend on --engine")
