"""PITs, bridges and dimensions against a reference and a rebuild, with random late records and changing as-of dates."""

import re
from collections import Counter
from random import Random
from typing import NamedTuple

import pytest

from tests.harness.schema_reader import HIGH_DATE, LOW_DATE, ZERO_KEY, get_hash_key
from tests.harness.vault import call_macro, day
from tests.properties.random_scenarios import SEED

pytestmark = [pytest.mark.postgres, pytest.mark.lakes_exhaustive]

STG, TABLE_CONFIG = "ref('stg')", "{{ config(materialized='table') }}"
KEYS = {"k_hk": "k", "p_hk": "p", "manager_hk": "manager", "kp_hk": ["k", "p"], "km_hk": ["k", "manager"]}
BUSINESS_KEYS, TIMESTAMPS = [f"K{number}" for number in range(12)], range(1, 21)
MANAGER_STEP = "{'link': ref('reports'), 'effectivity': ref('reports_eff'), 'to': 'manager_hk', 'unmatched': 'stay'}"
PRODUCT_STEP = "{'link': ref('lnk'), 'effectivity': ref('eff'), 'to': 'p_hk'}"
AS_OF_MODELS = {
    "pit": call_macro(
        "pit", "ref('hub')", "[ref('colours'), ref('sizes'), ref('tags'), ref('driven')]", "ref('dates')"
    ),
    "link_pit": call_macro("pit", "ref('lnk')", "[ref('driven'), ref('eff')]", "ref('dates')"),
    "bridge": call_macro("bridge", "ref('hub')", f"[{MANAGER_STEP}, {MANAGER_STEP}, {PRODUCT_STEP}]", "ref('dates')"),
}


class Record(NamedTuple):
    k: str
    event_ts: int
    p: str | None
    manager: str | None
    colour: str | None
    size: int | None
    tags: str  # One source row for each character.
    is_deleted: bool


def generate_record(random_generator):
    k, event_ts = random_generator.choice(BUSINESS_KEYS), random_generator.choice(TIMESTAMPS)
    if random_generator.random() < 0.25:
        return Record(k, event_ts, None, None, None, None, "a", True)
    choices = [["P1", "P2", "P3"], [*BUSINESS_KEYS, None, None], ["red", "blue", None], [1, 2, None], ["a", "b", "ab"]]
    return Record(k, event_ts, *map(random_generator.choice, choices), False)


def generate_batch(random_generator, loaded_records):
    """After the first, each batch has a record at a random event_ts and a correction of a loaded record."""
    if not loaded_records:
        return [generate_record(random_generator) for _ in range(60)]
    corrected = random_generator.choice(loaded_records)
    late_record = generate_record(random_generator)
    return [late_record, generate_record(random_generator)._replace(k=corrected.k, event_ts=corrected.event_ts)]


def write_project(vault):
    vault.create_stage(
        "k text, event_ts date, p text, manager text, colour text, size integer, tag text, is_deleted boolean,"
        " sequence_number integer",
        keys=KEYS,
        valid_from="event_ts",
        order_by="sequence_number",
        deleted="is_deleted",
    )
    vault.create_source("dv_as_of date", "calendar")
    driving_key_arguments = {"link": "ref('lnk')", "key": "kp_hk", "driver": "k_hk"}
    satellites = "[ref('colours'), ref('sizes')]"
    vault.write_models(
        hub=call_macro("hub", STG, key="k_hk", business_key="k"),
        lnk=call_macro("link", STG, key="kp_hk", hubs=["k_hk", "p_hk"]),
        reports=call_macro("link", STG, key="km_hk", hubs=["k_hk", "manager_hk"]),
        colours=call_macro("satellite", STG, key="k_hk", payload="colour"),
        sizes=call_macro("satellite", STG, key="k_hk", payload="size", where="size is not null"),
        tags=call_macro("multi_active_satellite", STG, key="k_hk", payload="tag"),
        driven=call_macro("satellite", STG, payload="colour", **driving_key_arguments),
        eff=call_macro("effectivity_satellite", STG, **driving_key_arguments),
        reports_eff=call_macro("effectivity_satellite", STG, link="ref('reports')", key="km_hk", driver="k_hk"),
        dates="select * from {{ source('src', 'calendar') }}",
        dim=call_macro("dimension", "ref('hub')", satellites),
        dim_scd1=call_macro("dimension", "ref('hub')", satellites, scd1="colour", backdate=True),
        **AS_OF_MODELS,
        **{f"{name}_rebuilt": TABLE_CONFIG + sql for name, sql in AS_OF_MODELS.items()},
    )


