"""Invalid calls, vars and rows fail the model, with an error that names the model and the values."""

import pytest

from tests.harness.scenarios import scenario
from tests.harness.vault import assert_error, call_macro, day
from tests.validation.helpers import assert_model_error

RAW, STG, LINK, PSA = "source('src', 'raw')", "ref('stg')", "ref('lnk')", "ref('psa')"
KEYS = {"k_hk": "k", "p_hk": "p", "l_hk": ["k_hk", "p_hk"]}


def get_lookup(psa=PSA, **options):
    return f"{{'psa': {psa}, " + repr({"on": "k", "columns": {"shade": "colour"}, **options})[1:]


def get_source_item(payload, source=STG):
    return f"{{'source': {source}, 'payload': '{payload}'}}"


# For each case: the model, the error code, and the values in the message. A quoted name may be a suggested spelling.
INVALID_CALLS = {
    "stage_no_source": (call_macro("stage"), "missing_argument", "stage()", " source="),
    "stage_source_is_text": (call_macro("stage", "'raw'"), "invalid_argument", "source='raw'", "ref()", "source()"),
    "stage_misspelt_argument": (
        call_macro("stage", RAW, validfrom="changed"), "unknown_argument", "'validfrom'", "'valid_from'",
    ),
    "stage_misspelt_valid_from": (
        call_macro("stage", RAW, valid_from="chnaged"),
        "unknown_column", "'chnaged'", "valid_from", "src.raw", "'changed'",
    ),
    "stage_valid_from_and_snapshot": (
        call_macro("stage", RAW, valid_from="changed", snapshot=True),
        "conflicting_arguments", "valid_from", "snapshot",
    ),
    "stage_valid_to_alone": (
        call_macro("stage", RAW, valid_to="changed"), "missing_argument", "valid_to", "valid_from=",
    ),
    "stage_keys_is_list": (call_macro("stage", RAW, keys=["k"]), "invalid_argument", "keys=['k']", "dict"),
    "stage_empty_key": (call_macro("stage", RAW, keys={"x_hk": []}), "missing_argument", "x_hk", "columns="),
    "stage_unknown_key_column": (
        call_macro("stage", RAW, keys={"x_hk": "zzz"}),
        "unknown_column", "'zzz'", "x_hk", "src.raw", "k, p, colour, changed.",
    ),
    "stage_misspelt_key_option": (
        call_macro("stage", RAW, keys={"x_hk": {"columns": "k", "casesensitive": True}}),
        "unknown_argument", "'casesensitive'", "'case_sensitive'",
    ),
    "stage_abbreviated_timezone": (
        call_macro("stage", RAW, timezone="CET"), "invalid_argument", "timezone='CET'", "'Europe/Berlin'",
    ),
    "stage_misspelt_exclude": (call_macro("stage", RAW, exclude="color"), "unknown_column", "exclude", "'colour'"),
    "stage_derived_column_is_list": (
        call_macro("stage", RAW, columns={"x": ["k"]}), "invalid_argument", "'x'", "['k']",
    ),
    "stage_append_only_is_text": (
        call_macro("stage", RAW, append_only="yes"), "invalid_argument", "append_only='yes'", "true", "false",
    ),
    "hub_no_business_key": (call_macro("hub", STG, key="k_hk"), "missing_argument", "hub()", "business_key="),
    "hub_no_key": (call_macro("hub", STG, business_key="k"), "missing_argument", "hub()", " key="),
    "hub_raw_source": (call_macro("hub", RAW, key="k"), "unknown_source_type", " raw", "hubsat.stage"),
    "hub_source_is_text": (
        call_macro("hub", "'stg'", key="k_hk", business_key="k"), "invalid_argument", "source='stg'", "ref()", "stage",
    ),
    "hub_misspelt_source_option": (
        call_macro("hub", "[{'source': ref('stg'), 'column': {}}]", key="k_hk", business_key="k"),
        "unknown_argument", "'column'", "'columns'",
    ),
    "link_no_hubs": (call_macro("link", STG, key="l_hk"), "missing_argument", " link()", "hubs="),
    "transactional_link_no_payload": (
        call_macro("transactional_link", STG, key="l_hk", hubs="k_hk"),
        "missing_argument", "transactional_link()", "payload=",
    ),
    "satellite_empty_payload": (
        call_macro("satellite", STG, key="k_hk", payload=[]), "missing_argument", " satellite()", "payload=",
    ),
    "satellite_boolean_in_payload": (
        call_macro("satellite", STG, key="k_hk", payload=["colour", False]),
        "invalid_argument", "payload=['colour', False]", "YAML",
    ),
    "satellite_undefined_key": (
        "{{ hubsat.satellite(ref('stg'), key=k_hk, payload='colour') }}", "invalid_argument", " key=", "undefined",
    ),
    "satellite_misspelt_payload": (
        call_macro("satellite", STG, key="k_hk", payload="color"),
        "unknown_column", "'color'", "payload", "stg", "'colour'",
    ),
    "satellite_two_sources": (
        call_macro("satellite", f"[{STG}, {STG}]", key="k_hk", payload="colour"), "too_many_sources",
    ),
    "satellite_driver_alone": (
        call_macro("satellite", STG, key="l_hk", payload="colour", driver="k_hk"), "missing_argument", "link", "driver",
    ),
    "satellite_zero_records_alone": (
        call_macro("satellite", STG, key="k_hk", payload="colour", zero_records=True),
        "missing_argument", "zero_records", "end_dates=",
    ),
    "satellite_max_deleted_above_1": (
        call_macro("satellite", STG, key="k_hk", payload="colour", max_deleted=50),
        "invalid_argument", "max_deleted=50", "0 to 1",
    ),
    "status_satellite_no_deletes": (call_macro("status_satellite", STG, key="k_hk"), "source_without_deletes", "stg"),
    "effectivity_no_link": (
        call_macro("effectivity_satellite", STG, key="l_hk", driver="k_hk"),
        "missing_argument", "effectivity_satellite()", "link=",
    ),
    "effectivity_link_is_stage": (
        call_macro("effectivity_satellite", STG, link=STG, key="l_hk", driver="k_hk"),
        "wrong_model_type", "link=stg", "hubsat.link",
    ),
    "effectivity_driver_not_in_link": (
        call_macro("effectivity_satellite", STG, link=LINK, key="l_hk", driver="colour"),
        "unknown_column", "driver='colour'", "lnk",
    ),
    "effectivity_key_not_of_link": (
        call_macro("effectivity_satellite", STG, link=LINK, key="p_hk", driver="k_hk"),
        "parent_key_mismatch", "lnk", "'l_hk'",
    ),
    "effectivity_stage_satellite_is_link": (
        call_macro("effectivity_stage", STG, link=LINK, key="l_hk", driver="k_hk", satellite="lnk"),
        "wrong_model_type", "satellite='lnk'", "hubsat.effectivity_satellite",
    ),
    "psa_no_key": (call_macro("psa", RAW), "missing_argument", "psa()", " key="),
    "psa_misspelt_key": (call_macro("psa", RAW, key="kk"), "unknown_column", "'kk'", " key", "src.raw"),
    "psa_misspelt_extra": (call_macro("psa", RAW, key="k", extra="color"), "unknown_column", "extra", "'colour'"),
    "psa_unknown_key_option": (
        call_macro("psa", RAW, key={"columns": "k", "case": True}), "unknown_argument", "'case'", " key",
    ),
    "psa_virtual": (call_macro("psa", RAW, key="k", virtual=True), "unknown_argument", "'virtual'"),
    "psa_over_psa": (call_macro("psa", PSA, key="k"), "wrong_model_type", " psa "),
    "psa_ephemeral_source": (
        call_macro("psa", "ref('ephemeral_rows')", key="k"), "ephemeral_columns_unknown", "ephemeral_rows",
    ),
    "stage_snapshot_over_psa": (
        call_macro("stage", PSA, snapshot=True), "argument_belongs_to_psa", "snapshot", " psa ",
    ),
    "stage_order_by_over_psa": (
        call_macro("stage", PSA, order_by="colour"), "argument_belongs_to_psa", "order_by", " psa ",
    ),
    "record_tracking_over_psa": (
        call_macro("record_tracking_satellite", PSA, key="k"), "record_tracking_from_psa", " psa ",
    ),
    "record_tracking_virtual": (
        call_macro("record_tracking_satellite", PSA, key="k", virtual=True), "unknown_argument", "'virtual'",
    ),
    "virtual_without_psa": (call_macro("hub", STG, key="k", virtual=True), "virtual_without_psa", "stg"),
    "virtual_is_text": (
        call_macro("hub", PSA, key="k", virtual="yes"), "invalid_argument", "virtual='yes'", "true", "false",
    ),
    "virtual_with_sequence": (
        call_macro("hub", PSA, business_key="k", sequence="k_seq", virtual=True),
        "conflicting_arguments", "virtual", "sequence",
    ),
    "virtual_with_end_dates": (
        call_macro("satellite", PSA, key="k", payload="p", end_dates=True, virtual=True),
        "conflicting_arguments", "virtual", "end_dates",
    ),
    "psa_join_no_lookups": (call_macro("psa_join", PSA), "missing_argument", "psa_join()", "lookups="),
    "psa_join_lookup_is_ref": (
        call_macro("psa_join", PSA, f"[{PSA}]"), "invalid_argument", "lookups=", "{'psa': ref(...)",
    ),
    "psa_join_raw_source": (call_macro("psa_join", RAW, get_lookup()), "unknown_source_type", " raw"),
    "lookup_is_stage": (call_macro("psa_join", PSA, get_lookup(STG)), "wrong_model_type", "stg", "hubsat.psa"),
    "lookup_no_on": (call_macro("psa_join", PSA, get_lookup(on=None)), "missing_argument", "lookup", " on="),
    "lookup_number_in_on": (
        call_macro("psa_join", PSA, get_lookup(on={"k": 1})), "invalid_argument", "on={'k': 1}", "dict",
    ),
    "lookup_misspelt_on": (
        call_macro("psa_join", PSA, get_lookup(on={"color": "k"})), "unknown_column", "'color'", "'colour'",
    ),
    "lookup_misspelt_column": (
        call_macro("psa_join", PSA, get_lookup(columns="color")), "unknown_column", "'color'", "'colour'",
    ),
    "lookup_duplicate_column": (
        call_macro("psa_join", PSA, get_lookup(columns="colour")), "duplicate_column", "'colour'", " psa ",
    ),
    "lookup_misspelt_option": (
        call_macro("psa_join", PSA, get_lookup(drive=True)), "unknown_argument", "'drive'", "'drives'",
    ),
    "lookup_drives_and_latest": (
        call_macro("psa_join", PSA, get_lookup(drives=True, latest=True)), "conflicting_arguments", "latest", "drives",
    ),
    "bidirectional_over_stage": (
        call_macro("psa_join", STG, get_lookup(), bidirectional=True), "incomplete_join_source", "stg",
    ),
    "multi_source_item_no_payload": (
        call_macro("satellite", f"[{get_source_item('p')}, {STG}]", key="k"), "missing_argument", "source", "payload=",
    ),
    "multi_source_duplicate_column": (
        call_macro("satellite", f"[{get_source_item('p')}, {get_source_item('p', PSA)}]", key="k"),
        "duplicate_column", "'p'",
    ),
    "multi_source_duplicate_source": (
        call_macro("satellite", f"[{get_source_item('p')}, {get_source_item('colour')}]", key="k"),
        "duplicate_source", "stg",
    ),
    "multi_source_top_level_payload": (
        call_macro("satellite", f"[{get_source_item('p')}]", key="k", payload="p"), "conflicting_arguments", "payload",
    ),
    "sequence_no_business_key": (
        call_macro("hub", STG, sequence="k_seq"), "missing_argument", "hub()", "business_key=",
    ),
    "sequence_and_key": (
        call_macro("hub", STG, key="k_hk", business_key="k", sequence="k_seq"),
        "conflicting_arguments", " key ", "sequence",
    ),
    "sequence_duplicate_column": (
        call_macro("hub", STG, business_key="k", sequence="k"), "duplicate_column", "sequence='k'",
    ),
    "key_lookup_no_tables": (call_macro("key_lookup", STG), "missing_argument", "key_lookup()", "tables="),
    "key_lookup_table_without_sequence": (
        call_macro("key_lookup", STG, f"[{LINK}]"), "wrong_model_type", "lnk", "sequence=",
    ),
    "key_lookup_duplicate_column": (
        call_macro("key_lookup", STG, "[ref('numbered'), ref('numbered')]"), "duplicate_column", "'k_seq'", "numbered",
    ),
    "key_lookup_misspelt_column": (
        call_macro("key_lookup", STG, "{'table': ref('numbered'), 'columns': {'kseq': 'x'}}"),
        "unknown_column", "'kseq'", "'k_seq'",
    ),
    "history_of_link": (call_macro("history", LINK), "wrong_model_type", "lnk"),
    "history_no_link": (call_macro("history", "ref('driven')"), "missing_argument", "driver", "link="),
    "history_misspelt_scd1": (
        call_macro("history", "ref('driven')", link=LINK, scd1="color"), "unknown_column", "scd1", "'colour'",
    ),
    "current_model_is_text": (call_macro("current", "'driven'"), "invalid_argument", "model='driven'", "ref()"),
    "as_of_no_at": (call_macro("as_of", "ref('driven')", link=LINK), "missing_argument", "as_of()", " at="),
    "as_of_ambiguous_date": (
        call_macro("as_of", "ref('driven')", link=LINK, at="03/04/2024"),
        "invalid_argument", "at='03/04/2024'", "ISO 8601",
    ),
    "as_of_nonexistent_date": (
        call_macro("as_of", "ref('driven')", link=LINK, at="2024-02-30"),
        "invalid_argument", "at='2024-02-30'", "ISO 8601",
    ),
}  # fmt: skip
# Numbered, so that a model's name in a message cannot match one of the values.
MODEL_NAMES = {case: f"model_{number}" for number, case in enumerate(INVALID_CALLS)}


