"""Satellites over `psa_join`, with random changes, late records and corrections on every side of the join."""

from collections import Counter
from random import Random
from typing import NamedTuple

import pytest

from tests.harness.vault import call_macro, day
from tests.properties import reference
from tests.properties.helpers import (
    ALL_TABLES,
    KEYS,
    LINK,
    SatelliteProject,
    get_day_number,
    invalidate_batch_checksums,
)
from tests.properties.random_scenarios import MAX_BATCH_COUNT, SEED, SOURCE_TYPES, generate_batches

pytestmark = pytest.mark.lakes_exhaustive

SCENARIO_COUNT = 150
TIME_ARGUMENTS = {"valid_from": "event_ts", "load_ts": "loaded_at", "deleted": "is_deleted", "order_by": "batch_index"}
JOIN_KEYS = {"k_hk": "k", "g_hk": "g", "kg_hk": ["k_hk", "g_hk"], "kt_hk": ["k", "t"]}
PAYLOAD = ["name", "label", "title"]
# The first lookup is on part of a key, with a filter. The second is on a whole key, which is a column of the first.
LOOKUPS = (
    "[{'psa': ref('psa_types'), 'on': 't', 'columns': ['label', 'g'], 'where': \"lang = 'EN'\"},"
    " {'psa': ref('psa_groups'), 'on': 'g', 'columns': 'title'}]"
)
JOIN_MODELS = {
    "bidirectional": call_macro("psa_join", "ref('psa_customers')", LOOKUPS, bidirectional=True),
    "unidirectional": call_macro("psa_join", "ref('psa_customers')", LOOKUPS),
    "from_stage": call_macro("psa_join", "ref('stg_customers')", LOOKUPS),
}
STG = "ref('stg_bidirectional')"
DRIVING_KEY_ARGUMENTS = {"link": LINK, "key": "kg_hk", "driver": "k_hk"}
LOADERS = {
    **{f"sat_{name}": ("satellite", f"ref('stg_{name}')", {"key": "k_hk", "payload": PAYLOAD}) for name in JOIN_MODELS},
    "eff": ("effectivity_satellite", STG, DRIVING_KEY_ARGUMENTS),
    "driven": ("satellite", STG, {**DRIVING_KEY_ARGUMENTS, "payload": "title"}),
    "sat_by_type": ("satellite", STG, {"key": "kt_hk", "payload": "name"}),
}


class Change(NamedTuple):
    table: str
    key: tuple
    values: tuple
    event_ts: int
    batch_index: int
    is_deleted: bool


def generate_changes():
    """Returns change records of customers, their types and the types' groups. Each scenario has its own keys."""
    random_generator, changes = Random(SEED), {}
    for number in range(SCENARIO_COUNT):
        types, groups = [f"T{number}A", f"T{number}B"], [f"G{number}A", f"G{number}B"]
        choices_by_table = {
            "customers": ([[f"K{number}A", f"K{number}B"]], [["Ana", "Ben"], [*types, None]]),
            "types": ([types, ["EN", "EN", "DE"]], [["good", "bad"], [*groups, None]]),
            "groups": ([groups], [["north", "south"]]),
        }
        for batch_index in range(MAX_BATCH_COUNT):
            for table, choices in choices_by_table.items():
                for _ in range(random_generator.randint(0, 3)):
                    key, values = (tuple(map(random_generator.choice, columns)) for columns in choices)
                    event_ts, is_deleted = random_generator.randint(1, 8), random_generator.random() < 0.15
                    change = Change(table, key, values, event_ts, batch_index, is_deleted)
                    changes[table, key, event_ts, batch_index] = change
    return list(changes.values())


