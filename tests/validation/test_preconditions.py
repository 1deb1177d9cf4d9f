"""Loads and operations stop when the tables or models that they depend on are not as they require."""

import pytest

from tests.harness.vault import assert_error, call_macro, day

STG = "ref('stg')"


@pytest.fixture
def staged_vault(vault):
    vault.create_stage("k text, colour text, changed_at timestamp", valid_from="changed_at")
    vault.insert_rows(("K1", "red", day(1)))
    return vault


def test_operations_on_unbuilt_tables_raise(staged_vault):
    staged_vault.write_hub()
    staged_vault.write_satellite(end_dates=True)
    run_operation = staged_vault.run_operation_expecting_error
    assert_error(run_operation("end_date", model="sat"), "end_dates_not_loaded", " sat ")
    assert_error(run_operation("adopt", model="sat"), "relation_not_found", '"sat"')
    assert_error(run_operation("erase", hub="hub", key="K1"), "relation_not_found", " hub ")
    assert_error(run_operation("scaffold", source="stg", business_keys=["k"]), "relation_not_found", '"stg"')


def test_table_of_a_later_stored_format_is_not_loaded(staged_vault):
    staged_vault.write_hub()
    staged_vault.run()
    staged_vault.execute_sql("""update vault.hub__loads set declaration = replace(declaration, 'at": 1', 'at": 2')""")
    staged_vault.replace_source_rows(("K2", "red", day(2)))
    assert_error(staged_vault.run_expecting_error(), "unsupported_metadata_version", "in hub:")
    assert staged_vault.get_rows("hub", "k") == [("K1",)]


def test_model_that_drops_a_system_column_of_the_stage_raises(staged_vault):
    staged_vault.write_models(
        projected="select k_hk, k, dv_valid_from, dv_record_source from {{ ref('stg') }}",
        hub=call_macro("hub", "ref('projected')", key="k_hk", business_key="k"),
    )
    assert_error(staged_vault.run_expecting_error(), "system_column_missing", "projected", "dv_load_ts")


def test_scd1_of_a_multi_active_satellite_requires_a_child_key(staged_vault):
    staged_vault.write_satellite("multi_active_satellite")
    staged_vault.write_models(hist=call_macro("history", "ref('sat')", scd1=["colour"]))
    assert_error(staged_vault.run_expecting_error(), "missing_child_key", "in hist:", "scd1", "child_key")


def test_unmanaged_table_is_not_adopted_as_a_psa(vault):
    vault.create_psa("k text, colour text")
    vault.execute_sql("create table vault.psa as select 'K1' as k, 'red' as colour")
    assert_error(vault.run_operation_expecting_error("adopt", model="psa", apply=True), "unadoptable_table", " psa:")
    assert vault.get_rows("psa") == [("K1", "red")]