@pytest.fixture(scope="module")
def invalid_calls_run(shared_vault):
    """The errors of one run of INVALID_CALLS, and the relations that exist after it."""
    shared_vault.reset()
    shared_vault.create_stage("k text, p text, colour text, changed date", keys=KEYS, valid_from="changed")
    shared_vault.write_models(
        lnk=call_macro("link", STG, key="l_hk", hubs=["k_hk", "p_hk"]),
        driven=call_macro("satellite", STG, key="l_hk", payload="colour", link=LINK, driver="k_hk"),
        psa=call_macro("psa", RAW, key="k", valid_from="changed"),
        numbered=call_macro("hub", STG, business_key="k", sequence="k_seq"),
        ephemeral_rows="{{ config(materialized='ephemeral') }} select 1 as k",
        **{MODEL_NAMES[case]: sql for case, (sql, *_) in INVALID_CALLS.items()},
    )
    errors = shared_vault.run_and_get_errors()
    assert set(errors) <= set(MODEL_NAMES.values())
    return errors, shared_vault.list_relations()


@pytest.mark.parametrize("case", INVALID_CALLS)
def test_invalid_call_raises_and_creates_no_relation(invalid_calls_run, case):
    errors, relations = invalid_calls_run
    _, code, *values = INVALID_CALLS[case]
    assert_model_error(errors, MODEL_NAMES[case], code, *values)
    assert MODEL_NAMES[case] not in relations


