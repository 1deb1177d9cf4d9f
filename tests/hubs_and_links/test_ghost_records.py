"""The var hubsat_ghost_records."""

from collections import Counter

import pytest

from tests.columns.test_types import TYPES
from tests.harness.every_loader import (
    FIRST_BATCH,
    SECOND_BATCH,
    TABLE_NAMES,
    dump_loaded_rows,
    make_row,
    write_every_loader,
)
from tests.harness.scenarios import scenario
from tests.harness.schema_reader import LOW_DATE, ZERO_KEY
from tests.harness.vault import assert_error, call_macro, day

GHOST_VARIABLES = {"hubsat_ghost_records": True}
# The ghost records of these tables take the same branches as those of the others.
EXHAUSTIVE_TABLE_NAMES = ["events", "coded", "driven", "multi", "status", "sets"]


def test_every_table_gets_one_ghost_record_and_is_otherwise_unchanged(vault, is_exhaustive):
    excluded_names = [] if is_exhaustive else EXHAUSTIVE_TABLE_NAMES
    table_names = [name for name in [*TABLE_NAMES, "virtual_sat"] if name not in excluded_names]

    def load_tables():
        write_every_loader(vault)
        vault.write_models(virtual_sat=call_macro("satellite", "ref('psa')", key="k", payload="colour", virtual=True))
        for batch in (FIRST_BATCH, [*SECOND_BATCH, make_row(None, "P1", "red", 5, 11)]):
            vault.replace_source_rows(*batch)
            vault.run("--exclude", "read", *excluded_names)
        return dump_loaded_rows(vault, table_names)

    rows_without_ghosts = load_tables()
    vault.reset()
    vault.variables = GHOST_VARIABLES
    rows_with_ghosts = load_tables()
    vault.run("--exclude", "read", *excluded_names)
    assert dump_loaded_rows(vault, table_names) == rows_with_ghosts
    assert rows_with_ghosts.pop("psa") == rows_without_ghosts["psa"]
    for name, rows in rows_with_ghosts.items():
        (ghost_record,) = (rows - rows_without_ghosts[name]).elements()
        assert repr(LOW_DATE) in ghost_record and "'red'" not in ghost_record and "'K" not in ghost_record, name
        # In a hub, the ghost record replaces the row of the NULL business key.
        assert (rows_without_ghosts[name] - rows).total() == (name in ("hub", "numbered")), name
    assert vault.get_rows("lnk", "kp_hk, k_hk, p_hk", "dv_record_source = 'hubsat'") == [(ZERO_KEY,) * 3]
    assert vault.get_rows("numbered", "k_seq", "k is null") == [(0,)]

    model_entries = "".join(
        f"\n  - {{name: {name}, data_tests: [hubsat.sound, hubsat.reconciles]}}" for name in ("sat", "hub")
    )
    vault.write_file("models/checks.yml", "models:" + model_entries)
    assert Counter(result.status for result in vault.run_command("test", variables=GHOST_VARIABLES)) == {"pass": 4}


@pytest.mark.postgres
@pytest.mark.lakes
def test_ghost_record_keeps_column_types_and_is_added_once_to_loaded_table(vault):
    types = {name: values[0] for name, values in TYPES.items() if name != "document" or not vault.is_lake_engine}
    vault.create_stage("k text, n integer, " + ", ".join(f"{name} {data_type}" for name, data_type in types.items()))
    vault.write_models(
        sat=call_macro("satellite", "ref('stg')", key=["k_hk", "n"], payload=list(types)),
        hub=call_macro("hub", "ref('stg')", key="k_hk", business_key="k", extra=list(types)),
    )
    vault.execute_sql("insert into vault.raw (k, n) values ('K1', 1)")
    vault.run("--exclude", "sat")
    for flags in ([], ["--empty"]):
        vault.run(*flags, **GHOST_VARIABLES)
    for name in ("sat", "hub"):
        assert vault.count_rows(name) == 2
        assert vault.get_rows(name, ", ".join(["k_hk", "dv_valid_from", *types]), "dv_record_source = 'hubsat'") == [
            (ZERO_KEY, LOW_DATE, *[None] * len(types))
        ]
    # The hub was created without a ghost record, and the satellite with one.
    satellite_types, hub_types = vault.get_column_types("sat"), vault.get_column_types("hub")
    assert [satellite_types[name] for name in types] == [hub_types[name] for name in types]


EVENTS = call_macro("transactional_link", "ref('stg')", key="k_hk", hubs="k_hk", payload="amount")


@pytest.mark.postgres
@scenario(
    source_columns="k text, amount integer, event_ts date",
    stage={"valid_from": "event_ts"},
    models={"events": EVENTS},
    variables=GHOST_VARIABLES,
    batches=[[(None, 5, day(1))]],
    failing_batches=[0],
)
def test_transaction_with_zero_key_raises(result):
    assert_error(result.errors[0]["events"], "zero_key_transaction")


@pytest.mark.postgres
def test_var_that_is_not_boolean_raises(vault):
    vault.create_stage("k text, amount integer")
    vault.write_models(events=EVENTS)
    message = vault.run_expecting_error(hubsat_ghost_records="false")
    assert_error(message, "invalid_argument", "hubsat_ghost_records='false'")


@pytest.mark.postgres
@scenario(
    source_columns="k text, n integer",
    stage={},
    models={
        "sat": call_macro("satellite", "ref('stg')", key="k_hk", payload="n"),
        "stg_band": call_macro(
            "stage",
            "ref('sat')",
            columns={"band": "case when n > 100 then 'big' else 'small' end"},
            keys={"band_hk": "band"},
        ),
        "hub_band": call_macro("hub", "ref('stg_band')", key="band_hk", business_key="band"),
        "with_checksum": "select *, 7 as dv_checksum from {{ source('src', 'raw') }}",
        "psa": call_macro("psa", "ref('with_checksum')", key="k"),
    },
    variables=GHOST_VARIABLES,
    batches=[[("K1", 500)]],
)
def test_business_vault_stage_excludes_ghost_record_of_its_source(result):
    assert result.get_rows("hub_band", "band") == [(None,), ("big",)]
    assert result.get_rows("psa", "k, dv_checksum") == [("K1", 7)]
