"""Random batches, loaded through a PSA into every kind of satellite, both stored and virtual."""

import pytest

from tests.harness.vault import call_macro
from tests.properties import reference
from tests.properties.helpers import (
    BUSINESS_KEY_JOINS,
    KEYS,
    LINK,
    LINK_MODEL,
    SOURCE_COLUMNS,
    STG,
    assert_periods_equal,
    fetch_periods,
    get_source_row,
    invalidate_batch_checksums,
)
from tests.properties.random_scenarios import SCENARIO_COUNT, SOURCE_TYPES, generate_batches

pytestmark = pytest.mark.lakes_exhaustive

MULTI_ACTIVE_ARGUMENTS = {"key": "k_hk", "child_key": "p", "payload": "colour"}
LOADERS = {
    "sat": ("satellite", STG, {"key": "kp_hk", "payload": "colour"}),
    "multi": ("multi_active_satellite", STG, MULTI_ACTIVE_ARGUMENTS),
    "filtered": ("multi_active_satellite", "ref('stg_filtered')", MULTI_ACTIVE_ARGUMENTS),
    "eff": ("effectivity_satellite", STG, {"link": LINK, "key": "kp_hk", "driver": "k_hk"}),
    "status": ("status_satellite", STG, {"key": "k_hk"}),
}
COMPARED_COLUMNS = {"eff": "k, p", "status": "k"} | dict.fromkeys(["sat", "multi", "filtered"], "k, p, colour")


def write_project(vault, source_type, satellite_names):
    """Returns the names of the models that each batch loads."""
    optional_columns = {"is_primary", "event_ts", "sequence_number", "loaded_at", "valid_to", "deleted_at"}
    excluded_columns = sorted(optional_columns - set(source_type.stage_arguments.values()) | {"delete_flag"})
    vault.create_psa(
        SOURCE_COLUMNS, key=["k", "p"], exclude=excluded_columns, max_deleted=1, **source_type.stage_arguments
    )
    stages = {"stg": call_macro("stage", "ref('psa')", keys=KEYS)}
    if "filtered" in satellite_names:
        stages["stg_filtered"] = call_macro("stage", "ref('psa')", keys=KEYS, where="colour = 'red'")
    vault.write_models(psa_history=call_macro("history", "ref('psa')"), lnk=LINK_MODEL, **stages)
    for name in satellite_names:
        macro, source, arguments = LOADERS[name]
        for model_name, virtual in [(name, False), (f"{name}_view", True)]:
            vault.write_models(**{model_name: call_macro(macro, source, virtual=virtual, **arguments)})
            vault.write_models(**{f"{model_name}_history": call_macro("history", f"ref('{model_name}')")})
    return ["psa", *stages, "lnk", *satellite_names]


def fetch_history(vault, model_name, columns):
    relation = f"{model_name}_history"
    joins = [join for key, join in BUSINESS_KEY_JOINS.items() if key in vault.get_column_names(relation)]
    return fetch_periods(vault, " ".join([relation, *joins]), columns)


def get_set_periods(psa_history, get_key, get_member):
    """Returns (key, set of members, valid_from, valid_to)."""
    return [
        (key, members, start, end)
        for key, rows in reference.group_by(psa_history, get_key).items()
        for members, start, end in reference.get_set_timeline([(get_member(row), *row[-2:]) for row in rows])
    ]


def get_multi_active_history(psa_history):
    periods = get_set_periods(psa_history, lambda row: row[0], lambda row: row[1:3])
    return {(k, *member, start, end) for k, members, start, end in periods for member in members}


def get_live_periods(psa_history, key_length):
    """Returns (*key, valid_from, valid_to), where the key is the first `key_length` columns."""
    periods = get_set_periods(psa_history, lambda row: row[:key_length], lambda _: True)
    return {(*key, start, end) for key, _, start, end in periods}


@pytest.mark.postgres(only=["cdc"])
@pytest.mark.exhaustive(only=["versioned_out_of_order", "historized", "replicated", "incremental_out_of_order"])
@pytest.mark.parametrize(
    "source_type_name",
    ["cdc", "versioned_out_of_order", "historized", "replicated", "incremental_out_of_order", "snapshot"],
)
def test_psa_and_its_satellites_match_reference(vault, batch_count, is_exhaustive, source_type_name):
    source_type = SOURCE_TYPES[source_type_name]
    satellite_names = list(LOADERS) if is_exhaustive or source_type_name == "cdc" else ["sat"]
    batches = generate_batches(source_type, batch_count)
    model_names = write_project(vault, source_type, satellite_names)
    for batch in batches:
        vault.replace_source_rows(*map(get_source_row, batch))
        vault.run("--select", *model_names)
    row_counts = [vault.count_rows(name) for name in model_names]
    invalidate_batch_checksums(vault, satellite_names)
    vault.run()
    assert [vault.count_rows(name) for name in model_names] == row_counts

    psa_history = reference.get_satellite_history(*reference.get_effective_records(source_type, batches))
    expected = {
        "sat": psa_history,
        "multi": get_multi_active_history(psa_history),
        "filtered": get_multi_active_history([row for row in psa_history if row[2] == "red"]),
        "eff": get_live_periods(psa_history, key_length=2),
        "status": get_live_periods(psa_history, key_length=1),
    }
    assert_periods_equal("psa", fetch_history(vault, "psa", "k, p, colour"), psa_history, batches)
    for name in satellite_names:
        assert len(expected[name]) > SCENARIO_COUNT / 2
        for model_name in (name, f"{name}_view"):
            actual = fetch_history(vault, model_name, COMPARED_COLUMNS[name])
            assert_periods_equal(model_name, actual, expected[name], batches)
