"""Random batches of every source type, loaded into every kind of satellite, against the reference implementation."""

from collections import Counter
from itertools import pairwise

import pytest

from tests.harness.vault import day
from tests.properties import reference
from tests.properties.helpers import ALL_TABLES, SatelliteProject, invalidate_batch_checksums
from tests.properties.random_scenarios import SOURCE_TYPES, generate_batches

pytestmark = pytest.mark.lakes_exhaustive

# The tables of each source type without --exhaustive. The three source types that run on Postgres cover ALL_TABLES.
DEFAULT_TABLES = {
    "versioned": ["multi", "tracking"],
    "versioned_out_of_order": ["sat"],
    "cdc": ["driven"],
    "cdc_with_deleted_at": ["eff"],
    "historized": ["multi"],
    "historized_with_load_ts": ["driven", "eff"],
    "replicated": ["sat", "tracking"],
    "incremental": ["status"],
    "incremental_out_of_order": ["sat"],
    "snapshot": ["eff"],
    "snapshot_with_load_ts": ["multi", "status"],
}


@pytest.fixture
def table_names(source_type_name, is_exhaustive):
    return ALL_TABLES if is_exhaustive else DEFAULT_TABLES[source_type_name]


def has_out_of_order_batch(batches, column):
    """Returns whether a batch adds a record whose `column` is below its key's maximum in the previous batch."""
    for previous_batch, batch in pairwise(batches):
        previous_values = {(record.k, getattr(record, column)) for record in previous_batch}
        max_values = dict(sorted(previous_values))
        new_values = {(record.k, getattr(record, column)) for record in batch} - previous_values
        if any(value < max_values.get(k, value) for k, value in new_values):
            return True
    return False


@pytest.mark.postgres(only=["historized_with_load_ts", "replicated", "snapshot_with_load_ts"])
@pytest.mark.parametrize("source_type_name", SOURCE_TYPES)
def test_history_matches_reference_and_replay_inserts_nothing(vault, batch_count, table_names, source_type_name):
    source_type = SOURCE_TYPES[source_type_name]
    batches = generate_batches(source_type, batch_count)
    # The event_ts of an incremental source is its load_ts, so only an out-of-order one has late records.
    assert has_out_of_order_batch(batches, "event_ts") == (source_type_name != "incremental")
    assert not source_type.is_out_of_order or has_out_of_order_batch(batches, "loaded_at")

    project, states = SatelliteProject(vault, source_type, table_names), []
    for batch in batches:
        project.load_batch(batch)
        states.append(project.dump_tables())
    for before, after in pairwise(states):
        assert [name for name in after if not before[name] <= after[name]] == [], "a stored row changed"
    project.assert_histories_match_reference(batches)

    for name in project.satellite_names:
        grain = "k_hk, p" if name == "multi" else "kp_hk"
        assert max(Counter(vault.get_rows(name, f"{grain}, dv_valid_from, dv_revision")).values()) == 1
    if "tracking" in table_names:
        live_records = [record for batch in batches for record in batch if not record.is_deleted]
        expected = {(record.k, record.p, day(record.event_ts)) for record in live_records}
        actual = vault.get_rows("tracking as t inner join vault.lnk using (kp_hk)", "k, p, t.dv_valid_from")
        assert Counter(actual) == Counter(expected)

    if source_type.has_argument("load_ts") or source_type.has_argument("snapshot"):
        invalidate_batch_checksums(vault, project.satellite_names)
    project.load_batch(batches[-1])
    for name, rows in project.dump_tables().items():
        assert not rows - states[-1][name], f"the replay inserted rows into {name}"


@pytest.mark.exhaustive(only=["versioned", "incremental", "snapshot"])
@pytest.mark.parametrize("source_type_name", ["versioned", "cdc", "incremental", "snapshot"])
def test_ordered_batches_store_same_rows_as_single_batch(vault, batch_count, table_names, source_type_name):
    source_type = SOURCE_TYPES[source_type_name]
    all_records, _ = reference.get_effective_records(source_type, generate_batches(source_type, batch_count))
    # Only the last version of each record set, because two with the same precedence would tie in one batch.
    record_sets = reference.group_by(
        all_records, lambda record: (record.k, record.event_ts, record.sequence_number, record.loaded_at)
    )
    records = [
        record for group in record_sets.values() for record in group if record.batch_index == group[-1].batch_index
    ]
    audit_columns = ["dv_load_id", "dv_updated_by", *([] if source_type.has_argument("load_ts") else ["dv_load_ts"])]

    project = SatelliteProject(vault, source_type, table_names)
    for min_ts, max_ts in [(1, 4), (5, 6), (7, 12)]:
        project.load_batch([record for record in records if min_ts <= record.event_ts <= max_ts])
    expected = project.dump_tables(audit_columns)

    vault.reset()
    project = SatelliteProject(vault, source_type, table_names)
    project.load_batch(records)
    assert project.dump_tables(audit_columns) == expected
    project.assert_histories_match_reference([records])
