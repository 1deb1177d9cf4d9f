"""The generic test hubsat.valid_timeline."""

import pytest
import yaml

from tests.harness.vault import day

pytestmark = pytest.mark.postgres


@pytest.mark.parametrize("allow_gaps", [True, False])
def test_valid_timeline_reports_overlaps_invalid_periods_and_disallowed_gaps(vault, allow_gaps):
    vault.create_source("k text, starts date, ends text")
    vault.insert_rows(
        *[
            ("valid", day(1), "2024-01-02"),
            ("VALID", day(2), "2024-01-02"),
            ("valid", day(2), "9999-12-31"),
            ("valid", day(2), None),
        ],
        *[("overlap", day(1), "2024-01-03"), ("Overlap ", day(2), None)],
        *[("two open", day(1), None), ("two open", day(2), None)],
        *[("gap", day(1), "2024-01-02"), ("gap", day(3), None)],
        *[("backward", day(5), "2024-01-02"), ("unstarted", None, None)],
    )
    arguments = {"key": "k", "valid_from": "starts", "valid_to": "ends", "allow_gaps": allow_gaps}
    table = {"name": "raw", "data_tests": [{"hubsat.valid_timeline": {"arguments": arguments}}]}
    vault.write_file(
        "models/sources.yml", yaml.safe_dump({"sources": [{"name": "src", "schema": "vault", "tables": [table]}]})
    )

    [test_result] = vault.invoke("test").result.results
    assert test_result.status == "fail"
    assert dict(vault.execute_sql(f"select key_1, fault from ({test_result.node.compiled_code}) as faults")) == {
        "OVERLAP": "overlaps the next version",
        "TWO OPEN": "overlaps the next version",
        "BACKWARD": "ends before it starts",
        "UNSTARTED": "no start",
        **({} if allow_gaps else {"GAP": "leaves a gap before the next version"}),
    }
    vault.execute_sql("delete from vault.raw where lower(k) <> 'valid'")
    assert [node_result.status for node_result in vault.run_command("test")] == ["pass"]
