"""Real dbt snapshots as sources."""

import pytest
import yaml

from tests.harness.schema_reader import HIGH_DATE, get_hash_key
from tests.harness.vault import assert_error, call_macro, day

pytestmark = pytest.mark.postgres

TIME_ARGUMENTS = {"valid_from": "dbt_valid_from", "valid_to": "dbt_valid_to"}
KEYS = {"k_hk": "k", "p_hk": "p", "l_hk": ["k_hk", "p_hk"]}
COLUMNS = "k text, p text, colour text, updated_at timestamp, removed_at timestamp"
TIMESTAMP_STRATEGY = {"strategy": "timestamp", "updated_at": "updated_at"}
CHECK_STRATEGY = {"strategy": "check", "check_cols": ["colour"]}
NEW_RECORD = {"hard_deletes": "new_record"}
UNCHANGED_ROW = ("K0", "P1", "grey", day(1), None)


def write_snapshots(vault, **configs):
    snapshots = [
        {"name": name, "relation": "source('src', 'raw')", "config": {"unique_key": "k", **config}}
        for name, config in configs.items()
    ]
    vault.write_file("snapshots/snapshots.yml", yaml.safe_dump({"snapshots": snapshots}))


def write_satellite(vault, name, source, **arguments):
    vault.write_models(
        **{
            f"{name}_stage": call_macro("stage", f"ref('{source}')", keys=KEYS, **arguments),
            name: call_macro("satellite", f"ref('{name}_stage')", key="k_hk", payload="colour"),
        }
    )


def build_batch(vault, *rows, selection=()):
    vault.replace_source_rows(UNCHANGED_ROW, *rows)
    vault.run_command("build", *selection)


def snapshot_insert_and_delete(vault):
    """Runs `dbt snapshot` with the key K1, and again without it."""
    for rows in [[("K1", "P1", "red", day(1), None)], []]:
        vault.replace_source_rows(UNCHANGED_ROW, *rows)
        vault.run_command("snapshot")


def get_live_colours(vault, name, column="k_hk"):
    """Returns the colour of each key whose latest stored row is not a delete."""
    rows = vault.get_rows(name, f"{column}, dv_valid_from, dv_revision, dv_deleted, colour")
    return sorted(colour for *_, deleted, colour in {row[0]: row for row in rows}.values() if not deleted)


def test_hard_deletes_end_keys_and_restored_rows_become_current(vault, is_exhaustive):
    vault.create_source(COLUMNS)
    meta_columns = {"dbt_valid_from": "starts", "dbt_valid_to": "ends", "dbt_is_deleted": "is_removed"}
    write_snapshots(
        vault,
        check_snapshot=CHECK_STRATEGY | NEW_RECORD,
        timestamp_snapshot=TIMESTAMP_STRATEGY | NEW_RECORD,
        invalidate_snapshot=TIMESTAMP_STRATEGY | {"hard_deletes": "invalidate"},
        renamed_snapshot=TIMESTAMP_STRATEGY
        | NEW_RECORD
        | {"snapshot_meta_column_names": meta_columns, "dbt_valid_to_current": "cast('2999-01-01' as timestamp)"},
    )
    vault.write_models(passthrough="select * from {{ ref('timestamp_snapshot') }}")
    satellites = {
        "by_check": ("check_snapshot", TIME_ARGUMENTS),
        "by_timestamp": ("timestamp_snapshot", TIME_ARGUMENTS | {"load_ts": "dbt_updated_at"}),
        "by_invalidate": ("invalidate_snapshot", TIME_ARGUMENTS),
        "by_config": ("renamed_snapshot", {}),
        "by_model": ("passthrough", TIME_ARGUMENTS),
        "own_flag": ("timestamp_snapshot", TIME_ARGUMENTS | {"deleted": "colour = 'void'"}),
        "own_time": ("timestamp_snapshot", TIME_ARGUMENTS | {"deleted_at": "removed_at"}),
        "as_extract": ("check_snapshot", {"snapshot": True, "where": "dbt_valid_to is null"}),
    }
    for name, (source, arguments) in satellites.items():
        write_satellite(vault, name, source, **arguments)
    vault.write_models(
        psa=call_macro("psa", "ref('renamed_snapshot')", key="k"), hist=call_macro("history", "ref('by_timestamp')")
    )

    def assert_live_colours(*colours, **colours_by_model):
        actual = {name: get_live_colours(vault, name) for name in satellites}
        actual["psa"] = get_live_colours(vault, "psa", "k")
        assert actual == {name: colours_by_model.get(name, sorted(["grey", *colours])) for name in actual}

    red, green = ("K1", "P1", "red", day(1), None), ("K2", "P1", "green", day(1), None)
    # By default by_timestamp loads every batch, and the other tables only the deletes and the restored rows.
    selection = () if is_exhaustive else ("--select", "resource_type:snapshot", "+by_timestamp")
    build_batch(vault, red, green, selection=selection)
    build_batch(vault, red, ("K2", "P1", "blue", day(3), None), selection=selection)
    build_batch(vault)
    assert_live_colours()
    [(deleted_at,)] = vault.get_rows("timestamp_snapshot", "dbt_valid_from", "k = 'K1' and dbt_is_deleted = 'True'")
    assert vault.get_history() == [("red", day(1), deleted_at)]

    # K2 is restored from a backup that is older than its last version.
    build_batch(vault, red, green, ("K3", "P1", "void", day(1), day(2)))
    assert_live_colours("red", "green", "void", own_flag=["green", "grey", "red"], own_time=["green", "grey", "red"])
    assert vault.get_history() == [("red", day(1), HIGH_DATE)]
    assert vault.get_history("K2") == [
        ("green", day(1), day(3)),
        ("blue", day(3), deleted_at),
        ("green", deleted_at, HIGH_DATE),
    ]

    build_batch(vault, green, selection=selection)
    assert get_live_colours(vault, "by_timestamp") == ["green", "grey"]
    if is_exhaustive:
        assert_live_colours("green")


