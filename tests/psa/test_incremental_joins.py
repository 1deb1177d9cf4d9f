"""Loads from a psa_join that join only the keys with new rows, and the changes that require a full join."""

import pytest

from tests.harness.schema_reader import HIGH_DATE
from tests.harness.vault import call_macro, day
from tests.psa.helpers import (
    CUSTOMER_COLUMNS,
    PSA,
    STG,
    TIME_ARGUMENTS,
    TYPE_COLUMNS,
    get_join_models,
    get_lookup,
    make_row,
)


@pytest.fixture
def vault(vault):
    """Has loaded one batch of twenty customers, of which K0 and K10 have the type 0."""
    vault.create_psa(CUSTOMER_COLUMNS, **TIME_ARGUMENTS)
    vault.create_psa(TYPE_COLUMNS, name="types", key="t", **TIME_ARGUMENTS)
    vault.write_models(**get_join_models(get_lookup(), bidirectional=True))
    vault.insert_rows(*[make_row(t, "old", event_day=1) for t in range(10)], to="raw_types")
    vault.load_batch(*[make_row(f"K{number}", "Ana", number % 10, event_day=2, load_day=20) for number in range(20)])
    vault.replace_source_rows()
    return vault


def get_last_rows_staged(vault):
    return vault.get_rows("sat__loads", "load_number, rows_staged")[-1][1]


def test_load_joins_only_keys_with_new_rows(vault):
    vault.load_batch(make_row("K1", "Anna", 2, event_day=5, load_day=21))
    assert get_last_rows_staged(vault) == 1
    vault.insert_rows(make_row(0, "new", event_day=3), to="raw_types")
    vault.run()
    assert get_last_rows_staged(vault) == 4
    assert vault.get_history("K10", "label") == [("old", day(2), day(3)), ("new", day(3), HIGH_DATE)]
    vault.run()
    assert get_last_rows_staged(vault) == 0


def test_join_over_stage_is_incremental_until_stage_is_edited(vault):
    """The second row arrives late, so it is joined together with the next row, but not with the previous one."""
    steps = [(0, 5, 1, "old"), (0, 3, 2, "old"), (10, 7, 23, None)]
    for index, (type_offset, event_day, expected_rows_staged, expected_label) in enumerate(steps):
        vault.write_models(
            stg_psa=call_macro("stage", PSA, columns={"u": f"t + {type_offset}"}),
            **get_join_models(get_lookup(on={"u": "t"}), source="stg_psa"),
        )
        vault.replace_source_rows(make_row("K1", f"Ana {index}", 1, event_day=event_day, load_day=21 + index))
        vault.run("--select", "psa+")
        assert get_last_rows_staged(vault) == expected_rows_staged
        assert vault.get_history("K1", "label") == [(expected_label, day(2), HIGH_DATE)]


def test_new_lookup_rows_are_loaded_when_psa_and_satellite_run_separately(vault):
    """The label returns to the value of the first load, with the same load timestamp."""
    for load_day, label, selections in [
        (2, "new", [["types"], ["joined+"]]),
        (3, "old", [["types", "joined", "stg"], ["sat", "hist"]]),
        (4, "newer", [["types+"]]),
        (5, "old", [["types+"]]),
    ]:
        vault.replace_source_rows(make_row(0, label, event_day=1, load_day=load_day), to="raw_types")
        for selection in selections:
            vault.run("--select", *selection)
        assert vault.get_history("K10", "label") == [(label, day(2), HIGH_DATE)]


@pytest.mark.parametrize("change", ["full_refresh", "deleted_rows", "edited_join"])
def test_change_other_than_new_rows_causes_full_join(vault, change):
    vault.replace_source_rows(*[make_row(t, "old", event_day=1) for t in range(1, 11)], to="raw_types")
    if change == "full_refresh":
        vault.run("--full-refresh", "--select", "types", hubsat_allow_full_refresh="types")
    elif change == "deleted_rows":
        vault.execute_sql("delete from vault.types where t = 0")
    else:
        vault.write_models(**get_join_models(get_lookup(where="t > 0"), bidirectional=True))
    vault.run("--select", "joined+")
    assert vault.get_history("K10", "label") == [(None, day(2), HIGH_DATE)]


def load_change_of_k1(vault):
    vault.insert_rows(make_row(77, "other", event_day=1), to="raw_types")
    vault.load_batch(make_row("K1", "Anna", 77, event_day=5, load_day=21))


def test_sql_after_stage_call_applies_to_later_loads(vault):
    vault.write_models(stg=call_macro("stage", "ref('joined')", keys={"k_hk": "k"}) + " where k <> 'K1'")
    vault.run("--select", "joined+")
    load_change_of_k1(vault)
    assert vault.get_history("K1", "label") == [("old", day(2), HIGH_DATE)]


def test_window_function_in_stage_reads_all_rows_in_later_loads(vault):
    columns = {"label": "label || count(*) over ()"}
    vault.write_models(stg=call_macro("stage", "ref('joined')", keys={"k_hk": "k"}, columns=columns))
    vault.run("--select", "joined+")
    load_change_of_k1(vault)
    assert vault.get_history("K3", "label") == [("old21", day(2), HIGH_DATE)]


def test_filter_with_subquery_is_reevaluated_for_all_rows_in_later_loads(vault):
    vault.execute_sql("create table vault.excluded_keys as select 'K2' as k")
    vault.write_models(hub=call_macro("hub", STG, key="k", where="k not in (select k from vault.excluded_keys)"))
    vault.run("--select", "joined+")
    vault.execute_sql("delete from vault.excluded_keys")
    load_change_of_k1(vault)
    assert vault.get_history("K3", "label") == [("old", day(2), HIGH_DATE)]
    assert vault.count_rows("hub") == 20
