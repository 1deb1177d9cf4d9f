"""A load skips work that its rows do not need, and still inserts the rows of the SQL that `dbt compile` shows."""

import json
import re
from collections import Counter
from random import Random

import pytest

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import get_hash_key
from tests.harness.vault import assert_error, call_macro, day
from tests.runtime.helpers import SEED, get_statement

STG = "ref('stg')"
KEYS = {"k_hk": "k", "p_hk": "p", "kp_hk": ["k_hk", "p_hk"]}
HUB = call_macro("hub", STG, key="k_hk", business_key="k")
SATELLITE = call_macro("satellite", STG, key="k_hk", payload=["colour"])
LOADERS = {
    "hub": HUB,
    "lnk": call_macro("link", STG, key="kp_hk", hubs=["k_hk", "p_hk"]),
    "sat": call_macro("satellite", STG, key="k_hk", payload=["colour"], extra=["note"]),
    "link_sat": call_macro("satellite", STG, key="kp_hk", payload=["colour"]),
    "natural_key_sat": call_macro("satellite", STG, key="k", payload=["colour"]),
    "status": call_macro("status_satellite", STG, key="k_hk", payload=["colour"]),
}
# Without --exhaustive, the loaders that each source type has in addition to hub and sat.
ADDITIONAL_LOADERS = {"incremental": ["lnk", "link_sat"], "snapshot": ["natural_key_sat"], "versioned": ["status"]}
SOURCE_TYPES = {
    "incremental": {"load_ts": "event_ts"},
    "snapshot": {"snapshot": "event_ts", "load_ts": "event_ts"},
    "versioned": {"valid_from": "event_ts", "load_ts": "event_ts"},
}


def generate_extracts(random_generator, key_type):
    """Yields a daily extract of 60 keys, one of them NULL. Each day a few change, disappear, return or are flagged."""

    def format_key(key):
        return random_generator.choice(["k{}", " K{}"]).format(key) if key_type == "text" and key is not None else key

    state = {key: ("red", False) for key in [*range(58), None]} | {58: ("red", True)}
    for day_number in range(1, 20):
        yield [
            (format_key(key), (key or 0) % 3 or None, colour, f"n{day_number}", day(day_number), is_deleted)
            for key, (colour, is_deleted) in state.items()
        ]
        for key in random_generator.sample(range(64), 9):
            state[key] = random_generator.choice([("red", False), ("blue", False), (None, False), ("red", True)])
        for key in random_generator.sample(sorted(filter(None, state)), 2):
            del state[key]


def run_and_get_strategies(vault):
    """Runs dbt, and returns the strategy that each table's load wrote to the debug log."""
    events = []
    assert vault.invoke("run", event_callback=events.append).success, vault.logged_errors
    log = "\n".join(event.info.msg for event in events if event.info.name == "JinjaLogDebug")
    return {name: json.loads(text) for name, text in re.findall(r"hubsat: (\w+) strategy=(.*)", log)}


def load_and_compare(vault, loader_names, rows):
    """Asserts that loading `rows` inserts the result of each loader's compiled SQL, and returns the strategies."""
    vault.replace_source_rows(*rows)
    expected_inserts, rows_before = {}, {}
    for result in vault.run_command("compile", "--exclude", "stg"):
        name = result.node.name
        vault.execute_sql(f"create table vault.expected as {result.node.compiled_code}")
        columns = ", ".join(column for column in vault.get_column_names("expected") if column != "dv_load_id")
        expected_inserts[name] = columns, Counter(vault.get_rows("expected", columns))
        rows_before[name] = Counter(vault.get_rows(name, columns) if vault.get_column_names(name) else [])
        vault.execute_sql("drop table vault.expected")
    strategies = run_and_get_strategies(vault)
    assert set(expected_inserts) == set(strategies) == set(loader_names)
    for name, (columns, new_rows) in expected_inserts.items():
        assert Counter(vault.get_rows(name, columns)) == rows_before[name] + new_rows, name
        last_load = vault.get_rows(f"{name}__loads", "load_number, rows_inserted, table_rows")[-1]
        assert last_load[1:] == (new_rows.total(), vault.count_rows(name)), name
    return strategies


