"""Loads after a table, its rows or its metadata tables were removed outside of dbt."""

import pytest

from tests.harness.every_loader import FIRST_BATCH, SECOND_BATCH, TABLE_NAMES, dump_histories
from tests.harness.vault import assert_error
from tests.runtime.helpers import write_loaders

# The statements that cause each kind of loss in the loader {name}.
LOSS_STATEMENTS = {
    "drop": ["drop table vault.{name} cascade"],
    "truncate": ["truncate table vault.{name}"],
    "restore": ["truncate table vault.{name}", "insert into vault.{name} select * from vault.backup_of_{name}"],
    "drop_metadata": [
        "drop table if exists vault.{name}__loads",
        "drop table if exists vault.{name}__deliveries",
        "drop table if exists vault.{name}__repeats",
    ],
}
# The loaders that are tested without --exhaustive.
DEFAULT_LOADERS = {
    "drop": ["psa", "numbered", "parted"],
    "truncate": ["numbered", "sat"],
    "restore": ["psa", "sat", "parted"],
    "drop_metadata": ["numbered", "sat"],
}


@pytest.mark.postgres
@pytest.mark.parametrize("loss", LOSS_STATEMENTS)
def test_staged_rows_are_loaded_again_after_data_loss(vault, is_exhaustive, loss):
    loader_names = TABLE_NAMES if is_exhaustive else DEFAULT_LOADERS[loss]
    write_loaders(vault, loader_names)
    vault.insert_rows(*FIRST_BATCH)
    vault.run("--exclude", "read")
    for name in loader_names:
        vault.execute_sql(f"create table vault.backup_of_{name} as select * from vault.{name}")
    vault.insert_rows(*SECOND_BATCH)
    vault.run()
    expected_histories = dump_histories(vault)

    for name in loader_names:
        for statement in LOSS_STATEMENTS[loss]:
            vault.execute_sql(statement.format(name=name))
    if loss == "drop_metadata":
        assert_error(vault.run_expecting_error("--select", "sat"), "unmanaged_table", "hubsat.adopt", "sat__loads")
        vault.run_operation("adopt", apply=True)
    vault.run()
    assert dump_histories(vault) == expected_histories
    row_counts = [vault.count_rows(name) for name in loader_names]
    vault.run("--exclude", "read")
    assert [vault.count_rows(name) for name in loader_names] == row_counts