@pytest.mark.postgres
@pytest.mark.parametrize("time_argument", ["valid_from", "snapshot", "load_ts"])
@scenario(
    source_columns="k text, colour text, event_ts date",
    stage=lambda time_argument: {time_argument: "event_ts"},
    models={
        "hub": call_macro("hub", STG, key="k_hk", business_key="k"),
        "sat": call_macro("satellite", STG, key="k_hk", payload="colour"),
    },
    batches=[[("K1", "red", day(1)), ("K2", "red", None)]],
    failing_batches=[0],
)
def test_null_timestamp_fails_each_loader_and_names_the_key(result, time_argument):
    assert set(result.errors[0]) == {"hub", "sat"}
    for model in ("hub", "sat"):
        assert_model_error(result.errors[0], model, "null_timestamp", time_argument, "k K2")
        assert result.get_column_names(model) == []


def test_misspelt_var_value_raises_with_a_suggestion(vault):
    vault.create_stage("k text")
    message = vault.run_expecting_error(hubsat_hash_algorithm="sha-256")
    assert_error(message, "invalid_argument", "hubsat_hash_algorithm", "'sha256'")
    message = vault.run_expecting_error(hubsat_columns={"dv_loadts": "load_date"})
    assert_error(message, "unknown_argument", "hubsat_columns", "'dv_load_ts'")
