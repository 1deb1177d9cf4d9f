"""Two dbt processes that load one database at the same time."""

import pytest

from tests.harness.every_loader import FIRST_BATCH, SECOND_BATCH, dump_loaded_rows
from tests.runtime.helpers import write_loaders
from tests.runtime.processes import PROCESS_CONTEXT, start_process, wait_for_exit_code

pytestmark = pytest.mark.postgres


@pytest.fixture(params=["read committed", "repeatable read"])
def isolation_level(postgres_engine, request):
    postgres_engine.sql(f"alter role current_user set default_transaction_isolation = '{request.param}'")
    yield request.param
    postgres_engine.sql("alter role current_user reset default_transaction_isolation")


@pytest.mark.usefixtures("isolation_level")
def test_concurrent_loads_store_no_row_twice(vault, loader_names, expected_states, record_property):
    write_loaders(vault, loader_names)
    vault.run("--select", "stg")
    failure_count = 0
    for batch, expected_state in zip([FIRST_BATCH, SECOND_BATCH], expected_states, strict=True):
        vault.replace_source_rows(*batch)
        for name in loader_names:
            barrier = PROCESS_CONTEXT.Barrier(2)
            processes = [start_process(vault, name, barrier=barrier) for _ in range(2)]
            exit_codes = [wait_for_exit_code(process) for process in processes]
            assert 0 in exit_codes, name
            failure_count += 1 in exit_codes
        assert dump_loaded_rows(vault, loader_names) == expected_state
    assert failure_count >= len(loader_names), "one of two first loads of a table must fail if they overlapped"
    vault.run()
    assert dump_loaded_rows(vault, loader_names) == expected_states[1]
    record_property("trials", 2 * len(loader_names))
