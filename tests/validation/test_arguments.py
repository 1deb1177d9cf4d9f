"""Every argument of every public macro: missing, misspelt, of an invalid type, and naming an unknown column."""

import pytest
import yaml

from tests.harness.vault import assert_error
from tests.validation.helpers import assert_model_error
from tooling.project import PACKAGE

SOURCE = {"source": "ref('stg')"}
RAW = {"source": "source('src', 'raw')"}
LINKED = {**SOURCE, "link": "ref('lnk')", "key": "'l_hk'", "driver": "'k_hk'"}
LINK = {**SOURCE, "key": "'l_hk'", "hubs": "['k_hk', 'p_hk']"}
SATELLITE = {**SOURCE, "key": "'k_hk'", "payload": "'colour'"}
PARENT, DATES = {"hub": "ref('valid_hub')"}, {"as_of": "ref('valid_as_of_dates')"}
# The required arguments of each macro, as Jinja.
VALID_ARGUMENTS = {
    "stage": RAW,
    "psa": {**RAW, "key": "'k'"},
    "psa_join": {**SOURCE, "lookups": "{'psa': ref('psa'), 'on': 'k', 'columns': {'shade': 'colour'}}"},
    "key_lookup": {**SOURCE, "tables": "[ref('numbered')]"},
    "hub": {**SOURCE, "key": "'k_hk'", "business_key": "'k'"},
    "link": LINK,
    "transactional_link": {**LINK, "payload": "'colour'"},
    "satellite": SATELLITE,
    "multi_active_satellite": SATELLITE,
    "effectivity_satellite": LINKED,
    "effectivity_stage": LINKED,
    "status_satellite": {**SOURCE, "key": "'k_hk'"},
    "record_tracking_satellite": {**SOURCE, "key": "'k_hk'"},
    "history": {"model": "ref('sat')"},
    "as_of": {"model": "ref('sat')", "at": "'2024-01-01'"},
    "current": {"model": "ref('sat')"},
    "as_of_dates": {"start": "'2024-01-01'"},
    "pit": {**PARENT, "satellites": "[ref('sat')]", **DATES},
    "bridge": {**PARENT, "path": "[{'link': ref('lnk'), 'to': 'p_hk'}]", **DATES},
    "dimension": {**PARENT, "satellites": "[ref('sat')]"},
}
OPERATION_ARGUMENTS = {
    "end_date": {"model": "sat"},
    "adopt": {},
    "rehash": {},
    "erase": {"hub": "hub", "key": "K1"},
    "undo_load": {"load_id": "a"},
    "scaffold": {"source": "src.raw", "business_keys": "k"},
    "status": {},
    "diagram": {},
}
COLUMN_ARGUMENTS = [
    "key", "business_key", "hubs", "child_key", "payload", "extra", "exclude", "scd1", "order_by", "load_ts",
    "valid_from", "snapshot", "deleted_at",
]  # fmt: skip


def get_model_sql(macro, arguments):
    return f"{{{{ hubsat.{macro}({', '.join(f'{name}={value}' for name, value in arguments.items())}) }}}}"


def omit_argument(arguments, omitted_name):
    return {name: value for name, value in arguments.items() if name != omitted_name}


def read_documented_arguments():
    """Returns the argument names of each macro in api.yml."""
    macros = yaml.safe_load((PACKAGE / "macros" / "api" / "api.yml").read_text())["macros"]
    return {macro["name"]: [argument["name"] for argument in macro["arguments"]] for macro in macros}


def generate_invalid_calls():
    """Yields (macro, the name of the invalid argument, all arguments, error code, a value in the message)."""
    documented_arguments = read_documented_arguments()
    for macro, valid in VALID_ARGUMENTS.items():
        for name in valid:
            yield macro, name, omit_argument(valid, name), "missing_argument", f" {name}="
        longest_name = max(documented_arguments[macro], key=len)
        yield macro, longest_name, {**valid, longest_name + "e": "none"}, "unknown_argument", f"'{longest_name}'"
        for name in documented_arguments[macro]:
            yield macro, name, {**valid, name: "[[42]]" if len(name) % 2 else "42"}, "invalid_argument", f" {name}="
            if name in COLUMN_ARGUMENTS:
                yield macro, name, {**valid, name: "'color'"}, "unknown_column", "'colour'"


