"""The JSON in __loads.declaration is stored data: these literals may gain keys, but must not otherwise change."""

import json

import pytest

from tests.harness.vault import call_macro, day

pytestmark = pytest.mark.postgres

COLUMNS = "k text, p text, shop text, colour text, since date, until date, loaded date"
KEYS = {"k_hk": {"columns": "k", "prefix": "shop"}, "p_hk": "p", "kp_hk": ["k_hk", "p_hk"]}
K_PARTS = """[{"case_sensitive": false, "trim": true, "column": "shop", "qualifies": 1},
              {"case_sensitive": false, "trim": true, "column": "k"}]"""
COMMON = """"format": 1, "key treatment": "upper-cased and trimmed", "hash": {"algorithm": "md5", "type": "uuid"}"""
EXPECTED = {
    "sat": f"""{{{COMMON}, "kind": "satellite", "key": ["k_hk"], "recipes": {{"k_hk": {{"stg.k_hk": {K_PARTS}}}}},
        "driver": [], "feed": "valid_from", "learnt": {{"ends_meet": true}}}}""",
    "events": f"""{{{COMMON}, "kind": "transactional_link", "key": ["since", "k"], "driver": [], "feed": null,
        "recipes": {{"k_hk": {{"stg.k_hk": {K_PARTS}}}}}, "learnt": {{"first_payload": ["colour"]}}}}""",
    "psa": f"""{{{COMMON}, "kind": "psa", "key": ["k", "since"], "recipes": {{}}, "driver": [],
        "feed": "neither valid_from nor snapshot", "learnt": {{}}}}""",
    "merged": f"""{{{COMMON}, "kind": "satellite", "key": ["k"], "recipes": {{}}, "driver": [], "feed": "in parts",
        "learnt": {{"parts": {{"stg": 2}}, "fed_by": {{"colour": "stg"}}}}}}""",
}
# As release 0.1.0 computes them on DuckDB. Column types are an input, so other engines have other digests.
# A new loader or stage argument changes them too, and makes each table rescan its stage once. A rename must not.
DUCKDB_DIGESTS = {
    "sat": "92de47fa231325568a04f94ffe5e5e82",
    "events": "2213f08510f4a9c428f5aa06648d5d5d",
    "psa": "55db75692e4a307dcb098cdaeac85250",
    "merged": "49b922be7425421aa86e04c0b2bc5043",
}


def fetch_declaration(vault, model):
    ((json_text,),) = vault.execute_sql(
        f"select declaration from vault.{model}__loads order by load_number desc limit 1"
    )
    return json.loads(json_text)


def test_declaration_has_the_stored_names_and_is_read_back_unchanged(vault):
    vault.create_stage(COLUMNS, keys=KEYS, valid_from="since", valid_to="until", load_ts="loaded")
    vault.write_models(
        sat=call_macro("satellite", "ref('stg')", key="k_hk", payload="colour"),
        events=call_macro("transactional_link", "ref('stg')", key=["since", "k"], hubs="k_hk", payload="colour"),
        psa=call_macro("psa", "source('src', 'raw')", key=["k", "since"]),
        merged=call_macro("satellite", "[{'source': ref('stg'), 'payload': 'colour'}]", key="k"),
    )
    vault.insert_rows(
        ("K1", "P1", "n", "red", day(1), day(2), day(9)),
        ("K1", "P1", "n", "blue", day(2), None, day(9)),
    )
    for _ in range(2):
        vault.run()
        actual = {model: fetch_declaration(vault, model) for model in EXPECTED}
        digests = {model: declaration.pop("digest") for model, declaration in actual.items()}
        key_types = {model: declaration.pop("key types") for model, declaration in actual.items()}
        text = "varchar" if vault.engine.name == "duckdb" else "text"
        assert key_types["sat"] == {"k_hk": {"stg": {"shop": text, "k": text}}}
        assert key_types["psa"] == {"dv_key_hash": {"psa": {"k": text, "since": "date"}}}
        assert actual == {model: json.loads(json_text) for model, json_text in EXPECTED.items()}
        if vault.engine.name == "duckdb":
            assert digests == DUCKDB_DIGESTS
