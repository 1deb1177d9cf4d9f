"""Loader selection and in-process fault injection."""

import os
import re

from tests.harness.every_loader import TABLE_NAMES, write_every_loader

SEED = int(os.environ.get("HUBSAT_SEED", 1))
# A PSA, a hub with a sequence, a satellite with end dates and a multi-source satellite. Together they have every
# kind of metadata table that a load writes.
REPRESENTATIVE_LOADERS = ["psa", "numbered", "sat", "parted"]


def get_fault_interval(default):
    """Returns the number of statements from one fault to the next."""
    return int(os.environ.get("HUBSAT_FAULT_INTERVAL", default))


def write_loaders(vault, names):
    """Writes the stage of every_loader, and only the loaders in `names` with their history views."""
    write_every_loader(vault)
    for name in set(TABLE_NAMES) - set(names):
        (vault.project_directory / f"models/{name}.sql").unlink()
        (vault.project_directory / f"models/read/{name}_history.sql").unlink(missing_ok=True)


def get_statement(event, model_name=None):
    """Returns the SQL that `event` announces, without comments, or None. `model_name` limits it to one model's SQL."""
    if event.info.name != "SQLQuery" or (model_name and event.data.conn_name != f"model.vault.{model_name}"):
        return None
    return re.sub(r"(?s)/\*.*?\*/", "", event.data.sql).strip()


class StatementCounter:
    """A predicate that is true for statement `number`, counted from 1, of those in which `pattern` is found."""

    def __init__(self, number=1, pattern=""):
        self.remaining_count, self.pattern = number, pattern

    def __call__(self, statement):
        if not re.search(self.pattern, statement):
            return False
        self.remaining_count -= 1
        return self.remaining_count == 0


def invoke_with_fault(vault, command, is_fatal, model_name=None):
    """Invokes dbt as if its process died just before the first statement for which `is_fatal` is true.

    That statement and every later one, on any connection, raise before they reach the engine. dbt then only rolls back
    and closes its connections, as the engine does for a dead client. Returns whether the fault was injected.
    """
    is_injected = False

    def block_statement(event):
        nonlocal is_injected
        statement = get_statement(event, model_name)
        is_injected = is_injected or bool(statement and is_fatal(statement))
        if is_injected and event.info.name == "SQLQuery":
            raise ConnectionError("injected fault")

    outcome = vault.invoke(*command, event_callback=block_statement)
    assert outcome.success != is_injected, vault.logged_errors
    return is_injected
