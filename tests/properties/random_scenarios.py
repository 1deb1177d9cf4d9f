"""Generates the source records of the property tests. A scenario is the records of one key in each batch.

Keys are independent, so one dbt run loads a batch of every scenario. HUBSAT_SEED selects other scenarios.
"""

import os
from dataclasses import dataclass
from functools import cache

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from tests.properties.reference import Record

SEED = int(os.environ.get("HUBSAT_SEED", 1))
SCENARIO_COUNT = 200
MAX_BATCH_COUNT = 5
# The third batch is the first with an out-of-order load_ts.
MIN_BATCH_COUNT = 3
# The load_ts values of each batch. A batch has few, so that the other loaded batches stay unchanged.
OUT_OF_ORDER_LOAD_TIMESTAMPS = [[6, 10], [12], [2], [6, 8], [4]]


@dataclass(frozen=True, eq=False)
class SourceType:
    stage_arguments: dict
    is_out_of_order: bool = False  # load_ts arrives in any order, so the source table retains every batch.

    def has_argument(self, name):
        return name in self.stage_arguments


VERSIONED = {"valid_from": "event_ts"}
LOAD_TS = {"load_ts": "loaded_at"}
ORDER_BY = {"order_by": "sequence_number"}
DELETED = {"deleted": "delete_flag"}
DELETED_AT = DELETED | {"deleted_at": "deleted_at"}
SOURCE_TYPES = {
    "versioned": SourceType(VERSIONED),
    "versioned_out_of_order": SourceType(VERSIONED | LOAD_TS, is_out_of_order=True),
    "cdc": SourceType(VERSIONED | ORDER_BY | DELETED),
    "cdc_with_deleted_at": SourceType(VERSIONED | ORDER_BY | DELETED_AT),
    "historized": SourceType(VERSIONED | {"valid_to": "valid_to"}),
    "historized_with_load_ts": SourceType(VERSIONED | {"valid_to": "valid_to"} | LOAD_TS),
    "replicated": SourceType(VERSIONED | LOAD_TS | DELETED_AT),
    "incremental": SourceType(LOAD_TS | DELETED),
    "incremental_out_of_order": SourceType(LOAD_TS | ORDER_BY | DELETED, is_out_of_order=True),
    "snapshot": SourceType({"snapshot": "event_ts"}),
    "snapshot_with_load_ts": SourceType({"snapshot": "event_ts"} | LOAD_TS | DELETED),
}

# Two days apart, so that no valid_to appears to be inclusive.
EVENT_TIMESTAMPS = st.integers(1, 6).map(lambda number: 2 * number)
COLOURS_BY_SECONDARY_KEY = st.dictionaries(
    st.sampled_from(["P1", "P2", None]), st.sampled_from(["red", "blue", None]), min_size=1, max_size=2
)


def generate_examples(strategy, count):
    examples = []

    @seed(SEED)
    @settings(
        max_examples=count, database=None, deadline=None, phases=[Phase.generate], suppress_health_check=HealthCheck
    )
    @given(strategy)
    def collect_example(example):
        examples.append(example)

    collect_example()
    return examples


@st.composite
def draw_record_set(draw, source_type, batch_index, event_ts=None):
    """Draws the records of one key that have the same event_ts and precedence."""
    if source_type.is_out_of_order:
        loaded_at = draw(st.sampled_from(OUT_OF_ORDER_LOAD_TIMESTAMPS[batch_index]))
    else:
        loaded_at = 2 * (batch_index + 1) if source_type.has_argument("load_ts") else 0
    event_ts = event_ts or (draw(EVENT_TIMESTAMPS) if source_type.has_argument("valid_from") else loaded_at)
    sequence_number = draw(st.integers(1, 3)) if source_type.has_argument("order_by") else 0
    delete_flag = source_type.has_argument("deleted") and draw(st.integers(0, 3)) == 3
    has_deleted_at = delete_flag and source_type.has_argument("deleted_at")
    deleted_at = event_ts + draw(st.sampled_from([2, 4, 5])) if has_deleted_at else None
    colours = draw(COLOURS_BY_SECONDARY_KEY)
    if deleted_at:
        # A soft-deleted record is a version only if it has its whole key and a payload.
        colours = {p or "P1": colour or "red" for p, colour in colours.items()}
    records = []
    for p, colour in colours.items():
        duration = draw(st.sampled_from([None, 2, 4, 6])) if source_type.has_argument("valid_to") else None
        record = Record(
            k="",
            p=p,
            # A delete with a partial key and no payload raises key_only_delete, unless that key is live.
            colour=colour or ("red" if delete_flag and p is None else None),
            is_primary=not records,
            event_ts=event_ts,
            sequence_number=sequence_number,
            loaded_at=loaded_at,
            valid_to=duration and event_ts + duration,
            delete_flag=delete_flag,
            deleted_at=deleted_at,
        )
        records.append(record)
    return records


