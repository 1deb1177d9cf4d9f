"""After a fault, a table has all of the load's rows or none, and the next run completes the load.

Most faults are injected in process. Each load driver also has a real SIGKILL and a real lost connection, which
--exhaustive extends to every loader. HUBSAT_FAULT_INTERVAL=1 makes each sweep inject a fault at every statement.
"""

import signal
import threading
from contextlib import closing
from functools import partial
from itertools import count
from random import Random

import pytest

from tests.harness.every_loader import FIRST_BATCH, SECOND_BATCH, dump_loaded_rows
from tests.harness.vault import Vault, call_macro
from tests.runtime.helpers import (
    SEED,
    StatementCounter,
    get_fault_interval,
    get_statement,
    invoke_with_fault,
    write_loaders,
)
from tests.runtime.processes import run_in_subprocess
from tooling.engines import ENGINES

INJECTED_FAULT_INTERVAL = get_fault_interval(default=11)
REAL_FAULT_INTERVAL = get_fault_interval(default=17)
# For each load driver, the loaders to run in order. The last one gets the fault.
LOAD_DRIVERS = {"single_source": ["sat"], "multi_source": ["psa", "parted"]}


@pytest.fixture
def unlocked_vault(engine, tmp_path):
    """A vault in a database that this process does not hold open, so that another process can."""
    with ENGINES[engine.name]() as separate_engine:
        vault = Vault(tmp_path, separate_engine)
        vault.reset()
        yield vault


# Each run_with_* function runs one model, and returns whether the fault occurred. With is_fatal=None there is none.
def run_with_injected_fault(vault, name, is_fatal, delay):
    """The fault always precedes the statement, so `delay` does not apply."""
    return invoke_with_fault(vault, ["run", "--select", "stg", name], is_fatal, name)


def run_with_process_kill(vault, name, is_fatal, delay):
    exit_code = run_in_subprocess(vault, name, is_fatal=is_fatal, kill_delay=delay)
    assert exit_code in (0, -signal.SIGKILL)
    return exit_code != 0


def run_with_lost_connection(vault, name, is_fatal, delay):
    terminate_sql = "select pg_terminate_backend(pid) from pg_stat_activity where application_name = 'dbt'"
    timers = []

    def terminate_connection(event):
        if is_fatal and (statement := get_statement(event, name)) and is_fatal(statement):
            timers.append(threading.Timer(delay, vault.execute_sql, [terminate_sql]))
            timers[0].start()
            timers[0].join(0 if delay else None)

    outcome = vault.invoke("run", "--select", name, event_callback=terminate_connection)
    for timer in timers:
        timer.join()
    assert outcome.success or timers
    return bool(timers)


def sweep_faults(vault, expected_states, run_with_fault, fault_interval):
    """Fails each table's first and second load at later and later statements until one succeeds.

    Returns the number of faults.
    """
    random_generator, fault_count, names = Random(SEED), 0, list(expected_states[0])
    previous_states = [dict.fromkeys(names), expected_states[0]]
    for batch, before, after in zip([FIRST_BATCH, SECOND_BATCH], previous_states, expected_states, strict=True):
        vault.replace_source_rows(*batch)
        for name in names:
            for statement_number in count(random_generator.randint(1, fault_interval), fault_interval):
                delay = random_generator.choice([0, random_generator.random() / 100])
                if not run_with_fault(vault, name, StatementCounter(statement_number), delay):
                    break
                fault_count += 1
                assert dump_loaded_rows(vault, [name])[name] in (before[name], after[name]), (name, statement_number)
            assert dump_loaded_rows(vault, [name])[name] == after[name], name
        assert dump_loaded_rows(vault, names) == after
    assert fault_count > len(names)
    assert vault.get_rows("numbered", "count(*) - count(distinct k_seq)") == [(0,)]
    return fault_count


