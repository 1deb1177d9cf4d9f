"""Erasure of a key that appears in only some periods of another entity's history."""

import pytest

from tests.erasure.helpers import erase_key, find_tables_with, parse_undecided_models
from tests.harness.schema_reader import HIGH_DATE
from tests.harness.vault import call_macro, day

RAW, STG = "source('src', 'raw')", "ref('stg')"


@pytest.mark.postgres(only=["without_deletes"])
@pytest.mark.parametrize(
    "delete_arguments",
    [{}, {"deleted": "is_deleted", "deleted_at": "deleted_at"}],
    ids=["without_deletes", "with_deletes"],
)
def test_order_reassigned_to_an_erased_customer_does_not_revert_to_its_previous_customer(vault, delete_arguments):
    vault.create_psa(
        'p text, "Customer No" text, address text, note text, since date, is_deleted boolean, deleted_at date',
        key="p",
        valid_from="since",
        extra="note",
        **delete_arguments,
    )
    keys = {"buyer_hk": "k", "p_hk": "p", "kp_hk": ["buyer_hk", "p_hk"]}
    satellite_arguments = {
        "link": "ref('lnk')",
        "key": "kp_hk",
        "driver": "p_hk",
        "payload": "address",
        "end_dates": vault.supports_updates,
    }
    vault.write_models(
        stg=call_macro("stage", "ref('psa')", columns={"k": "Customer No"}, keys=keys),
        raw_stage=call_macro(
            "stage", RAW, columns={"k": "Customer No"}, keys=keys, valid_from="since", **delete_arguments
        ),
        hub=call_macro("hub", "{'source': ref('stg'), 'columns': {'k_hk': 'buyer_hk'}}", key="k_hk", business_key="k"),
        lnk=call_macro("link", "ref('raw_stage')", key="kp_hk", hubs=["buyer_hk", "p_hk"]),
        shipping=call_macro("satellite", STG, **satellite_arguments),
        direct=call_macro("satellite", "ref('raw_stage')", **satellite_arguments),
        orders=call_macro("satellite", "ref('raw_stage')", key="p_hk", payload=["buyer_hk", "address"], extra="note"),
        **{
            f"{name}_history": call_macro("history", f"ref('{name}')", link="ref('lnk')")
            for name in ("shipping", "direct")
        },
        **{f"{name}_history": call_macro("history", f"ref('{name}')") for name in ("psa", "orders")},
    )
    history_names = ["psa_history", "shipping_history", "direct_history", "orders_history"]

    def make_order(p, k, address, since, deleted_at=None):
        return p, k, address, address, day(since), deleted_at is not None, deleted_at

    def get_periods():
        return [vault.get_rows(name, "address, dv_valid_from, dv_valid_to") for name in history_names]

    rows = [
        make_order("P1", "K2", "first", 1),
        make_order("P1", "K1", "secret", 3),
        make_order("P2", "K2", "second", 1),
    ]
    vault.load_batch(*rows)
    assert parse_undecided_models(vault.run_operation("erase", hub="hub", key="K1")) == {
        "direct",
        "orders",
        "psa",
        "shipping",
    }
    include = dict.fromkeys(["shipping", "direct", "orders"], "buyer_hk")
    for _ in range(2):
        erase_key(vault, "K1", include=include)
        assert get_periods() == [[("first", day(1), day(3)), ("second", day(1), HIGH_DATE)]] * 4
    assert find_tables_with(vault, "secret") == set() and vault.count_rows("psa") == 3

    for flags in ([], ["--full-refresh"]):
        vault.replace_source_rows(
            *rows, make_order("P2", "K1", "secret", 5, deleted_at=day(9)), make_order("P3", "K1", "secret", 5)
        )
        vault.run(*flags, hubsat_allow_full_refresh=["psa", *include])
        assert get_periods() == [[("first", day(1), day(3)), ("second", day(1), day(5))]] * 4
        assert find_tables_with(vault, "secret") == set()
