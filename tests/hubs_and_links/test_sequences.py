"""Data Vault 1.0: sequence keys, and a vault without hash keys."""

import pytest

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import HIGH_DATE
from tests.harness.vault import assert_error, call_macro, day

pytestmark = pytest.mark.postgres

STG, LINK, KEYED = "ref('stg')", "ref('lnk')", "ref('with_link')"
COLUMNS = "account text, product integer, status text, event_ts date, is_deleted boolean"
STAGE = {"keys": {}, "valid_from": "event_ts", "deleted": "is_deleted"}
ACCOUNT_HUB = call_macro("hub", STG, business_key="account", sequence="account_seq")
PRODUCT_HUB = call_macro("hub", STG, business_key="product", sequence="product_seq")
HUB_LOOKUP = call_macro("key_lookup", STG, "[ref('hub_account'), ref('hub_product')]")


def make_row(account, product=None, status="open", event_day=1, is_deleted=False):
    return account, product, status, day(event_day), is_deleted


@scenario(
    source_columns=COLUMNS,
    stage=STAGE,
    models={"hub_account": ACCOUNT_HUB},
    batches=[
        [make_row("B"), make_row("a1", event_day=2), make_row("A1 ", event_day=3), make_row(None), make_row("")],
        [make_row(" A1"), make_row("C")],
    ],
)
def test_keys_are_numbered_in_order_of_first_occurrence_and_null_key_is_zero(result):
    assert result.get_rows("hub_account", "account_seq, nullif(account, '')") == [
        (0, None),
        (1, "B"),
        (2, "a1"),
        (3, "C"),
    ]


def test_sequence_number_is_never_reused(vault):
    vault.create_stage(COLUMNS, **STAGE)
    vault.write_models(hub_account=ACCOUNT_HUB)
    vault.load_batch(make_row("A"), make_row("B"))
    vault.execute_sql("truncate table vault.hub_account")
    vault.load_batch(make_row("C"))
    assert vault.get_rows("hub_account", "account_seq, account") == [(3, "C")]
    vault.run("--full-refresh", hubsat_allow_full_refresh=["hub_account"])
    assert vault.get_rows("hub_account", "account_seq") == [(4,)]
    vault.execute_sql("drop table vault.hub_account")
    vault.run()
    assert vault.get_rows("hub_account", "account_seq") == [(5,)]


def test_dropped_sequence_resumes_after_stored_keys_and_show_allocates_no_number(vault):
    vault.create_stage(COLUMNS, **STAGE)
    vault.write_models(hub_account=ACCOUNT_HUB)
    vault.load_batch(make_row("A"), make_row("B"))
    vault.execute_sql("drop table vault.hub_account__sequence")
    vault.replace_source_rows(make_row("C"))
    assert [row["account"] for row in vault.run_command("show", "--select", "hub_account")[0].agate_table] == ["C"]
    vault.run()
    assert vault.get_rows("hub_account", "account_seq, account") == [(1, "A"), (2, "B"), (3, "C")]


@scenario(
    source_columns=COLUMNS,
    stage=STAGE,
    models={
        "hub_account": ACCOUNT_HUB,
        "hub_product": PRODUCT_HUB,
        "with_hubs": HUB_LOOKUP,
        "lnk": call_macro("link", "ref('with_hubs')", hubs=["account_seq", "product_seq"], sequence="holding_seq"),
        "with_link": call_macro("key_lookup", "ref('with_hubs')", f"[{LINK}]"),
        "sat": call_macro("satellite", KEYED, key="account_seq", payload="status", end_dates=True),
        "eff": call_macro("effectivity_satellite", KEYED, link=LINK, key="holding_seq", driver="account_seq"),
        "driven": call_macro("satellite", KEYED, link=LINK, key="holding_seq", driver="account_seq", payload="status"),
        "hist": call_macro("history", "ref('sat')"),
        "eff_hist": call_macro("history", "ref('eff')", link=LINK),
        "driven_hist": call_macro("history", "ref('driven')", link=LINK),
    },
    batches=[
        [make_row("A", 7), make_row("B", 7), make_row(None, 7, "odd"), make_row(None, 7, "other")],
        [make_row("a", 8, "frozen", event_day=2), make_row("B", None, event_day=2)],
        *[[make_row("A", None, None, event_day=3, is_deleted=True)]] * 2,
    ],
)
def test_hubs_link_and_satellites_load_without_hash_keys(result):
    assert result.get_rows("lnk", "holding_seq, account_seq, product_seq") == [
        (1, 0, 1),
        (2, 1, 1),
        (3, 2, 1),
        (4, 1, 2),
        (5, 2, 0),
    ]
    assert result.get_rows("hist", "account_seq, dv_valid_from, status, dv_valid_to") == [
        (1, day(1), "open", day(2)),
        (1, day(2), "frozen", day(3)),
        (2, day(1), "open", HIGH_DATE),
    ]
    for view in ("eff_hist", "driven_hist"):
        assert result.get_rows(view, "account_seq, dv_valid_from, product_seq, dv_valid_to") == [
            (1, day(1), 1, day(2)),
            (1, day(2), 2, day(3)),
            (2, day(1), 1, day(2)),
            (2, day(2), 0, HIGH_DATE),
        ]