def test_delete_records_loaded_as_live_rows_are_corrected_by_inserts(vault):
    vault.create_source(COLUMNS)
    write_snapshots(vault, snap=CHECK_STRATEGY | NEW_RECORD)
    link_arguments = {"link": "ref('lnk')", "key": "l_hk", "driver": "k_hk"}
    loaders = {
        "sat": call_macro("satellite", "ref('stg')", key="k_hk", payload="colour"),
        "multi": call_macro("multi_active_satellite", "ref('stg')", key="k_hk", child_key="p", payload="colour"),
        "driven": call_macro("satellite", "ref('stg')", payload="colour", **link_arguments),
        "eff": call_macro("effectivity_satellite", "ref('stg')", **link_arguments),
    }
    vault.write_models(**loaders, lnk=call_macro("link", "ref('stg')", key="l_hk", hubs=["k_hk", "p_hk"]))
    tables = [*loaders, "psa"]
    vault.write_models(**{f"{name}_history": call_macro("history", f"ref('{name}')") for name in tables})
    vault.write_models(driven_history=call_macro("history", "ref('driven')", link="ref('lnk')"))

    def write_source_models(source):
        vault.write_models(
            stg=call_macro("stage", source, keys=KEYS, **TIME_ARGUMENTS),
            psa=call_macro("psa", source, key="k", **TIME_ARGUMENTS),
        )

    def count_current_rows():
        return [vault.count_rows(f"{name}_history where dv_is_current") for name in tables]

    # A source() has no snapshot config, so its delete records load as live rows, as they did in release 0.1.0.
    sources = {"name": "plain", "schema": "vault", "tables": [{"name": "snap"}]}
    vault.write_file("models/plain.yml", yaml.safe_dump({"sources": [sources]}))
    write_source_models("source('plain', 'snap')")
    snapshot_insert_and_delete(vault)
    vault.run()
    assert count_current_rows() == [2] * len(tables)
    initial_rows = {name: set(vault.get_rows(name, "dv_valid_from, dv_revision, dv_load_id")) for name in tables}

    write_source_models("ref('snap')")
    vault.run()
    assert count_current_rows() == [1] * len(tables)
    assert vault.get_rows("sat_history", "k_hk", "dv_is_current") == [(get_hash_key("K0"),)]
    for name in tables:
        assert initial_rows[name] < set(vault.get_rows(name, "dv_valid_from, dv_revision, dv_load_id"))
    row_counts = [vault.count_rows(name) for name in tables]
    vault.run("--select", "stg", "lnk", *tables)
    assert [vault.count_rows(name) for name in tables] == row_counts


def test_stage_raises_if_upstream_model_drops_delete_flag(vault):
    vault.create_source(COLUMNS)
    write_snapshots(vault, snap=CHECK_STRATEGY | NEW_RECORD)
    selected, snapshot = "select k, p, colour, dbt_valid_from, dbt_valid_to", "from {{ ref('snap') }}"
    models = {
        "dropped": f"{selected} {snapshot} -- no dbt_is_deleted",
        "renamed": f"{selected}, dbt_is_deleted as is_deleted {snapshot}",
        "ephemeral": "{{ config(materialized='ephemeral') }} select * " + snapshot,
        "filtered": f"{selected} {snapshot} where dbt_is_deleted = 'False'",
        "listed": f"{selected}, dbt_is_deleted {snapshot}",
    }
    for name, sql in models.items():
        vault.write_models(**{f"{name}_model": sql})
        write_satellite(vault, name, f"{name}_model", **TIME_ARGUMENTS)
    write_satellite(vault, "flagged", "renamed_model", deleted="is_deleted", **TIME_ARGUMENTS)
    snapshot_insert_and_delete(vault)
    errors = vault.run_and_get_errors()
    assert set(errors) == {"dropped_stage", "renamed_stage", "ephemeral_stage"}
    for message in errors.values():
        assert_error(message, "snapshot_delete_flag_missing", "ref('snap')")
    assert [get_live_colours(vault, name) for name in ("filtered", "listed", "flagged")] == [["grey"]] * 3
