"""SQL around a loader call."""

import pytest

from tests.harness.vault import assert_error, call_macro, day
from tests.staging.helpers import EPHEMERAL

pytestmark = pytest.mark.postgres

SATELLITE = call_macro("satellite", "ref('stg')", key="k_hk", payload="colour")
HUB = call_macro("hub", "ref('stg')", key="k_hk", business_key="k")


def test_sql_around_loader_call_raises_but_comments_and_config_load(vault):
    vault.create_stage("k text, colour text, loaded timestamp", load_ts="loaded")
    quoted = call_macro("satellite", "ref('ephemeral_stage')", key="k_hk", payload='a"b')
    valid_models = {
        "commented": f"-- where false\n/* select\n1 */ {{{{ config(tags='x') }}}}\n{SATELLITE}\n-- end",
        "indented": SATELLITE.replace(") }}", ") | indent(4) }}"),
        "over_ephemeral": f"-- first\n{quoted} /* last */",
    }
    invalid_models = {
        "filtered": f"{SATELLITE}\nwhere colour <> 'blue'",
        "wrapped": f"with new_rows as ({HUB}) select *, 1 as added from new_rows",
        "doubled": f"{HUB}\nunion all\n{HUB}",
        "limited": f"{quoted}\nlimit 1",
    }
    columns = {'a"b': "colour || '/*--'"}
    stage = call_macro("stage", "source('src', 'raw')", load_ts="loaded", keys={"k_hk": "k"}, columns=columns)
    vault.write_models(ephemeral_stage=EPHEMERAL + stage)
    vault.write_models(**valid_models, filtered=SATELLITE, limited=quoted)
    vault.load_batch(("K1", "red", day(1)))
    tables_before = vault.dump_tables()

    vault.write_models(**invalid_models)
    vault.replace_source_rows(("K2", "blue", day(2)), ("K3", "grey", day(2)))
    errors = vault.run_and_get_errors()
    assert set(errors) == set(invalid_models)
    for message in errors.values():
        assert_error(message, "sql_around_macro")
    assert [vault.count_rows(name) for name in valid_models] == [3, 3, 3]
    changed_tables = {
        name.partition("__")[0] for name, rows in vault.dump_tables().items() if rows != tables_before.get(name)
    }
    assert changed_tables == {"raw", *valid_models}