class ReferenceJoin:
    """Computes the expected histories from `changes`, in which those of one key are in batch order."""

    def __init__(self, changes):
        self.states = {
            key: {change.event_ts: None if change.is_deleted else change.values for change in key_changes}
            for key, key_changes in reference.group_by(changes, lambda change: change.key).items()
        }
        self.timelines = {key: reference.get_periods(states) for key, states in self.states.items()}
        self.customer_keys = [key[0] for key in self.states if key[0].startswith("K")]

    def get_values(self, key, timestamp, column_count):
        active_states = reference.get_active_states(self.timelines.get(key, []), timestamp)
        return active_states[0] if active_states else (None,) * column_count

    def get_joined_row(self, k, timestamp):
        name, t = self.get_values((k,), timestamp, 2)
        label, g = self.get_values((t, "EN"), timestamp, 2)
        (title,) = self.get_values((g,), timestamp, 1)
        return name and {"name": name, "t": t, "label": label, "g": g, "title": title}

    def get_history(self, columns, get_timestamps=lambda k: range(1, 9)):
        """`get_timestamps` returns the timestamps at which a customer is joined."""
        history = Counter()
        for k in self.customer_keys:
            rows = {timestamp: self.get_joined_row(k, timestamp) for timestamp in get_timestamps(k)}
            states = {timestamp: row and tuple(row[column] for column in columns) for timestamp, row in rows.items()}
            history.update((k, *state, start, end) for state, start, end in reference.get_periods(states))
        return history

    def get_history_by_type(self):
        """The key is (customer, type). A new type does not end the previous key, and a delete ends only the last."""
        states_by_key = {}
        for k in self.customer_keys:
            for (name, t), start, end in self.timelines[k,]:
                states_by_key.setdefault((k, t), {})[start] = name
                if end < reference.MAX_TIMESTAMP and not self.get_joined_row(k, end):
                    states_by_key[k, t][end] = None
        return Counter(
            (*key, *period) for key, states in states_by_key.items() for period in reference.get_periods(states)
        )


@pytest.fixture
def virtual_names(engine, is_exhaustive):
    """The satellites that are also built as views. Spark takes over ten minutes to plan those on a link key."""
    if not is_exhaustive:
        return ["sat_unidirectional", "eff"]
    link_satellites = [] if engine.name == "spark" else ["eff", "driven", "sat_by_type"]
    return ["sat_bidirectional", "sat_unidirectional", *link_satellites]


def write_project(vault, virtual_names):
    time_columns = "event_ts date, loaded_at date, is_deleted boolean, batch_index integer"
    for name, columns, key in [
        ("customers", "k text, name text, t text", "k"),
        ("types", "t text, lang text, label text, g text", ["t", "lang"]),
        ("groups", "g text, title text", "g"),
    ]:
        vault.create_source(f"{columns}, {time_columns}", f"raw_{name}")
        psa = call_macro("psa", f"source('src', 'raw_{name}')", key=key, **TIME_ARGUMENTS)
        vault.write_models(**{f"psa_{name}": psa})
    vault.write_models(
        stg_customers=call_macro("stage", "source('src', 'raw_customers')", **TIME_ARGUMENTS),
        hub=call_macro("hub", STG, key="k_hk", business_key="k"),
        lnk=call_macro("link", STG, key="kg_hk", hubs=["k_hk", "g_hk"], extra=["k", "g"]),
        lnk_type=call_macro("link", STG, key="kt_hk", hubs=["k", "t"]),
    )
    for name, sql in JOIN_MODELS.items():
        stage = call_macro("stage", f"ref('join_{name}')", keys=JOIN_KEYS)
        vault.write_models(**{f"join_{name}": sql, f"stg_{name}": stage})
    for name, (macro, source, arguments) in LOADERS.items():
        link = {"link": LINK} if "link" in arguments else {}
        for virtual in (False, True) if name in virtual_names else (False,):
            model_name = f"{name}_view" if virtual else name
            vault.write_models(**{model_name: call_macro(macro, source, virtual=virtual, **arguments)})
            history = call_macro("history", f"ref('{model_name}')", **link)
            vault.write_file(f"models/read/{model_name}_history.sql", history)


def stage_batch(vault, changes, batch_index):
    for table in ("customers", "types", "groups"):
        # raw_customers retains every batch, for join_from_stage. Each table has other load_ts values.
        staged_indexes = range(batch_index + 1) if table == "customers" else [batch_index]
        rows = [
            (*key, *values, day(event_ts), day(20 + index * len(table)), is_deleted, index)
            for change_table, key, values, event_ts, index, is_deleted in changes
            if change_table == table and index in staged_indexes
        ]
        vault.replace_source_rows(*rows, to=f"raw_{table}")


