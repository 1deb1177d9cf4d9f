"""Incomplete change records: key-only deletes, changes of single set members, and ties of a relationship."""

import pytest

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import HIGH_DATE
from tests.harness.vault import assert_error, call_macro, day, get_stage_model

pytestmark = pytest.mark.postgres

KEYS = {"policy_hk": "policy", "customer_hk": "customer", "l_hk": ["policy_hk", "customer_hk"]}
STG = "ref('stg')"
LINK = call_macro("link", STG, key="l_hk", hubs=["policy_hk", "customer_hk"])
LINK_ARGUMENTS = {"link": "ref('lnk')", "key": "l_hk"}
CHANGE_COLUMNS = "op text, policy text, customer text, colour text, event_ts timestamp"
CHANGE_ARGUMENTS = {"valid_from": "event_ts", "deleted": "op = 'd'"}


def assert_failed_models(errors, code, *model_names):
    assert set(errors) == set(model_names)
    for message in errors.values():
        assert_error(message, code)


def get_satellite(source=STG, **arguments):
    return call_macro("satellite", source, **{"payload": "colour", **arguments})


SATELLITES_THAT_NEED_CUSTOMER = {
    "by_link": get_satellite(key="l_hk", payload=["colour", "policy", "op"]),
    "by_hub_keys": get_satellite("ref('stg_hash_keys')", key="l_hk"),
    "by_columns": get_satellite(key=["policy", "customer"]),
    "status": call_macro("status_satellite", STG, key="l_hk"),
    "multi": call_macro("multi_active_satellite", STG, key="customer_hk", child_key="policy", payload="colour"),
    "customer_eff": call_macro("effectivity_satellite", STG, driver="customer_hk", **LINK_ARGUMENTS),
    "customer_driven": get_satellite(driver="customer_hk", **LINK_ARGUMENTS),
}
SATELLITES_THAT_NEED_ONLY_POLICY = {
    "by_policy": get_satellite(key="policy_hk"),
    "policy_eff": call_macro("effectivity_satellite", STG, driver="policy_hk", **LINK_ARGUMENTS),
    "policy_driven": get_satellite(driver="policy_hk", **LINK_ARGUMENTS),
    "by_psa": get_satellite("ref('stg_psa')", key="l_hk"),
}


@scenario(
    source_columns=CHANGE_COLUMNS,
    stage={"keys": KEYS, **CHANGE_ARGUMENTS},
    models={
        "lnk": LINK,
        "stg_hash_keys": get_stage_model(keys=KEYS, exclude=["policy", "customer"], **CHANGE_ARGUMENTS),
        "psa": call_macro("psa", "source('src', 'raw')", key="policy", extra="op", **CHANGE_ARGUMENTS),
        "stg_psa": call_macro("stage", "ref('psa')", keys=KEYS),
        **SATELLITES_THAT_NEED_CUSTOMER,
        **SATELLITES_THAT_NEED_ONLY_POLICY,
    },
    batches=[[("c", "P1", "C1", "red", day(1))], [("d", "P1", None, "", day(2))]],
    failing_batches=[1],
)
def test_key_only_delete_raises_where_it_would_leave_row_current(result):
    errors = result.errors[1]
    assert_failed_models(errors, "key_only_delete", *SATELLITES_THAT_NEED_CUSTOMER)
    assert_error(errors["by_link"], "key_only_delete", "(policy P1, customer None)", day(2), "hubsat.psa")
    assert {result.count_rows(name) for name in SATELLITES_THAT_NEED_CUSTOMER} == {1}
    for name in SATELLITES_THAT_NEED_ONLY_POLICY:
        assert result.get_rows(name, "dv_valid_from, dv_deleted") == [(day(1), False), (day(2), True)]


@scenario(
    source_columns=CHANGE_COLUMNS,
    stage={"keys": KEYS, **CHANGE_ARGUMENTS},
    models={"by_link": get_satellite(key="l_hk"), "by_columns": get_satellite(key=["policy", "customer"])},
    batches=[
        [
            ("c", "P1", None, "red", day(1)),
            ("c", "P2", None, "blue", day(1)),
            ("d", "P2", None, None, day(2)),
            ("d", "P3", None, "a whole row", day(2)),
            ("d", "P4", "C1", None, day(2)),
        ],
        *[[("d", "P1", None, None, day(3))]] * 2,
    ],
)
def test_delete_of_unknown_key_or_key_with_null_part_loads(result):
    for name in ("by_link", "by_columns"):
        assert result.get_rows(name, "colour, dv_valid_from", "dv_deleted") == [("blue", day(2)), ("red", day(3))]


