"""The examples of docs/feeds.md. Each stage is read from that page, and loads a hub, a link and their satellites."""

import re

import pytest
import yaml

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import HIGH_DATE, get_hash_key
from tests.harness.vault import call_macro, day
from tooling.project import PACKAGE

pytestmark = pytest.mark.postgres

COLUMNS = "account_id text, product_id text, status text"
WITHOUT_HISTORIES = ("--exclude", "hist", "eff_hist")


def read_documented_stage(heading):
    page = (PACKAGE / "docs" / "feeds.md").read_text()
    sql = re.search(rf"## {heading}\n.*?```sql\n(.*?)```", page, re.DOTALL).group(1)
    return sql.replace("source('crm', 'accounts')", "source('src', 'raw')")


def get_models(heading):
    keys = "{% set keys = {'k_hk': 'account_id', 'p_hk': 'product_id', 'l_hk': ['k_hk', 'p_hk']} %}"
    return {
        "stg": keys + read_documented_stage(heading),
        "hub": call_macro("hub", "ref('stg')", key="k_hk", business_key="account_id"),
        "lnk": call_macro("link", "ref('stg')", key="l_hk", hubs=["k_hk", "p_hk"]),
        "sat": call_macro("satellite", "ref('stg')", key="k_hk", payload="status"),
        "eff": call_macro("effectivity_satellite", "ref('stg')", link="ref('lnk')", key="l_hk", driver="k_hk"),
        "hist": call_macro("history", "ref('sat')"),
        "eff_hist": call_macro("history", "ref('eff')", link="ref('lnk')"),
    }


def assert_account_history(reader, deleted_at):
    """In every example A1 opens with P1, is frozen and moved to P2, and is then deleted. A2 never changes."""
    assert reader.get_history("A1", "status") == [("open", day(1), day(2)), ("frozen", day(2), deleted_at)]
    assert reader.get_history("A2", "status") == [("open", day(1), HIGH_DATE)]
    assert reader.get_rows("eff_hist", "dv_valid_from, dv_valid_to, p_hk", f"k_hk = '{get_hash_key('A1')}'") == [
        (day(1), day(2), get_hash_key("P1")),
        (day(2), deleted_at, get_hash_key("P2")),
    ]
    assert (reader.count_rows("hub"), reader.count_rows("lnk")) == (2, 3)


@scenario(
    source_columns=f"{COLUMNS}, extract_date text",
    models=lambda: get_models("Daily full extracts"),
    batches=[
        [("A1", "P1", "open", "2024-01-01"), ("A2", "P1", "open", "2024-01-01")],
        [("A2", "P1", "open", "2024-01-03")],
        [("a1 ", "P2", "frozen", "2024-01-02"), ("A2", "P1", "open", "2024-01-02")],  # This extract is late.
    ],
)
def test_daily_full_extracts_load_history(result):
    assert_account_history(result, deleted_at=day(3))


def test_replicated_table_with_soft_delete_flag_loads_history(vault):
    vault.create_source(f"{COLUMNS}, updated_at timestamp, _synced_at timestamp, _deleted boolean")
    vault.write_models(**get_models("A replicated table"))
    vault.insert_rows(("A1", "P1", "open", day(1), day(1), False), ("A2", "P1", "open", day(1), day(1), False))
    vault.run(*WITHOUT_HISTORIES)
    assignments = f"product_id = 'P2', status = 'frozen', updated_at = '{day(2)}', _synced_at = '{day(2)}'"
    vault.execute_sql(f"update vault.raw set {assignments} where account_id = 'A1'")
    vault.run(*WITHOUT_HISTORIES)
    vault.execute_sql(f"update vault.raw set _deleted = true, _synced_at = '{day(3)}' where account_id = 'A1'")
    vault.run()
    assert_account_history(vault, deleted_at=day(3))

    vault.execute_sql(f"update vault.raw set _deleted = false, _synced_at = '{day(4)}'")
    vault.run(*WITHOUT_HISTORIES)
    assert vault.get_history("A1", "status")[-1] == ("frozen", day(2), HIGH_DATE)
    current_products = vault.get_rows("eff_hist", "p_hk", f"k_hk = '{get_hash_key('A1')}' and dv_is_current")
    assert current_products == [(get_hash_key("P2"),)]


CHANGE_RECORDS = [
    ("A1", "P1", "open", "I", day(1), 1),
    ("A2", "P1", "open", "I", day(1), 2),
    ("A1", "P1", "checked", "U", day(2), 3),
    ("A1", "P2", "frozen", "U", day(2), 4),
    ("A1", "P2", "closing", "U", day(3), 5),
    ("A1", None, None, "D", day(3), 6),
]


@pytest.mark.exhaustive(only=["one_batch", "in_order_with_replay"])
@pytest.mark.parametrize(
    "indexes_by_batch",
    [
        pytest.param([[0, 1, 2, 3, 4, 5]], id="one_batch"),
        pytest.param([[0, 1], [2, 3], [4, 5], [2]], id="in_order_with_replay"),
        pytest.param([[5, 3], [4, 1], [2, 0]], id="out_of_order"),
    ],
)
@scenario(
    source_columns=f"{COLUMNS}, op text, committed_at timestamp, log_position bigint",
    models=lambda: get_models("Change records"),
    batches=lambda indexes_by_batch: [[CHANGE_RECORDS[index] for index in indexes] for indexes in indexes_by_batch],
)
def test_change_records_with_operation_code_and_log_position_load_history(result, indexes_by_batch):
    assert_account_history(result, deleted_at=day(3))


def test_dbt_snapshot_loads_history(vault):
    vault.create_source(f"{COLUMNS}, updated_at timestamp")
    vault.write_models(**get_models("A dbt snapshot"))
    config = dict(unique_key="account_id", strategy="timestamp", updated_at="updated_at", hard_deletes="invalidate")
    snapshot = {"name": "accounts_snapshot", "relation": "source('src', 'raw')", "config": config}
    vault.write_file("snapshots/accounts.yml", yaml.safe_dump({"snapshots": [snapshot]}))
    unchanged_row = ("A2", "P1", "open", day(1))
    for rows in [[("A1", "P1", "open", day(1))], [("A1", "P2", "frozen", day(2))], []]:
        vault.replace_source_rows(unchanged_row, *rows)
        vault.run_command("build", *WITHOUT_HISTORIES)
    vault.run_command("build")
    [(deleted_at,)] = vault.get_rows("accounts_snapshot", "dbt_valid_to", "status = 'frozen'")
    assert_account_history(vault, deleted_at)
