"""Hash keys that stages define differently, and link keys that do not cover their hubs."""

import pytest

from tests.harness.scenarios import scenario
from tests.harness.vault import assert_error, call_macro, day, get_stage_model

pytestmark = pytest.mark.postgres

SOURCE_COLUMNS = "a text, b text, origin text, colour text"
HUBS = ["a_hk", "b_hk"]
KEYS = {"a_hk": "a", "b_hk": "b", "l_hk": HUBS}
# For each id, its rows (b, line) in the second batch. The first batch has (B1, x) for every id but "staged".
RESENT_ROWS = {
    "hub": [("B2", "x")],
    "child": [("B1", "y")],
    "null_hub": [(None, "x")],
    "staged": [("B1", "x"), ("B2", "x")],
    "normalized": [(" b1", "X ")],
}


def get_stages(**key_overrides):
    """Returns `stg` with KEYS, and a stage for each argument, whose value overrides some of KEYS."""
    return {
        name: get_stage_model(keys=KEYS | keys, columns={"system": f"'{name}'"})
        for name, keys in {"stg": {}, **key_overrides}.items()
    }


@scenario(
    source_columns=SOURCE_COLUMNS,
    models={
        **get_stages(
            reversed={"l_hk": HUBS[::-1]},
            swapped={"a_hk": "b", "b_hk": "a", "l_hk": HUBS[::-1]},
            from_columns={"l_hk": ["a", "b"]},
            exact_link={"l_hk": {"columns": ["a", "b"], "case_sensitive": True}},
            prefixed_link={"l_hk": {"columns": HUBS, "prefix": "system"}},
            exact_hub={"a_hk": {"columns": "a", "case_sensitive": True}},
            untrimmed_hub={"a_hk": {"columns": "a", "trim": False}},
            prefixed_hub={"a_hk": {"columns": "a", "prefix": "system"}},
        ),
        **{
            f"link_{stage}": call_macro("link", f"[ref('stg'), ref('{stage}')]", key="l_hk", hubs=HUBS)
            for stage in ["reversed", "from_columns", "exact_link", "prefixed_link", "prefixed_hub"]
        },
        "link_swapped": call_macro(
            "link",
            "[ref('stg'), {'source': ref('swapped'), 'columns': {'a_hk': 'b_hk', 'b_hk': 'a_hk'}}]",
            key="l_hk",
            hubs=HUBS,
        ),
        **{
            f"hub_{stage}": call_macro("hub", f"[ref('stg'), ref('{stage}')]", key="a_hk", business_key="a")
            for stage in ["exact_hub", "untrimmed_hub", "prefixed_hub"]
        },
    },
    batches=[[("A1", "B1", None, None)], [("a2", "B2", None, None), (" A3", "B3", None, None)]],
    failing_batches=[0, 1],
)
def test_two_hash_keys_for_one_hub_or_link_row_raise(result):
    first_errors, errors = result.errors
    assert set(first_errors) == {"link_reversed", "link_prefixed_link"}
    assert set(errors) == {*first_errors, "link_exact_link", "hub_exact_hub", "hub_untrimmed_hub"}
    for message in errors.values():
        assert_error(message, "key_definition_mismatch")
    assert_error(errors["link_reversed"], "key_definition_mismatch", "stg: a_hk, b_hk", "reversed: b_hk, a_hk")
    assert_error(errors["hub_exact_hub"], "key_definition_mismatch", "a a2", "stg: a - exact_hub: a (case_sensitive)")
    tables = ["hub_exact_hub", "link_from_columns", "link_swapped", "link_prefixed_hub", "hub_prefixed_hub"]
    assert [result.count_rows(name) for name in tables] == [1, 3, 3, 6, 6]


@scenario(
    source_columns=SOURCE_COLUMNS,
    models={
        "first": get_stage_model(keys=KEYS, where="origin = 'first'"),
        "second": get_stage_model(keys=KEYS | {"l_hk": HUBS[::-1]}, where="origin = 'second'"),
        "lnk": call_macro("link", "[ref('first'), ref('second')]", key="l_hk", hubs=HUBS),
    },
    batches=[[("A1", "B1", "first", None), ("A2", "B2", "second", None)], [("A1", "B1", "second", None)]],
    failing_batches=[1],
)
def test_new_key_is_compared_with_keys_stored_from_another_stage(result):
    assert_error(result.errors[1]["lnk"], "key_definition_mismatch")
    assert result.count_rows("lnk") == 2


# A satellite finds its link by the key's name, so no other scenario has pair_hk.
@scenario(
    source_columns=SOURCE_COLUMNS,
    stage={"keys": KEYS | {"pair_hk": HUBS}},
    models={
        "reversed": get_stage_model(keys=KEYS | {"pair_hk": HUBS[::-1]}),
        "same": get_stage_model(keys=KEYS | {"pair_hk": ["a", "b"]}),
        "lnk": call_macro("link", "ref('stg')", key="pair_hk", hubs=HUBS),
        **{
            f"sat_{stage}": call_macro("satellite", f"ref('{stage}')", key="pair_hk", payload="colour")
            for stage in ["reversed", "same"]
        },
        **{
            f"eff_{stage}": call_macro(
                "effectivity_satellite", f"ref('{stage}')", link="ref('lnk')", key="pair_hk", driver="a_hk"
            )
            for stage in ["reversed", "same"]
        },
    },
    batches=[[("A1", "B1", None, "red")]],
    failing_batches=[0],
)
def test_satellite_with_other_key_part_order_than_its_link_raises(result):
    assert set(result.errors[0]) == {"sat_reversed", "eff_reversed"}
    for message in result.errors[0].values():
        assert_error(message, "key_definition_mismatch", "pair_hk", "lnk")
    link_keys = result.get_rows("lnk", "pair_hk")
    assert result.get_rows("sat_same", "pair_hk") == result.get_rows("eff_same", "pair_hk") == link_keys


@scenario(
    source_columns="id text, a text, b text, line text, amount integer, loaded date",
    stage={"keys": {"id_hk": "id", "a_hk": "a", "b_hk": "b", "l_hk": ["id", "a_hk"]}, "load_ts": "loaded"},
    models={
        f"{macro}_{case}": call_macro(
            macro, "ref('stg')", key="l_hk", hubs=HUBS, child_key="line", where=f"id = '{case}'", **arguments
        )
        for macro, arguments in {"transactional_link": {"payload": "amount"}, "link": {}}.items()
        for case in RESENT_ROWS
    },
    batches=[
        [(case, "A1", "B1", "x", 5, day(1)) for case in RESENT_ROWS if case != "staged"],
        # The batch keeps its load_ts, so only its checksum shows the change.
        [(case, "A1", *row, 5, day(1)) for case, rows in RESENT_ROWS.items() for row in rows],
    ],
    failing_batches=[1],
)
def test_link_row_resent_with_other_hub_key_or_child_key_raises(result):
    errors = result.errors[1]
    assert set(errors) == {
        f"{macro}_{case}" for macro in ("transactional_link", "link") for case in RESENT_ROWS if case != "normalized"
    }
    for message in errors.values():
        assert_error(message, "changed_link_row")
    assert_error(errors["transactional_link_hub"], "changed_link_row", "b_hk or line or amount")
    assert_error(errors["link_staged"], "changed_link_row", "b_hk or line,")
    # No code or argument shows whether the conflicting row is stored or staged.
    assert "stored" in errors["transactional_link_hub"] and "stored" not in errors["link_staged"]
    assert result.count_rows("transactional_link_normalized") == result.count_rows("link_normalized") == 1
