import re

from tests.harness.vault import assert_error


def erase_key(vault, key, hub="hub", **arguments):
    vault.run_operation("erase", hub=hub, key=key, apply=True, **arguments)


def find_tables_with(vault, text):
    """Returns the names of the tables that contain `text` in any column, except the source tables raw and raw_*."""
    return {name for name, rows in vault.dump_tables().items() if text in repr(rows) and not name.startswith("raw")}


def parse_undecided_models(message):
    """Returns the names of the models that the error erasure_undecided lists."""
    assert_error(message, "erasure_undecided")
    return set(re.findall(r" - (\w+): ", message))


def find_undecided_models(vault, key, hub="hub"):
    """Runs an erase that must fail, and returns the names of the models that need a decision."""
    return parse_undecided_models(vault.run_operation_expecting_error("erase", hub=hub, key=key, apply=True))