def assert_history(vault, name, parent_join, columns, expected):
    relation = f"{name}_history as h left join vault.{parent_join}"
    rows = vault.get_rows(relation, f"{columns}, h.dv_valid_from, h.dv_valid_to")
    actual = Counter((*values, get_day_number(start), get_day_number(end)) for *values, start, end in rows)
    assert len(expected) > SCENARIO_COUNT
    assert (sorted(actual - expected, key=str)[:5], sorted(expected - actual, key=str)[:5]) == ([], []), name


@pytest.mark.postgres
def test_satellites_over_joins_match_reference_join(vault, is_exhaustive, virtual_names):
    # The second batch already has late records and corrections for every table.
    batch_count = MAX_BATCH_COUNT if is_exhaustive else 2
    changes = [change for change in generate_changes() if change.batch_index < batch_count]
    write_project(vault, virtual_names)
    for batch_index in range(batch_count):
        stage_batch(vault, changes, batch_index)
        vault.run("--exclude", "read", "*_view")
    row_counts = [vault.count_rows(name) for name in LOADERS]
    invalidate_batch_checksums(vault, LOADERS)
    # In a run that does not build the joins, each satellite reads its whole join.
    vault.run("--select", *LOADERS, "read", "*_view")
    assert [vault.count_rows(name) for name in LOADERS] == row_counts

    join, hub, columns = ReferenceJoin(changes), "hub using (k_hk)", "k, name, label, title"
    psa_rows = reference.group_by(
        vault.get_rows("psa_customers", "k, cast(dv_valid_from as timestamp)"), lambda row: row[0]
    )

    def get_psa_timestamps(k):
        return {get_day_number(valid_from) for _, valid_from in psa_rows[k]}

    expected = {
        "sat_from_stage": (hub, columns, join.get_history(PAYLOAD, lambda k: join.states[k,])),
        "sat_bidirectional": (hub, columns, join.get_history(PAYLOAD)),
        "sat_unidirectional": (hub, columns, join.get_history(PAYLOAD, get_psa_timestamps)),
        "eff": ("lnk using (kg_hk)", "k, g", join.get_history(["g"])),
        "driven": ("lnk using (kg_hk)", "k, g, title", join.get_history(["g", "title"])),
        "sat_by_type": ("lnk_type using (kt_hk)", "k, t, name", join.get_history_by_type()),
    }
    for name in LOADERS:
        assert_history(vault, name, *expected[name])
    for name in virtual_names:
        assert_history(vault, f"{name}_view", *expected[name])


@pytest.mark.exhaustive(only=["historized_with_load_ts", "incremental", "snapshot_with_load_ts"])
@pytest.mark.parametrize(
    "source_type_name", ["historized_with_load_ts", "replicated", "incremental", "snapshot_with_load_ts"]
)
def test_join_that_changes_load_ts_preserves_sets_and_precedence(vault, batch_count, is_exhaustive, source_type_name):
    source_type = SOURCE_TYPES[source_type_name]
    project = SatelliteProject(vault, source_type, ALL_TABLES if is_exhaustive else ["multi", "driven"])
    vault.create_source("p text, label text, event_ts date, loaded_at date", "labels")
    vault.write_models(
        stg_raw=call_macro("stage", "source('src', 'raw')", keys=KEYS, **source_type.stage_arguments),
        psa=call_macro("psa", "source('src', 'labels')", key="p", valid_from="event_ts", load_ts="loaded_at"),
        stg=call_macro("psa_join", "ref('stg_raw')", "{'psa': ref('psa'), 'on': 'p', 'columns': 'label'}"),
    )
    batches = generate_batches(source_type, batch_count)
    for index, batch in enumerate(batches):
        vault.insert_rows((f"P{index % 2 + 1}", f"label {index}", day(3 * index), day(7 + 4 * index)), to="labels")
        project.load_batch(batch)
    project.assert_histories_match_reference(batches)