def compare_first_load(vault, loader_names, source_type, key_type, batch_count):
    """Loads `batch_count` extracts in one run. Returns their rows, and the generator of the later extracts."""
    extracts = generate_extracts(Random(f"{SEED} {source_type} {batch_count}"), key_type)
    columns = f"k {key_type}, p integer, colour text, note text, event_ts timestamp, is_deleted boolean"
    vault.create_stage(columns, keys=KEYS, deleted="is_deleted", **SOURCE_TYPES[source_type])
    vault.run()
    vault.write_models(**{name: LOADERS[name] for name in loader_names})
    rows = [row for _ in range(batch_count) for row in next(extracts)]
    strategy = load_and_compare(vault, loader_names, rows)["sat"]
    assert strategy["unique_key_sources"] == ([1] if batch_count == 1 else [])
    # The first load of a versioned source stores every key's unchanged records, so it cannot prune keys.
    assert strategy["key_pruning"] == ("first_batch" if batch_count > 1 and source_type != "versioned" else None)
    return rows, extracts


@pytest.mark.parametrize("source_type", SOURCE_TYPES)
def test_first_load_of_one_batch_inserts_the_rows_of_the_compiled_sql(vault, source_type):
    compare_first_load(vault, ["hub", "sat"], source_type, "integer", batch_count=1)


@pytest.mark.postgres(only=[f"{key_type}-3-{name}" for key_type in ("integer", "text") for name in SOURCE_TYPES])
@pytest.mark.exhaustive(
    only=[
        *(f"integer-1-{name}" for name in SOURCE_TYPES),
        "text-3-incremental",
        "integer-3-snapshot",
        "text-3-versioned",
    ]
)
@pytest.mark.parametrize("source_type", SOURCE_TYPES)
@pytest.mark.parametrize(("key_type", "first_batch_count"), [("integer", 1), ("integer", 3), ("text", 3)])
def test_each_load_inserts_the_rows_of_the_compiled_sql(vault, is_exhaustive, source_type, key_type, first_batch_count):
    names = list(LOADERS) if is_exhaustive else ["hub", "sat", *ADDITIONAL_LOADERS[source_type]]
    first_rows, extracts = compare_first_load(vault, names, source_type, key_type, first_batch_count)
    # One new extract with a duplicate row, in a source that keeps the earlier extracts.
    new_rows = next(extracts)
    strategy = load_and_compare(vault, names, first_rows + new_rows + new_rows[:1])["sat"]
    assert (strategy["batches"], strategy["key_pruning"]) == (["single"], "stored_rows")
    # Two new extracts.
    load_and_compare(vault, names, next(extracts) + next(extracts))
    # A delta of two rows, or one more snapshot.
    skipped_rows = next(extracts)
    strategies = load_and_compare(vault, names, next(extracts)[: None if source_type == "snapshot" else 2])
    assert source_type == "snapshot" or strategies["hub"]["is_small_delta"]
    assert strategies["sat"]["key_pruning" if source_type == "snapshot" else "prunes_history"]
    if source_type == "versioned":
        # Late records, which need their keys' stored rows from the preceding effective timestamp on.
        load_and_compare(vault, names, [(*row[:2], "late", *row[3:]) for row in skipped_rows[2:5]])


@pytest.mark.postgres
@scenario(
    source_columns="k integer, colour text, loaded date",
    stage={"load_ts": "loaded"},
    models={"sat": SATELLITE},
    batches=[
        [(1, "red", day(1)), (1, "red", day(2)), (1, "blue", day(1))],
        [(1, "red", day(1)), (1, "red", day(2)), (1, "blue", day(2))],
        [(1, "red", day(1))],
        [(1, "red", day(2)), (1, "blue", day(2))],
    ],
    failing_batches=[0, 1, 3],
)
def test_conflicting_payloads_raise_in_any_batch_of_a_first_load_and_beside_a_stored_row(result):
    for index, conflict_day in [(0, 1), (1, 2), (3, 2)]:
        message = result.errors[index]["sat"]
        assert_error(message, "conflicting_payloads", " 2 ", f"k_hk {get_hash_key('1')[:8]}", day(conflict_day))


@pytest.mark.postgres
def test_max_deleted_counts_unchanged_keys_as_live(vault):
    vault.create_stage("k integer, colour text, extracted date", snapshot="extracted")
    vault.write_models(sat=SATELLITE)

    def stage_snapshots(key_count_by_day):
        vault.replace_source_rows()
        for day_number, key_count in key_count_by_day.items():
            keys = f"generate_series(1, {key_count}) as keys (k)"
            vault.execute_sql(f"insert into vault.raw select k, 'red', date '2024-01-0{day_number}' from {keys}")

    stage_snapshots({1: 4000, 2: 1500})
    assert_error(vault.run_expecting_error(), "too_many_deletes", " 2500 of 4000 ")
    stage_snapshots({1: 4000, 2: 2800})
    vault.run()
    stage_snapshots({3: 1400})
    assert_error(vault.run_expecting_error(), "too_many_deletes", " 1400 of 2800 ")
    stage_snapshots({3: 1700})
    vault.run()
    assert vault.count_rows("sat") == 4000 + 1200 + 1100


