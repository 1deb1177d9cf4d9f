"""Properties of the macros that show only while every kind of table loads."""

import re
from unittest.mock import patch

from dbt.clients.jinja import MacroGenerator

from tests.harness.every_loader import FIRST_BATCH, SECOND_BATCH, write_every_loader
from tests.harness.vault import day

PRODUCERS = {"resolve_model_table", "fetch_load_state", "profile_sources", "choose_strategy", "build_load_query"}
CAPABILITIES = "{% macro duckdb__get_capabilities() %}{% do return({'supports_named_windows': false}) %}{% endmacro %}"


def copy_value(value):
    """Copies nested dicts and lists. A relation or one of dbt's nodes stays the same object."""
    if type(value) is dict and "unique_id" not in value:
        return {key: copy_value(item) for key, item in value.items()}
    return type(value)(map(copy_value, value)) if type(value) in (list, tuple) else value


def test_loads_change_no_returned_value_and_need_no_named_window(vault):
    returned_values, statements, call_macro = [], [], MacroGenerator.call_macro

    def record_value(generator, /, *arguments, **keywords):
        value = call_macro(generator, *arguments, **keywords)
        if generator.macro.name in PRODUCERS:
            returned_values.append((generator.macro.name, value, copy_value(value)))
        return value

    def record_statement(event):
        statements.extend([event.data.sql] if event.info.name == "SQLQuery" else [])

    write_every_loader(vault)
    vault.write_file("macros/capabilities.sql", CAPABILITIES)
    with patch.object(MacroGenerator, "call_macro", record_value):
        for batch, selector in [(FIRST_BATCH, ["--exclude", "read"]), (SECOND_BATCH, [])]:
            vault.replace_source_rows(*batch)
            assert vault.invoke("run", *selector, event_callback=record_statement).success, vault.logged_errors
    assert {name for name, _, _ in returned_values} == PRODUCERS
    assert [name for name, value, original in returned_values if value != original] == []
    assert [sql for sql in statements if re.search(r"\bwindow \w+ as\b", sql)] == []
    assert vault.get_rows("coded_history", "dv_valid_from, colour", "k = 'K1'") == [
        (day(1), "red"),
        (day(2), "amber"),
        (day(3), "red"),
    ]