def test_key_missing_from_hub_raises(vault):
    vault.create_stage(COLUMNS, **STAGE)
    vault.write_models(
        hub_account=ACCOUNT_HUB,
        hub_product=PRODUCT_HUB,
        with_hubs=HUB_LOOKUP,
        sat=call_macro("satellite", "ref('with_hubs')", key="account_seq", payload="status"),
    )
    vault.load_batch(make_row("A"))
    vault.replace_source_rows(make_row("A", status="frozen", event_day=2), make_row("B"))
    message = vault.run_expecting_error("--select", "sat")
    assert_error(message, "lookup_key_not_found", "with_hubs", "hub_account", "account B")
    assert vault.count_rows("sat") == 1


@scenario(
    source_columns="region text, part integer, parent bigint, extracted_at date",
    models={
        "psa": call_macro("psa", "source('src', 'raw')", key=["region", "part"], snapshot="extracted_at"),
        "hub": call_macro(
            "hub",
            "[ref('psa'), {'source': ref('psa'), 'columns': {'part': 'parent'}}]",
            business_key=["region", "part"],
            sequence="part_seq",
        ),
        "keyed": call_macro(
            "key_lookup",
            "ref('psa')",
            "[ref('hub'), {'table': ref('hub'), 'columns': {'part': 'parent', 'part_seq': 'parent_seq'}}]",
        ),
        "lnk": call_macro("link", "ref('keyed')", hubs=["part_seq", "parent_seq"], sequence="tree_seq"),
        "sat": call_macro("satellite", "ref('keyed')", key="part_seq", payload="parent_seq"),
    },
    batches=[
        [(None, 1, None, day(1)), (None, 2, 1, day(1)), ("n", 2, None, day(1))],
        [(None, 1, None, day(2)), ("N", 2, None, day(2))],
    ],
)
def test_key_lookup_reads_hub_with_composite_key_twice(result):
    assert result.get_rows("hub", "part_seq, region, part") == [
        (0, None, None),
        (1, "n", 2),
        (2, "n", None),
        (3, None, 1),
        (4, None, 2),
    ]
    assert result.get_rows("lnk", "part_seq, parent_seq") == [(1, 2), (3, 0), (4, 3)]
    assert result.get_rows("sat", "part_seq", "dv_deleted") == [(4,)]


@pytest.mark.parametrize(
    ("product", "expected_number"), [("7.0", 2), ("' 7'", 2), ("''", 0), ("1.4", None), ("'A7'", None)]
)
@scenario(
    source_columns=COLUMNS,
    stage=STAGE,
    models=lambda product: {
        "hub_product": PRODUCT_HUB,
        "stg_retyped": call_macro("stage", STG, columns={"product": product}),
        "keyed": "{{ config(materialized='table') }}"
        + call_macro("key_lookup", "ref('stg_retyped')", "[ref('hub_product')]"),
    },
    batches=[[make_row("A", 1), make_row("A", 7)]],
    failing_batches=lambda expected_number: [0] if expected_number is None else [],
)
def test_key_lookup_does_not_round_value_of_other_type(result, product, expected_number):
    if expected_number is None:
        assert_error(result.errors[0]["keyed"], "lookup_key_not_found", "hub_product")
    else:
        assert result.get_rows("keyed", "product_seq") == [(expected_number,)] * 2
