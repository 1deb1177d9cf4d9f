"""The vars hubsat_hash_algorithm, hubsat_hash_type and hubsat_check_hashes."""

import hashlib

import pytest

from tests.harness.schema_reader import format_hash
from tests.harness.vault import day

pytestmark = [pytest.mark.postgres, pytest.mark.lakes_exhaustive]


@pytest.mark.exhaustive(only=["md5-hex"])
@pytest.mark.lakes(only=["md5-uuid", "sha256-hex"])
@pytest.mark.parametrize(
    ("algorithm", "hash_type"),
    [("md5", "uuid"), ("md5", "hex"), ("md5", "binary"), ("sha256", "uuid"), ("sha256", "hex")],
)
def test_every_algorithm_and_type_loads_and_reproduces_the_packaged_vectors(vault, is_exhaustive, algorithm, hash_type):
    vault.variables = {"hubsat_hash_algorithm": algorithm, "hubsat_hash_type": hash_type, "hubsat_check_hashes": True}
    vault.create_stage("k text, colour text, changed timestamp", valid_from="changed")
    vault.write_hub()
    vault.write_satellite()
    vault.insert_rows(("k1", "red", day(1)), (None, "grey", day(1)))
    results = vault.run_command("build", "--exclude", "hist", variables=vault.variables)
    assert "hubsat_hashes_match_the_vectors" in [result.node.name for result in results]
    assert vault.get_rows("hubsat_hash_check", "verdict") == [("same",)] * 23

    # A loader takes seconds on Spark and Trino, so the default run there reloads the hub for one hash type.
    reloads_hub = is_exhaustive or not vault.is_lake_engine or hash_type == "hex"
    vault.replace_source_rows(("K1", "blue", day(2)))
    vault.run("--select", "+hist", *(["hub"] if reloads_hub else []))
    expected_key = hashlib.new(algorithm, b"K1").hexdigest()
    assert vault.get_rows("hist", "k_hk, colour") == [(expected_key, "blue"), (expected_key, "red")]
    hub_rows = vault.execute_sql("select k, k_hk from vault.hub")
    assert sorted(format_hash(key) for _, key in hub_rows) == ["0" * len(expected_key), expected_key]
    assert isinstance(dict(hub_rows)["k1"], bytes | bytearray | memoryview) == (
        hash_type == "binary" or (hash_type == "uuid" and (algorithm == "sha256" or vault.engine.name == "spark"))
    )


@pytest.mark.lakes
def test_hash_check_is_disabled_by_default(vault):
    vault.write_models(only="select 1 as one")
    assert [result.node.name for result in vault.run_command("build")] == ["only"]
