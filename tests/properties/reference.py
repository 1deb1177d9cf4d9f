"""A reference implementation of docs/satellites.md: the expected history, computed from every record ever staged.

It has no notion of stored rows, `__repeats` or `__deliveries`. Timestamps are day numbers. A period is
(state, valid_from, valid_to), and a timeline is a list of periods.
"""

from collections import defaultdict
from itertools import groupby
from typing import NamedTuple

MAX_TIMESTAMP = 10**6


class Record(NamedTuple):
    k: str
    p: str | None  # The secondary key of a link, and the child key of a multi-active satellite.
    colour: str | None
    is_primary: bool  # True for the one record of a set that the driving key satellite reads.
    event_ts: int
    sequence_number: int
    loaded_at: int
    valid_to: int | None
    delete_flag: bool
    deleted_at: int | None
    batch_index: int = 0

    @property
    def precedence(self):
        return self.sequence_number, self.loaded_at, self.batch_index

    @property
    def end_ts(self):
        return min(self.valid_to or MAX_TIMESTAMP, self.deleted_at or MAX_TIMESTAMP)

    @property
    def is_deleted(self):
        return (self.delete_flag and self.deleted_at is None) or self.end_ts <= self.event_ts


def group_by(items, get_key):
    groups = defaultdict(list)
    for item in items:
        groups[get_key(item)].append(item)
    return groups


def get_latest_records(records):
    """Returns the records with the highest precedence of each event_ts, by event_ts in ascending order."""
    latest_records = {}
    for event_ts, candidates in sorted(group_by(records, lambda record: record.event_ts).items()):
        max_precedence = max(record.precedence for record in candidates)
        latest_records[event_ts] = [record for record in candidates if record.precedence == max_precedence]
    return latest_records


def get_periods(states):
    """Returns the timeline of {timestamp: state}. Equal adjacent states merge. The state None means deleted."""
    changes = [next(group) for _, group in groupby(sorted(states.items()), key=lambda item: item[1])]
    ends = [timestamp for timestamp, _ in changes[1:]] + [MAX_TIMESTAMP]
    return [(state, start, end) for (start, state), end in zip(changes, ends, strict=False) if state is not None]


def get_timeline(records, get_state, snapshot_timestamps=()):
    """Returns the timeline of one key. `get_state` takes the live records of one event_ts.

    A version ends at its end_ts or at the next event_ts, whichever is earlier. A snapshot without the key deletes it.
    """
    states = dict.fromkeys(snapshot_timestamps)
    latest_records = get_latest_records(records)
    next_timestamps = [*list(latest_records)[1:], MAX_TIMESTAMP]
    for event_ts, next_ts in zip(latest_records, next_timestamps, strict=False):
        live_records = [record for record in latest_records[event_ts] if not record.is_deleted]
        states[event_ts] = get_state(live_records) if live_records else None
        if live_records and live_records[0].end_ts < next_ts:
            states[live_records[0].end_ts] = None
    return get_periods(states)


def get_active_states(periods, timestamp):
    return [state for state, start, end in periods if start <= timestamp < end]


def get_boundaries(*timelines):
    """Returns the timestamps at which a period starts or ends."""
    return {bound for timeline in timelines for _, start, end in timeline for bound in (start, end)} - {MAX_TIMESTAMP}


def get_set_timeline(member_periods):
    """Returns the timeline whose state is the set of active members."""
    return get_periods(
        {
            timestamp: frozenset(get_active_states(member_periods, timestamp)) or None
            for timestamp in get_boundaries(member_periods)
        }
    )


def get_effective_records(source_type, batches):
    """Returns the records of all batches, and the snapshot timestamps. Only the last version of a snapshot applies."""
    records = [record for batch in batches for record in batch]
    if not source_type.has_argument("snapshot"):
        return records, []
    snapshots = get_latest_records(records)
    return [record for snapshot in snapshots.values() for record in snapshot], list(snapshots)


def get_satellite_history(records, snapshot_timestamps):
    return {
        (k, p, colour, start, end)
        for (k, p), key_records in group_by(records, lambda record: (record.k, record.p)).items()
        for (colour,), start, end in get_timeline(key_records, lambda live: (live[0].colour,), snapshot_timestamps)
    }