# For each model, the rows (kind, city, day number, lsn) of two batches. A row whose city is None is a delete.
FULL_SET = [("home", "Oslo", 1, 1), ("work", "Bern", 1, 1)]
PARTIAL_SET_BATCHES = {
    "same_time": (FULL_SET, [("home", "Rome", 2, 2), ("work", "Graz", 2, 3)]),
    "two_runs": ([("home", "Oslo", 1, 1)], [("work", "Bern", 1, 2)]),
    "later_time": ([("home", "Oslo", 1, 1)], [("work", "Bern", 2, 2)]),
    "by_load_ts": ([("home", "Oslo", 1, 1)], [("work", "Bern", 2, 2)]),
    "no_child_key": ([], [("home", "Oslo", 1, 1), ("work", "Bern", 1, 2)]),
    "one_delete": (FULL_SET, [("work", None, 2, 2)]),
}
SET_BATCHES = PARTIAL_SET_BATCHES | {
    "shrinking": (FULL_SET, [("home", "Oslo", 2, 2), ("work", "Graz", 3, 3)]),
    "resent": (
        [*FULL_SET, ("home", "Oslo", 2, 2), ("work", "Graz", 2, 2)],
        [("home", "Rome", 3, 3), ("work", "Linz", 3, 4)],
    ),
    "one_child": ([("home", "Oslo", 1, 1)], [("home", "Rome", 1, 2), ("home", None, 2, 3)]),
    "allowed": ([("home", "Oslo", 1, 1)], [("work", "Bern", 1, 2)]),
}


def get_multi_active_satellite(name, source=STG, **arguments):
    """Returns a satellite over the rows whose k is `name`."""
    defaults = {"key": "k_hk", "child_key": "kind", "payload": "city", "where": f"k = '{name}'"}
    return call_macro("multi_active_satellite", source, **defaults | arguments)


@scenario(
    source_columns="k text, kind text, city text, event_ts timestamp, lsn integer, is_deleted boolean",
    stage={"valid_from": "event_ts", "order_by": "lsn", "deleted": "is_deleted"},
    models={name: get_multi_active_satellite(name) for name in SET_BATCHES}
    | {
        "stg_incremental": get_stage_model(load_ts="event_ts"),
        "by_load_ts": get_multi_active_satellite("by_load_ts", "ref('stg_incremental')"),
        "no_child_key": get_multi_active_satellite("no_child_key", child_key=[], payload=["kind", "city"]),
        "allowed": get_multi_active_satellite("allowed", max_deleted=1),
    },
    batches=[
        [
            (name, kind, city, day(day_number), lsn, city is None)
            for name, batches in SET_BATCHES.items()
            for kind, city, day_number, lsn in batches[index]
        ]
        for index in range(2)
    ],
    failing_batches=[1],
)
def test_changes_of_single_members_raise_and_full_sets_load(result):
    errors = result.errors[1]
    assert_failed_models(errors, "partial_set", *PARTIAL_SET_BATCHES)
    assert_error(errors["same_time"], "partial_set", "satellite(key=['k_hk', 'kind'])", "(k same_time)")
    assert [result.count_rows(name) for name in SET_BATCHES] == [2, 1, 1, 1, 0, 2, 4, 6, 3, 2]


# For each model, its stage and the (line, ends, is_deleted) of two rows of one relationship.
RELATIONSHIP_CASES = {
    "closed": ("stg", (1, None, False), (1, day(4), False)),
    "two_ends": ("stg", (1, day(6), False), (1, day(4), False)),
    "flagged": ("stg_flagged", (1, None, False), (1, None, True)),
    "two_lines": ("stg", (1, day(6), False), (2, day(4), False)),
    "one_line_flagged": ("stg_flagged", (1, None, False), (2, None, True)),
    "with_order": ("stg_ordered", (1, None, False), (1, day(4), False)),
    "duplicated": ("stg", (1, day(4), False), (1, day(4), False)),
}


@scenario(
    source_columns=(
        "policy text, customer text, line integer, event_ts date, ends date, is_deleted boolean, synced timestamp"
    ),
    stage={"keys": KEYS, "valid_from": "event_ts", "valid_to": "ends"},
    models={
        "stg_flagged": get_stage_model(keys=KEYS, valid_from="event_ts", deleted="is_deleted"),
        "stg_ordered": get_stage_model(keys=KEYS, valid_from="event_ts", valid_to="ends", order_by="synced"),
        "lnk": LINK,
    }
    | {
        name: call_macro(
            "effectivity_satellite", f"ref('{stage}')", driver="policy_hk", where=f"policy = '{name}'", **LINK_ARGUMENTS
        )
        for name, (stage, *_) in RELATIONSHIP_CASES.items()
    },
    batches=[
        [
            (name, "C1", line, day(1), ends, is_deleted, day(7 + index))
            for name, (_, *rows) in RELATIONSHIP_CASES.items()
            for index, (line, ends, is_deleted) in enumerate(rows)
        ]
    ],
    failing_batches=[0],
)
def test_relationship_tie_raises_and_rows_of_finer_grain_load(result):
    errors = result.errors[0]
    assert_failed_models(errors, "relationship_tie", "closed", "two_ends", "flagged")
    assert_error(errors["closed"], "relationship_tie", "(policy closed, customer C1)", day(1))
    ends = {name: result.get_rows(name, "min(dv_end_ts)")[0][0] for name in RELATIONSHIP_CASES if name not in errors}
    assert ends == {"two_lines": day(6), "one_line_flagged": HIGH_DATE, "with_order": day(4), "duplicated": day(4)}