def deduplicate_calls(calls):
    """Keeps each macro's unknown argument, and the first call with each other pair of error code and argument."""
    calls_by_case = {}
    for macro, name, arguments, code, value in calls:
        case = (code, macro if code == "unknown_argument" else name)
        calls_by_case.setdefault(case, (macro, name, arguments, code, value))
    return calls_by_case.values()


def test_every_documented_macro_has_valid_arguments_listed():
    macros = {name for name in read_documented_arguments() if not name.startswith("test_")}
    assert macros == {*VALID_ARGUMENTS, *OPERATION_ARGUMENTS}


def test_invalid_argument_raises_before_any_relation_is_created(vault, is_exhaustive):
    keys = {"k_hk": "k", "p_hk": "p", "l_hk": ["k_hk", "p_hk"]}
    vault.create_stage("k text, p text, colour text, changed date", keys=keys, snapshot="changed")
    selected_calls = generate_invalid_calls() if is_exhaustive else deduplicate_calls(generate_invalid_calls())
    calls = {f"invalid_{number}": call for number, call in enumerate(selected_calls)}
    # Other calls reference valid_hub and valid_as_of_dates.
    valid_macros = VALID_ARGUMENTS if is_exhaustive else ["hub", "as_of_dates"]
    vault.write_models(
        psa=get_model_sql("psa", VALID_ARGUMENTS["psa"]),
        lnk=get_model_sql("link", LINK),
        sat=get_model_sql("satellite", SATELLITE),
        numbered=get_model_sql("hub", {**SOURCE, "business_key": "'k'", "sequence": "'k_seq'"}),
        **{f"valid_{macro}": get_model_sql(macro, VALID_ARGUMENTS[macro]) for macro in valid_macros},
        **{model: get_model_sql(macro, arguments) for model, (macro, _, arguments, *_) in calls.items()},
    )
    errors = vault.run_and_get_errors()
    for model, (macro, _, arguments, code, value) in calls.items():
        assert model in errors, get_model_sql(macro, arguments)
        assert_model_error(errors, model, code, value)
    assert {model: message for model, message in errors.items() if model not in calls} == {}
    assert not vault.execute_sql("select 1 from information_schema.tables where table_name like 'invalid%'")


@pytest.fixture
def satellite_vault(vault):
    vault.create_stage("k text, colour text")
    vault.write_hub()
    vault.write_satellite()
    return vault


def assert_operation_error(vault, operation, arguments, code, *values):
    assert_error(vault.run_operation_expecting_error(operation, **arguments), code, *values)


def test_operation_with_an_unknown_or_missing_argument_raises(satellite_vault):
    for operation, valid in OPERATION_ARGUMENTS.items():
        assert_operation_error(satellite_vault, operation, {**valid, "modle": "sat"}, "unknown_argument", "'modle'")
        # Without apply, undo_load needs no load_id and lists the loads.
        options = {"apply": True} if operation == "undo_load" else {}
        for name in valid:
            arguments = omit_argument(valid, name) | options
            assert_operation_error(satellite_vault, operation, arguments, "missing_argument", f" {name} ")


def test_operation_with_an_invalid_value_raises(satellite_vault):
    assert_operation_error(satellite_vault, "end_date", {"model": 42}, "invalid_argument", "model=42")
    assert_operation_error(satellite_vault, "end_date", {"model": "satt"}, "unknown_model", "'satt'", "'sat'")
    assert_operation_error(
        satellite_vault, "rehash", {"apply": "no"}, "invalid_argument", "apply='no'", "true", "false"
    )