def get_active_record(records, k, timestamp):
    """Returns the live record of a key at `timestamp`, or None. Of equal event_ts, the last in `records` applies."""
    candidates = [record for record in records if record.k == k and record.event_ts <= timestamp]
    candidates.sort(key=lambda record: record.event_ts)
    return candidates[-1] if candidates and not candidates[-1].is_deleted else None


def list_active_records(records, dates):
    """Returns (k_hk, as-of date, record)."""
    return [
        (get_hash_key(k), day(date), record)
        for k in BUSINESS_KEYS
        for date in dates
        if (record := get_active_record(records, k, date))
    ]


def filter_by_size(records):
    """Applies the `where` of the satellite `sizes`."""
    return [record for record in records if record.size]


def get_link_key(record):
    return get_hash_key(f"{record.k}||{record.p}")


def fetch_referenced_rows(vault, pit, key, satellite, columns, satellite_key="k_hk"):
    """Returns the satellite rows that a PIT refers to, without the ghost record. Every PIT row must refer to one."""
    suffixes = {satellite_key: "key", "dv_valid_from": "valid_from", "dv_revision": "revision"}
    condition = " and ".join(f"s.{column} = p.{satellite}_{suffix}" for column, suffix in suffixes.items())
    rows = vault.get_rows(
        f"{pit} as p join vault.{satellite} as s on {condition}", f"s.dv_revision, p.{key}, dv_as_of, {columns}"
    )
    assert len({row[1:3] for row in rows}) == vault.count_rows(pit)
    return Counter(row[1:] for row in rows if row[0] >= 0)


def assert_pits_match_reference(vault, records, dates):
    active_records = list_active_records(records, dates)
    assert fetch_referenced_rows(vault, "pit", "k_hk", "colours", "colour") == Counter(
        (k_hk, date, record.colour) for k_hk, date, record in active_records
    )
    assert fetch_referenced_rows(vault, "pit", "k_hk", "sizes", "size") == Counter(
        (k_hk, date, record.size) for k_hk, date, record in list_active_records(filter_by_size(records), dates)
    )
    assert fetch_referenced_rows(vault, "pit", "k_hk", "tags", "tag") == Counter(
        (k_hk, date, tag) for k_hk, date, record in active_records for tag in record.tags
    )
    assert fetch_referenced_rows(vault, "pit", "k_hk", "driven", "kp_hk, colour", "kp_hk") == Counter(
        (k_hk, date, get_link_key(record), record.colour) for k_hk, date, record in active_records
    )
    assert fetch_referenced_rows(vault, "link_pit", "kp_hk", "driven", "colour", "kp_hk") == Counter(
        (get_link_key(record), date, record.colour) for _, date, record in active_records
    )
    assert fetch_referenced_rows(vault, "link_pit", "kp_hk", "eff", "dv_deleted", "kp_hk") == Counter(
        (get_link_key(record), date, False) for _, date, record in active_records
    )
    allowed = {(get_hash_key(record.k), day(date)) for record in records for date in dates if record.event_ts <= date}
    rows = vault.get_rows("pit", "k_hk, dv_as_of")
    assert len(set(rows)) == len(rows) and set(rows) <= allowed


def assert_bridge_matches_reference(vault, records, dates):
    expected = []
    for k in BUSINESS_KEYS:
        for date in dates:
            path = [k]
            for _ in range(2):
                record = get_active_record(records, path[-1], date)
                path.append(record.manager if record and record.manager else path[-1])
            if last_record := get_active_record(records, path[-1], date):
                expected.append((day(date), *map(get_hash_key, path), get_hash_key(last_record.p)))
    assert vault.get_rows("bridge", "dv_as_of, k_hk, manager_hk, manager_hk_2, p_hk") == sorted(expected)


def get_dimension_rows(timestamps, states):
    """Returns (*state, valid_from, valid_to) for each run of equal states, except for the state None."""
    changes = [
        (timestamp, state)
        for timestamp, state, previous_state in zip(timestamps, states, [None, *states], strict=False)
        if state != previous_state
    ]
    ends = [timestamp for timestamp, _ in changes[1:]] + [HIGH_DATE]
    return [(*state, start, end) for (start, state), end in zip(changes, ends, strict=False) if state]