@pytest.mark.postgres
def test_batch_with_the_keys_of_another_is_skipped_only_if_it_is_later(vault):
    vault.create_stage("k integer, loaded date", load_ts="loaded")
    vault.write_hub()
    vault.load_batch((1, day(3)), (2, day(3)), (1, day(2)), (2, day(2)))
    vault.load_batch((1, day(4)), (2, day(4)), (1, day(5)), (3, day(5)))
    assert vault.get_rows("hub", "k, dv_load_ts") == [(1, day(2)), (2, day(2)), (3, day(5))]
    assert vault.get_rows("hub__loads", "load_number, rows_staged") == [(1, 4), (2, 4)]
    vault.execute_sql("delete from vault.hub where k = 2")
    vault.load_batch((1, day(6)), (2, day(6)))
    assert vault.get_rows("hub", "k") == [(1,), (2,), (3,)]


@pytest.mark.postgres
@scenario(
    source_columns="k decimal(38, 0), amount decimal(38, 2), sizes integer[], loaded date",
    stage={"load_ts": "loaded"},
    models={"hub": HUB, "sat": call_macro("satellite", STG, key="k_hk", payload=["amount", "sizes"])},
    batches=[
        [(0, 0, [0], day(1))],
        [(0, -0.01, [0], day(1))],
        [(0, -0.01, [0, 0], day(1))],
        [(-1, 0, [0], day(2))],
    ],
)
def test_batch_checksum_distinguishes_values_that_collide_in_the_engine_hash(result):
    assert result.get_rows("hub", "k") == [(-1,), (0,)]
    assert result.get_rows("sat", "dv_revision", f"k_hk = '{get_hash_key('0')}'") == [(0,), (1,), (2,)]


@pytest.mark.postgres
def test_stage_over_a_relation_that_is_no_dbt_node_loads(vault):
    vault.create_source("k integer")
    vault.insert_rows((1,))
    relation = "api.Relation.create(target.database, 'vault', 'raw')"
    vault.write_models(stg=call_macro("stage", relation, keys={"k_hk": "k"}), hub=HUB)
    vault.run()
    assert vault.get_rows("hub", "k_hk") == [(get_hash_key("1"),)]


def run_with_concurrent_update(vault, update_sql, before_text):
    """Loads sat, and commits `update_sql` just before the first statement that contains `before_text`."""
    pending_updates = [update_sql]

    def modify_source(event):
        if pending_updates and before_text in (get_statement(event) or ""):
            vault.execute_sql(pending_updates.pop())

    assert vault.invoke("run", "--select", "sat", event_callback=modify_source).success
    assert not pending_updates


@pytest.fixture(params=["", "{{ config(pre_hook='select 1') }}"], ids=["no_hook", "user_hook"])
def staged_vault(vault, request):
    """Two staged rows, which a load reads under snapshot isolation. With a user's hook, Postgres copies them."""
    vault.create_stage("k integer, colour text, loaded date", load_ts="loaded")
    vault.load_batch((1, "red", day(1)), (2, "red", day(1)))
    vault.write_models(sat=request.param + SATELLITE)
    return vault


@pytest.mark.postgres
def test_rows_that_change_after_validation_are_left_for_the_next_load(staged_vault):
    update_sql = "update vault.raw set k = 1, colour = 'blue' where k = 2"
    run_with_concurrent_update(staged_vault, update_sql, before_text="hubsat_inserted")
    assert staged_vault.get_rows("sat", "k_hk, colour") == sorted((get_hash_key(key), "red") for key in "12")
    assert_error(staged_vault.run_expecting_error(), "conflicting_payloads", " 2 ")


@pytest.mark.postgres
def test_batch_that_is_replaced_after_it_was_listed_is_not_recorded_as_loaded(staged_vault):
    update_sql = "update vault.raw set loaded = '2024-01-02', colour = 'blue'"
    run_with_concurrent_update(staged_vault, update_sql, before_text="zero_key_count")
    staged_vault.load_batch((1, "red", day(1)), (2, "red", day(1)))
    assert staged_vault.get_rows("sat", "colour, dv_load_ts") == [("red", day(1))] * 2
