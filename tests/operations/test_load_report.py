"""The line that each load logs, and its counts in the table __loads."""

from tests.harness.every_loader import FIRST_BATCH, SECOND_BATCH, TABLE_NAMES, make_row, write_every_loader
from tests.harness.scenarios import scenario
from tests.harness.vault import day


def parse_counts(lines):
    """Returns the logged counts by model name."""
    return dict(line.removeprefix("hubsat: ").split(" ", 1) for line in lines)


def load_and_get_counts(vault, rows, *model_names):
    vault.replace_source_rows(*rows)
    return parse_counts(vault.run_and_get_logs("--select", "stg", *model_names))


def test_each_load_logs_one_line_of_row_counts(vault, monkeypatch):
    monkeypatch.setenv("HUBSAT_LOAD_ID", "shared by every run")
    write_every_loader(vault)
    vault.insert_rows(*FIRST_BATCH)
    lines = vault.run_and_get_logs()
    counts = parse_counts(lines)
    assert len(lines) == len(counts) == len(TABLE_NAMES)
    assert counts["hub"] == "staged=3 inserted=2"
    assert counts["sat"] == "staged=3 inserted=2 deleted=0 corrected=0 late=0"

    counts = load_and_get_counts(vault, SECOND_BATCH, "sat", "psa", "coded", "lnk", "eff", "multi", "driven")
    assert counts["sat"] == counts["psa"] == counts["coded"] == "staged=3 inserted=4 deleted=1 corrected=0 late=1"
    assert counts["eff"] == "staged=3 inserted=6 deleted=3 corrected=0 late=2"

    third_batch = [
        make_row("K3", "P2", "pink", 4, 12),
        make_row("K3", "P2", "grey", 2, 12),
        make_row("K1", "P1", "red", 9, 12),
    ]
    counts = load_and_get_counts(vault, third_batch, "sat", "multi", "lnk", "driven")
    assert counts["sat"] == counts["multi"] == counts["driven"] == "staged=3 inserted=2 deleted=0 corrected=1 late=1"
    columns = "load_number, rows_staged, rows_inserted, rows_deleted, rows_corrected, rows_late"
    assert vault.get_rows("sat__loads", columns) == [(1, 3, 2, 0, 0, 0), (2, 3, 4, 1, 0, 1), (3, 3, 2, 0, 1, 1)]

    assert load_and_get_counts(vault, [], "sat")["sat"] == "staged=0 inserted=0 deleted=0 corrected=0 late=0"

    events = []
    assert vault.invoke("compile", event_callback=events.append).success
    assert [event.info.msg for event in events if event.info.name == "JinjaLogInfo"] == []


@scenario(
    source_columns="k text, colour text, snapshot_date date",
    stage={"snapshot": "snapshot_date"},
    satellite={},
    batches=[[("K1", "red", day(1)), ("K1", "red", day(3))], [("K1", "blue", day(2))]],
)
def test_rows_of_an_out_of_order_snapshot_count_as_late(result):
    assert parse_counts(result.logs[1])["sat"] == "staged=1 inserted=2 deleted=0 corrected=0 late=1"
