import pytest

from tests.properties.random_scenarios import MAX_BATCH_COUNT, MIN_BATCH_COUNT


@pytest.fixture
def batch_count(is_exhaustive):
    return MAX_BATCH_COUNT if is_exhaustive else MIN_BATCH_COUNT