def backdate_first_record(records):
    """Replaces the leading None items with the first record."""
    first_index = next((index for index, record in enumerate(records) if record), 0)
    return [records[first_index]] * first_index + records[first_index:]


def get_scd2_rows(k, colour_records, size_records, hub_valid_from):
    """From `hub_valid_from` until its first satellite row, a key has NULL attributes."""
    states = [
        (colour or size) and (k, colour and colour.colour, size and size.size)
        for colour, size in zip(colour_records, size_records, strict=True)
    ]
    first_ts = next((timestamp for timestamp, state in zip(TIMESTAMPS, states, strict=True) if state), TIMESTAMPS.stop)
    states = [
        (k, None, None) if hub_valid_from <= day(timestamp) and timestamp < first_ts else state
        for timestamp, state in zip(TIMESTAMPS, states, strict=True)
    ]
    return get_dimension_rows(map(day, TIMESTAMPS), states)


def get_backdated_scd1_rows(k, colour_records, size_records):
    last_colour = next((record.colour for record in reversed(colour_records) if record), None)
    states = [
        (colour or size) and (k, last_colour, size and size.size)
        for colour, size in zip(backdate_first_record(colour_records), backdate_first_record(size_records), strict=True)
    ]
    rows = get_dimension_rows([LOW_DATE, *map(day, TIMESTAMPS[1:])], states)
    return rows or [(k, None, None, LOW_DATE, HIGH_DATE)]


def assert_dimensions_match_reference(vault, records):
    ghost_row = (None, None, None, LOW_DATE, HIGH_DATE)
    expected = {"dim": [ghost_row], "dim_scd1": [ghost_row]}
    hub_valid_from = dict(vault.get_rows("hub", "k, dv_valid_from"))
    for k in {record.k for record in records}:
        colour_records = [get_active_record(records, k, timestamp) for timestamp in TIMESTAMPS]
        size_records = [get_active_record(filter_by_size(records), k, timestamp) for timestamp in TIMESTAMPS]
        expected["dim"] += get_scd2_rows(k, colour_records, size_records, hub_valid_from[k])
        expected["dim_scd1"] += get_backdated_scd1_rows(k, colour_records, size_records)
    for name, expected_rows in expected.items():
        assert Counter(vault.get_rows(name, "k, colour, size, dv_valid_from, dv_valid_to")) == Counter(expected_rows)
        rows = vault.get_rows(name, "dv_version_key, k_hk, dv_valid_from")
        assert [version_key for version_key, _, _ in rows] == [
            ZERO_KEY if k_hk == ZERO_KEY else get_hash_key(f"{k_hk.upper()}||{valid_from.isoformat()}")
            for _, k_hk, valid_from in rows
        ]


def test_incremental_marts_match_reference_and_rebuild(vault, batch_count):
    write_project(vault)
    vault.variables = {"hubsat_ghost_records": True}
    random_generator, loaded_records, log_lines = Random(SEED), [], []
    for batch_index in range(batch_count):
        batch = generate_batch(random_generator, loaded_records)
        dates = [date for date in range(15 + batch_index) if date > 3 * batch_index or date % 3 == 0]
        rows = [
            (record.k, day(record.event_ts), *record[2:6], tag, record.is_deleted, sequence_number)
            for sequence_number, record in enumerate(batch, start=len(loaded_records))
            for tag in record.tags
        ]
        vault.replace_source_rows(*rows)
        vault.replace_source_rows(*[(day(date),) for date in dates], to="calendar")
        loaded_records += batch
        log_lines += [line for line in vault.run_and_get_logs() if " dates " in line]
        assert_pits_match_reference(vault, loaded_records, dates)
        assert_bridge_matches_reference(vault, loaded_records, dates)
        assert_dimensions_match_reference(vault, loaded_records)
        for name in AS_OF_MODELS:
            columns = ", ".join(vault.get_column_names(name)[:-1])
            assert vault.get_rows(name, columns) == vault.get_rows(f"{name}_rebuilt", columns)
    # At least one run must have kept some dates and rebuilt others that a late record invalidated.
    date_counts = [[int(count) for count in re.findall(r"=(\d+)", line)] for line in log_lines]
    assert any(kept and removed > 2 and built > 1 for kept, removed, built in date_counts)
