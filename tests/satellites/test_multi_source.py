"""Satellites with several sources, each of which has its own payload columns."""

from functools import partial

import pytest

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import HIGH_DATE, ZERO_KEY
from tests.harness.vault import assert_error, call_macro, day

NAMES, COLOURS = "{'source': ref('names'), 'payload': ['name']}", "{'source': ref('colours'), 'payload': ['colour']}"


def get_source_columns(payload_column):
    return f"k text, {payload_column} text, event_ts date, is_deleted boolean"


def get_source_stage(table):
    source = f"source('src', '{table}')"
    return call_macro("stage", source, keys={"k_hk": "k"}, valid_from="event_ts", deleted="is_deleted")


def get_satellite_model(*sources, key="k_hk"):
    return call_macro("satellite", f"[{', '.join(sources)}]", key=key)


def make_batch(names=(), colours=(), **others):
    """Returns rows by source table. Each argument lists (k, value, day number), where the value None is a delete."""
    return {
        f"raw_{name}": [(k, value, day(number), value is None) for k, value, number in records]
        for name, records in {"names": names, "colours": colours, **others}.items()
    }


def load_sources(vault, **records):
    for table, rows in make_batch(**records).items():
        vault.replace_source_rows(*rows, to=table)
    vault.run()


SOURCE_COLUMNS = {"raw_names": get_source_columns("name"), "raw_colours": get_source_columns("colour")}
MODELS = {
    "names": get_source_stage("raw_names"),
    "colours": get_source_stage("raw_colours"),
    "sat": get_satellite_model(NAMES, COLOURS),
    "hist": call_macro("history", "ref('sat')"),
}
multi_source_scenario = partial(scenario, source_columns=SOURCE_COLUMNS, models=MODELS)


@pytest.fixture
def vault(vault):
    for table, columns in SOURCE_COLUMNS.items():
        vault.create_source(columns, table)
    vault.write_models(**MODELS)
    return vault


@multi_source_scenario(
    batches=[
        make_batch(names=[("K1", "Ana", 1)]),
        make_batch(colours=[("K1", "red", 2)]),
        make_batch(names=[("K1", "Anna", 3)], colours=[("K1", "blue", 3)]),
        make_batch(names=[("K1", None, 4)]),
        *[make_batch(colours=[("K1", None, 5)])] * 2,
    ]
)
def test_new_row_inherits_other_columns_and_key_is_deleted_when_all_sources_delete_it(result):
    assert result.count_rows("sat") == 5
    assert result.get_history(payload="name, colour") == [
        ("Ana", None, day(1), day(2)),
        ("Ana", "red", day(2), day(3)),
        ("Anna", "blue", day(3), day(4)),
        (None, "blue", day(4), day(5)),
    ]


@multi_source_scenario(
    batches=[
        make_batch(names=[("K1", "Ana", 1), ("K1", "Ana", 4)], colours=[("K1", "red", 3)]),
        make_batch(names=[("K1", "Anna", 2)]),
    ]
)
def test_late_arriving_record_propagates_to_later_rows_that_are_no_longer_staged(result):
    assert result.get_history(payload="name, colour") == [
        ("Ana", None, day(1), day(2)),
        ("Anna", None, day(2), day(3)),
        ("Anna", "red", day(3), day(4)),
        ("Ana", "red", day(4), HIGH_DATE),
    ]


@pytest.mark.postgres
@multi_source_scenario(
    batches=[
        make_batch(names=[("K1", "Ana", 1)]),
        make_batch(names=[("K1", "Anna", 2)], colours=[("K1", "red", 2), ("K1", "blue", 2)]),
    ],
    failing_batches=[1],
)
def test_error_in_one_source_rolls_back_all_sources(result):
    assert_error(result.errors[1]["sat"], "conflicting_payloads", "in sat:", " 2 ")
    assert result.count_rows(f"sat__from_{result.prefix}names") == result.count_rows("sat") == 1


@multi_source_scenario(
    models={**MODELS, "sat": get_satellite_model(NAMES, COLOURS, key="k")},
    batches=[make_batch(names=[("k1", "Ana", 1)]), make_batch(colours=[(" K1", "red", 2)])],
)
def test_natural_key_is_normalized_across_sources(result):
    assert result.get_rows("hist", "k, name, colour") == [("k1", "Ana", None), ("k1", "Ana", "red")]


def test_sources_can_be_added_and_reordered_but_not_removed(vault):
    load_sources(vault, names=[("K1", "Ana", 1)], colours=[("K1", "red", 1), (None, "grey", 1)])
    vault.create_source(get_source_columns("size"), "raw_sizes")
    vault.write_models(
        sizes=get_source_stage("raw_sizes"),
        sat=get_satellite_model("{'source': ref('sizes'), 'payload': 'size'}", COLOURS, NAMES),
    )
    load_sources(vault, sizes=[("K1", "big", 2)])
    assert vault.get_history(payload="name, colour, size") == [
        ("Ana", "red", None, day(1), day(2)),
        ("Ana", "red", "big", day(2), HIGH_DATE),
    ]
    assert vault.get_rows("sat", "name, colour", f"k_hk = '{ZERO_KEY}'") == [(None, "grey")]

    vault.execute_sql("delete from vault.sat__from_names")
    assert_error(vault.run_expecting_error(), "source_history_lost", "sat__from_names")
    vault.write_models(sat=get_satellite_model(COLOURS, NAMES))
    assert_error(vault.run_expecting_error(), "satellite_source_removed", "sizes")


@pytest.mark.parametrize(
    "statement", ["delete from vault.sat", "drop table vault.sat cascade"], ids=["emptied", "dropped"]
)
def test_lost_table_is_restored_from_source_satellites_until_full_refresh(vault, statement):
    load_sources(vault, names=[("K1", "Ana", 1)], colours=[("K1", "red", 1)])
    vault.execute_sql(statement)
    load_sources(vault)
    assert vault.get_history(payload="name, colour") == [("Ana", "red", day(1), HIGH_DATE)]
    vault.run("--full-refresh", "--exclude", "hist", hubsat_allow_full_refresh=["sat"])
    assert vault.count_rows("sat") == vault.count_rows("sat__from_names") == 0


def test_moving_column_to_another_source_raises(vault):
    load_sources(vault, names=[("K1", "Ana", 1)], colours=[("K1", "red", 1)])
    vault.write_models(
        sat=get_satellite_model(
            "{'source': ref('names'), 'payload': 'colour', 'columns': {'colour': 'name'}}",
            "{'source': ref('colours'), 'payload': 'is_deleted'}",
        )
    )
    assert_error(vault.run_expecting_error(), "column_source_changed", "'colour'", "colours")


def test_show_previews_next_load_without_writing(vault):
    def show_satellite():
        return vault.run_command("show", "--select", "sat")[0].agate_table

    vault.insert_rows(("K1", "Ana", day(1), False), to="raw_names")
    vault.run("--exclude", "sat+")
    assert [row["name"] for row in show_satellite()] == ["Ana"]
    vault.run("--exclude", "hist")
    vault.insert_rows(("K1", "red", day(2), False), to="raw_colours")
    assert [(row["name"], row["colour"]) for row in show_satellite()] == [("Ana", "red")]
    assert vault.count_rows("sat__from_colours") == 0
