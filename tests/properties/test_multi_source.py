"""Random batches of two source types, loaded into one multi-source satellite."""

import pytest

from tests.harness.vault import call_macro
from tests.properties import reference
from tests.properties.helpers import IS_LIVE_PERIOD, SOURCE_COLUMNS, assert_periods_equal, fetch_periods, get_source_row
from tests.properties.random_scenarios import SCENARIO_COUNT, SOURCE_TYPES, generate_batches

pytestmark = pytest.mark.lakes_exhaustive


def merge_histories(histories):
    """Returns (k, p, *the colour in each history, valid_from, valid_to). A key is live while any history has it."""
    rows_by_key = [reference.group_by(history, lambda row: row[:2]) for history in histories]
    merged_history = []
    for key in set().union(*rows_by_key):
        timelines = [[row[2:] for row in rows[key]] for rows in rows_by_key]
        states = {}
        for timestamp in reference.get_boundaries(*timelines):
            active_colours = [reference.get_active_states(timeline, timestamp) for timeline in timelines]
            state = tuple(colours[0] if colours else None for colours in active_colours)
            states[timestamp] = state if any(active_colours) else None
        merged_history += [(*key, *colours, start, end) for colours, start, end in reference.get_periods(states)]
    return merged_history


@pytest.mark.postgres(only=["cdc-snapshot"])
@pytest.mark.exhaustive(only=["historized-incremental"])
@pytest.mark.parametrize(("north_type", "south_type"), [("cdc", "snapshot"), ("historized", "incremental")])
def test_multi_source_satellite_equals_merged_source_histories(vault, batch_count, north_type, south_type):
    source_types = {"north": SOURCE_TYPES[north_type], "south": SOURCE_TYPES[south_type]}
    batches = {name: generate_batches(source_type, batch_count) for name, source_type in source_types.items()}
    sources = []
    for name, source_type in source_types.items():
        vault.create_source(SOURCE_COLUMNS, f"raw_{name}")
        vault.write_models(**{name: call_macro("stage", f"source('src', 'raw_{name}')", **source_type.stage_arguments)})
        sources.append(f"{{'source': ref('{name}'), 'payload': '{name}', 'columns': {{'{name}': 'colour'}}}}")
    vault.write_models(
        sat=call_macro(
            "satellite", f"[{', '.join(sources)}]", key=["k", "p"], end_dates=vault.supports_updates, max_deleted=1
        ),
        hist=call_macro("history", "ref('sat')"),
    )
    for batch_index in range(batch_count):
        for name in source_types:
            vault.replace_source_rows(*map(get_source_row, batches[name][batch_index]), to=f"raw_{name}")
        vault.run()

    expected = merge_histories(
        reference.get_satellite_history(*reference.get_effective_records(source_type, batches[name]))
        for name, source_type in source_types.items()
    )
    assert len(expected) > SCENARIO_COUNT
    for relation, where in [("hist", "true"), *([("sat", IS_LIVE_PERIOD)] if vault.supports_updates else [])]:
        actual = fetch_periods(vault, relation, "k, p, north, south", where)
        assert_periods_equal(relation, actual, expected, batches["north"] + batches["south"])