def assert_recovery_from_fault_after_insert(vault, expected_states, run_with_fault, names):
    """Fails the second load of the last of `names` between the insert of its rows and that of its load metadata."""
    *upstream_names, name = names
    run_model = partial(run_with_fault, vault, is_fatal=None, delay=0)
    write_loaders(vault, names)
    vault.insert_rows(*FIRST_BATCH)
    assert not run_model(f"+{name}")
    vault.replace_source_rows(*SECOND_BATCH)
    assert not any(map(run_model, upstream_names))
    tables_before = vault.dump_tables()

    assert run_with_fault(vault, name, StatementCounter(pattern=rf"insert into \S*\b{name}__loads"), 0)
    assert vault.dump_tables() == tables_before
    assert dump_loaded_rows(vault, [name])[name] == expected_states[0][name]
    assert not run_model(name)
    assert dump_loaded_rows(vault, [name])[name] == expected_states[1][name]


@pytest.mark.postgres
def test_injected_fault_blocks_every_later_statement_of_the_run(vault):
    vault.write_models(
        first="{{ config(materialized='table', post_hook='select 1 as fatal') }} select 1 as n",
        second="select 2 as n",
    )
    assert invoke_with_fault(vault, ["run"], StatementCounter(pattern="as fatal"), "first")
    assert vault.list_relations() == set()


@pytest.mark.postgres
def test_load_is_atomic_and_recovers_after_injected_faults(vault, loader_names, expected_states, record_property):
    write_loaders(vault, loader_names)
    record_property("trials", sweep_faults(vault, expected_states, run_with_injected_fault, INJECTED_FAULT_INTERVAL))


@pytest.mark.parametrize("names", LOAD_DRIVERS.values(), ids=LOAD_DRIVERS)
def test_process_kill_after_insert_rolls_back_and_next_run_recovers(unlocked_vault, expected_states, names):
    assert_recovery_from_fault_after_insert(unlocked_vault, expected_states, run_with_process_kill, names)


@pytest.mark.postgres
@pytest.mark.usefixtures("postgres_engine")
@pytest.mark.parametrize("names", LOAD_DRIVERS.values(), ids=LOAD_DRIVERS)
def test_lost_connection_after_insert_rolls_back_and_next_run_recovers(vault, expected_states, names):
    assert_recovery_from_fault_after_insert(vault, expected_states, run_with_lost_connection, names)


@pytest.mark.exhaustive
def test_load_is_atomic_and_recovers_after_process_kills(
    unlocked_vault, loader_names, expected_states, record_property
):
    write_loaders(unlocked_vault, loader_names)
    assert run_in_subprocess(unlocked_vault, "stg") == 0
    record_property("trials", sweep_faults(unlocked_vault, expected_states, run_with_process_kill, REAL_FAULT_INTERVAL))


@pytest.mark.exhaustive
@pytest.mark.postgres
@pytest.mark.usefixtures("postgres_engine")
def test_load_is_atomic_and_recovers_after_lost_connections(vault, loader_names, expected_states, record_property):
    write_loaders(vault, loader_names)
    vault.run("--select", "stg")
    record_property("trials", sweep_faults(vault, expected_states, run_with_lost_connection, REAL_FAULT_INTERVAL))


@pytest.mark.postgres
def test_load_is_one_transaction_after_a_hook_that_commits(vault):
    satellite = call_macro("satellite", "ref('stg')", key="k_hk", payload="colour")
    vault.create_stage("k text, colour text")
    vault.write_models(sat=satellite)
    vault.load_batch(("K1", "red"))
    vault.replace_source_rows(("K1", "blue"))
    tables_before = vault.dump_tables()
    hooks = "{{ config(pre_hook=before_begin('select 1'), post_hook='select * from nowhere') }}"
    vault.write_models(sat=satellite + hooks)
    assert "nowhere" in vault.run_expecting_error("--select", "sat")
    assert vault.dump_tables() == tables_before


def test_second_process_cannot_open_a_duckdb_file(vault, tmp_path):
    if vault.engine.name != "duckdb":
        pytest.skip("only DuckDB locks its whole file")
    write_loaders(vault, ["psa"])
    vault.insert_rows(*FIRST_BATCH)
    with closing(vault.engine.connect()):
        assert run_in_subprocess(vault, "psa", log_path=tmp_path) != 0
    assert "Could not set lock on file" in (tmp_path / "dbt.log").read_text()
    assert vault.get_column_names("psa") == []