def apply_relationship_deletes(records):
    """A delete that has a secondary key ends only that relationship, so it becomes the valid_to of earlier records."""
    live_records = get_latest_records([record for record in records if not record.is_deleted])
    live_secondary_keys = {event_ts: latest[0].p for event_ts, latest in live_records.items()}
    deletes = [
        record
        for record in records
        if record.is_deleted and record.p not in (None, live_secondary_keys.get(record.event_ts))
    ]

    def get_end_ts(record):
        later_deletes = [delete for delete in deletes if delete.p == record.p and delete.event_ts > record.event_ts]
        return min([record.end_ts, *(delete.event_ts for delete in later_deletes)])

    return [record._replace(valid_to=get_end_ts(record)) for record in records if record not in deletes]


def get_driving_key_history(records, snapshot_timestamps):
    history = set()
    primary_records = [record for record in records if record.is_primary]
    for k, key_records in group_by(primary_records, lambda record: record.k).items():
        versions = key_records if snapshot_timestamps else apply_relationship_deletes(key_records)
        timeline = get_timeline(versions, lambda live: (live[0].p, live[0].colour), snapshot_timestamps)
        history |= {(k, p, colour, start, end) for (p, colour), start, end in timeline}
    return history


def get_multi_active_history(records, snapshot_timestamps, has_valid_to):
    history = set()
    for k, key_records in group_by(records, lambda record: record.k).items():
        if has_valid_to:
            member_history = get_satellite_history(key_records, snapshot_timestamps)
            timeline = get_set_timeline([((p, colour), start, end) for _, p, colour, start, end in member_history])
        else:
            timeline = get_timeline(
                key_records, lambda live: frozenset((record.p, record.colour) for record in live), snapshot_timestamps
            )
        history |= {(k, p, colour, start, end) for members, start, end in timeline for p, colour in members}
    return history


def get_effectivity_history(records, snapshot_timestamps, has_valid_to):
    history = set()
    for k, key_records in group_by(records, lambda record: record.k).items():
        if snapshot_timestamps:
            active_keys = get_active_keys_from_snapshots(key_records, snapshot_timestamps)
        elif has_valid_to:
            active_keys = get_active_keys_from_periods(key_records)
        else:
            active_keys = get_active_keys_from_changes(key_records)
        for p in {record.p for record in key_records}:
            states = {timestamp: p in secondary_keys or None for timestamp, secondary_keys in active_keys.items()}
            history |= {(k, p, start, end) for _, start, end in get_periods(states)}
    return history


# Each of the next three takes the records of one driving key, and returns {timestamp: active secondary keys}.


def get_active_keys_from_snapshots(records, snapshot_timestamps):
    return {
        timestamp: {record.p for record in records if record.event_ts == timestamp and not record.is_deleted}
        for timestamp in snapshot_timestamps
    }


def get_active_keys_from_periods(records):
    periods = [
        (p, event_ts, max(record.end_ts for record in latest_records))
        for p, relationship_records in group_by(records, lambda record: record.p).items()
        for event_ts, latest_records in get_latest_records(relationship_records).items()
    ]
    return {timestamp: set(get_active_states(periods, timestamp)) for timestamp in get_boundaries(periods)}


def get_active_keys_from_changes(records):
    """Replays the records in order of event_ts and precedence. `ends` has the end_ts of each active secondary key."""
    active_keys, ends = {}, {}
    timestamps = {record.event_ts for record in records} | {record.end_ts for record in records}
    for timestamp in sorted(timestamps - {MAX_TIMESTAMP}):
        ends = {p: end for p, end in ends.items() if end > timestamp}
        soft_deleted_keys = set()
        current_records = [record for record in records if record.event_ts == timestamp]
        for _, change in sorted(group_by(current_records, lambda record: record.precedence).items()):
            live_ends = {record.p: record.end_ts for record in change if not record.is_deleted}
            if live_ends and set(live_ends) <= soft_deleted_keys:  # A soft-delete update does not replace the set.
                ends |= live_ends
            elif live_ends or any(record.p is None for record in change):
                ends = live_ends
            else:
                ends = {p: end for p, end in ends.items() if p not in {record.p for record in change}}
            soft_deleted_keys |= {record.p for record in change if record.deleted_at and not record.sequence_number}
        active_keys[timestamp] = set(ends)
    return active_keys