@st.composite
def draw_scenario(draw, source_type, batch_count):
    """Each batch adds record sets, or replaces those with the same event_ts, sequence_number and loaded_at."""
    retains_batches = source_type.is_out_of_order or draw(st.booleans())
    record_sets, batches, staged_by_event_ts = {}, [], {}
    for batch_index in range(batch_count):
        record_sets = record_sets if retains_batches else {}
        for records in draw(st.lists(draw_record_set(source_type, batch_index), max_size=3)):
            first = records[0]
            if first.deleted_at and first.event_ts in staged_by_event_ts and not source_type.has_argument("order_by"):
                # A soft delete of a replicated row changes neither its key nor its payload.
                staged_records = staged_by_event_ts[first.event_ts]
                if any(record.p is None or record.colour is None for record in staged_records):
                    continue
                records = [
                    record._replace(loaded_at=first.loaded_at, delete_flag=True, deleted_at=first.deleted_at)
                    for record in staged_records
                ]
            record_sets[first.event_ts, first.sequence_number, first.loaded_at] = records
        staged_by_event_ts |= {event_ts: records for (event_ts, _, _), records in sorted(record_sets.items())}
        batches.append([record for records in record_sets.values() for record in records])
    return batches


@st.composite
def draw_snapshot_schedule(draw):
    """Draws the snapshot versions of each batch. A version is (event_ts, loaded_at).

    A version may be staged again, or replace another of its event_ts. One is late within MIN_BATCH_COUNT batches.
    """
    permutations = st.permutations([2, 4, 4, 6, 8, 8, 10])
    timestamps = draw(permutations.filter(lambda order: min(order[1:3]) < order[0] or order[3] < max(order[:3])))
    versions = [(event_ts, 2 * (index + 1)) for index, event_ts in enumerate(timestamps)]
    new_versions = [versions[:1], versions[1:3], versions[3:4], versions[4:6], versions[6:]]
    replayed_versions = [
        draw(st.lists(st.sampled_from(versions[: index + 1]), max_size=2)) for index in range(MAX_BATCH_COUNT)
    ]
    return [list(dict(replayed + new).items()) for replayed, new in zip(replayed_versions, new_versions, strict=True)]


@st.composite
def draw_snapshot_scenario(draw, source_type, schedule):
    """In each snapshot version the key has new records, none, or those of an earlier version."""
    records_by_version = {}
    versions = {version for batch_versions in schedule for version in batch_versions}
    for event_ts, loaded_at in sorted(versions, key=lambda version: version[1]):
        new_records = draw_record_set(source_type, 0, event_ts)
        records = draw(st.one_of(new_records, st.sampled_from([[], *records_by_version.values()])))
        records_by_version[event_ts, loaded_at] = [
            record._replace(event_ts=event_ts, loaded_at=loaded_at if source_type.has_argument("load_ts") else 0)
            for record in records
        ]
    return [[record for version in batch for record in records_by_version[version]] for batch in schedule]


@cache
def generate_batches(source_type, batch_count):
    """Returns the records of the source table in each run. Scenario n has the key Kn."""
    if source_type.has_argument("snapshot"):
        schedule = generate_examples(draw_snapshot_schedule(), 6)[-1]
        strategy = draw_snapshot_scenario(source_type, schedule[:batch_count])
    else:
        strategy = draw_scenario(source_type, batch_count)
    scenarios = generate_examples(strategy, SCENARIO_COUNT)
    return [
        [
            record._replace(k=f"K{number}", batch_index=batch_index)
            for number, batches in enumerate(scenarios)
            for record in batches[batch_index]
        ]
        for batch_index in range(batch_count)
    ]
