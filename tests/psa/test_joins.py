"""Temporal joins with psa_join. Customers have a type `t`, whose label is looked up."""

import pytest

from tests.harness.scenarios import scenario
from tests.harness.schema_reader import HIGH_DATE, get_hash_key
from tests.harness.vault import assert_error, call_macro, day
from tests.psa.helpers import (
    CUSTOMER_COLUMNS,
    LINK,
    PSA,
    RAW,
    STG,
    TIME_ARGUMENTS,
    TYPE_COLUMNS,
    get_join_models,
    get_lookup,
    get_psa_model,
    make_row,
)

SOURCE_COLUMNS = {"raw": CUSTOMER_COLUMNS, "raw_types": TYPE_COLUMNS}
TEXT_COLUMNS = "t integer, lang text, label text, event_ts date"
# The source of a join is a PSA or a stage.
CUSTOMER_MODELS = {"psa": get_psa_model(**TIME_ARGUMENTS), "stg_raw": call_macro("stage", RAW, **TIME_ARGUMENTS)}
TYPES_MODEL = get_psa_model("raw_types", key="t", **TIME_ARGUMENTS)
EPHEMERAL = "{{ config(materialized='ephemeral') }}\n"

parametrize_source = pytest.mark.parametrize("source", list(CUSTOMER_MODELS))


def get_input_models(source="psa"):
    return {source: CUSTOMER_MODELS[source], "types": TYPES_MODEL}


@parametrize_source
@scenario(
    source_columns=SOURCE_COLUMNS,
    models=lambda source: get_input_models(source) | get_join_models(get_lookup(), source=source),
    batches=[
        {
            "raw_types": [
                make_row(1, "good", event_day=2),
                make_row(1, "bad", event_day=4, load_day=9),
                make_row(1, None, event_day=6, is_deleted=True),
            ],
            "raw": [
                *[make_row("K1", f"name {number}", 1, event_day=number) for number in (1, 2, 3, 4, 7)],
                make_row("K2", "Ben", None, event_day=5),
                make_row("K3", "Cy", 9, event_day=5),
            ],
        }
    ],
)
def test_row_joins_lookup_version_valid_at_its_timestamp_or_null(result, source):
    assert result.get_rows("joined", "k, dv_valid_from, label, dv_load_ts") == [
        ("K1", day(1), None, day(1)),
        ("K1", day(2), "good", day(2)),
        ("K1", day(3), "good", day(3)),
        ("K1", day(4), "bad", day(9)),
        ("K1", day(7), None, day(7)),
        ("K2", day(5), None, day(5)),
        ("K3", day(5), None, day(5)),
    ]


@pytest.mark.exhaustive(only=["psa"])
@parametrize_source
@scenario(
    source_columns=SOURCE_COLUMNS,
    models=lambda source: get_input_models(source) | get_join_models(get_lookup(), source=source),
    batches=[
        [make_row("K1", "Ana", 1, event_day=2)],
        {"raw_types": [make_row(1, "good", event_day=1, load_day=5)]},
        {"raw_types": [make_row(1, "fair", event_day=1, load_day=6)]},
        {"raw_types": [make_row(1, None, event_day=2, load_day=7, is_deleted=True)]},
    ],
    append=True,
)
def test_late_arriving_lookup_row_corrects_rows_still_in_source(result, source):
    assert result.get_rows("sat", "dv_revision, label, dv_load_ts") == [
        (0, None, day(2)),
        (1, "good", day(5)),
        (2, "fair", day(6)),
        (3, None, day(7)),
    ]


def test_stage_without_time_columns_joins_lookup_as_of_loader_run(vault):
    vault.create_source("k text, t text")
    vault.create_psa("t integer, label text", name="types", key="t", snapshot=True)
    vault.write_models(stg_raw=call_macro("stage", RAW), **get_join_models(get_lookup(), source="stg_raw"))
    vault.insert_rows((1, "good"), to="raw_types")
    vault.load_batch(("K1", " 1"))
    vault.replace_source_rows((1, "bad"), to="raw_types")
    vault.run("--select", "types", "sat")
    assert [label for label, *_ in vault.get_history(payload="label")] == ["good", "bad"]


@pytest.mark.postgres
@scenario(
    source_columns={"raw": CUSTOMER_COLUMNS, "raw_texts": TEXT_COLUMNS},
    models={
        "psa": CUSTOMER_MODELS["psa"],
        "texts": get_psa_model("raw_texts", key=["t", "lang"], valid_from="event_ts"),
        **get_join_models(get_lookup("texts")),
    },
    batches=[
        {
            "raw_texts": [(1, "EN", "good", day(1)), (1, "DE", "gut", day(3))],
            "raw": [make_row("K1", "Ana", 1, event_day=2)],
        },
        [make_row("K1", "Anna", 1, event_day=4)],
    ],
    append=True,
    failing_batches=[1],
)
def test_lookup_with_two_matches_raises_with_key_and_timestamp(result):
    assert_error(result.errors[1]["sat"], "ambiguous_lookup", "in joined:", " 2 ", " texts ", " t 1 ", day(4))
    assert result.count_rows("sat") == 1


@parametrize_source
@scenario(
    source_columns=SOURCE_COLUMNS,
    models=lambda source: {
        **get_input_models(source),
        "joined": call_macro("psa_join", f"ref('{source}')", get_lookup(columns={"number": "label"})),
        "stg": call_macro("stage", "ref('joined')", keys={"k_hk": "number"}),
    },
    satellite={"payload": "name"},
    batches=[
        {
            "raw_types": [make_row(1, "N-100", event_day=1), make_row(1, None, event_day=3, is_deleted=True)],
            "raw": [make_row("K1", "Ana", 1, event_day=1), make_row("K1", "Ana", 1, event_day=3, is_deleted=True)],
        }
    ],
)
def test_looked_up_business_key_is_deleted_when_lookup_row_is_deleted_at_same_timestamp(result, source):
    assert result.get_history("N-100", "name") == [("Ana", day(1), day(3))]


@scenario(
    source_columns={**SOURCE_COLUMNS, "raw_ranks": "label text, rank integer, event_ts date"},
    models={
        **get_input_models(),
        "ranks": get_psa_model("raw_ranks", key="label", valid_from="event_ts"),
        **get_join_models(
            get_lookup(), get_lookup("ranks", on="label", columns="rank", drives=True), payload=["label", "rank"]
        ),
    },
    batches=[
        {
            "raw_types": [make_row(1, "good", event_day=1), make_row(1, "bad", event_day=5)],
            "raw_ranks": [("GOOD", 1, day(1)), ("GOOD", 2, day(3))],
            "raw": [make_row("K1", "Ana", 1, event_day=2)],
        }
    ],
)
def test_only_driving_lookup_adds_rows(result):
    assert result.get_history(payload="label, rank") == [("good", 1, day(2), day(3)), ("good", 2, day(3), HIGH_DATE)]


@scenario(
    source_columns=SOURCE_COLUMNS,
    models=get_input_models() | get_join_models(get_lookup(), bidirectional=True),
    batches=[
        {
            "raw_types": [
                make_row(1, "good", event_day=1),
                make_row(1, "bad", event_day=5),
                make_row(2, "new", event_day=1),
            ],
            "raw": [make_row("K1", "Ana", 1, event_day=1)],
        },
        [make_row("K1", "Ana", 2, event_day=1, load_day=9)],
    ],
)
def test_corrected_foreign_key_corrects_rows_driven_by_previous_lookup_row(result):
    assert result.get_history(payload="label") == [("new", day(1), HIGH_DATE)]


@parametrize_source
@scenario(
    source_columns={"raw": CUSTOMER_COLUMNS, "raw_texts": f"{TEXT_COLUMNS}, loaded date"},
    models=lambda source: {
        source: CUSTOMER_MODELS[source],
        "texts": get_psa_model("raw_texts", key=["t", "lang"], valid_from="event_ts", load_ts="loaded"),
        **get_join_models(get_lookup("texts", where="lang = 'EN'", latest=True), source=source),
    },
    batches=[
        {
            "raw_texts": [
                (1, "EN", "old", day(1), day(11)),
                (1, "EN", "newer", day(8), day(11)),
                (1, "DE", "neu", day(9), day(11)),
                (1, "EN", "late", day(2), day(12)),
                (1, "EN", "newest", day(9), day(14)),
            ],
            "raw": [
                make_row("K1", f"name {event_day}", 1, event_day=event_day, load_day=load_day)
                for event_day, load_day in [(1, 10), (2, 11), (3, 13), (4, 14)]
            ],
        }
    ],
)
def test_latest_joins_newest_version_known_at_load_timestamp(result, source):
    assert result.get_rows("joined", "dv_valid_from, label") == [
        (day(1), "newer"),
        (day(2), "newer"),
        (day(3), "newer"),
        (day(4), "newest"),
    ]


@scenario(
    source_columns={**SOURCE_COLUMNS, "raw_codes": "id integer, t integer, label text, snapshot_date date"},
    models={
        **get_input_models(),
        "codes": get_psa_model("raw_codes", key="id", snapshot="snapshot_date"),
        **get_join_models(get_lookup(backdate=True), get_lookup("codes", columns={"code": "label"}, backdate=True)),
    },
    batches=[
        {
            "raw_types": [make_row(1, "good", event_day=2), make_row(1, "bad", event_day=4)],
            "raw_codes": [(10, 1, "first", day(2)), (11, 1, "recreated", day(4))],
            "raw": [make_row("K1", "Ana", 1, event_day=1), make_row("K1", "Anna", 1, event_day=5)],
        }
    ],
)
def test_backdate_extends_only_first_version_to_low_date(result):
    assert result.get_rows("joined", "name, label, code") == [("Ana", "good", "first"), ("Anna", "bad", "recreated")]


@pytest.mark.exhaustive(only=["stg_raw"])
@parametrize_source
@scenario(
    source_columns=SOURCE_COLUMNS,
    models=lambda source: {
        source: CUSTOMER_MODELS[source],
        "types": get_psa_model("raw_types", key="t"),
        "not_backdated": call_macro("psa_join", f"ref('{source}')", f"[{get_lookup(backdate=False)}]"),
        **get_join_models(get_lookup(), source=source),
    },
    batches=[{"raw_types": [make_row(1, "good", event_day=1)], "raw": [make_row("K1", "Ana", 1, event_day=2)]}],
)
def test_lookup_without_time_column_is_backdated_by_default(result, source):
    assert result.get_history(payload="label") == [("good", day(2), HIGH_DATE)]
    assert result.get_rows("not_backdated", "label") == [(None,)]


@scenario(
    source_columns={
        "raw": "k text, t integer, start_date date, end_date date",
        "raw_types": "t integer, label text, start_date date, end_date date",
    },
    models={
        "psa": get_psa_model(valid_from="start_date", valid_to="end_date"),
        "types": get_psa_model("raw_types", key="t", valid_from="start_date", valid_to="end_date"),
        **get_join_models(get_lookup(), bidirectional=True),
    },
    batches=[
        {"raw_types": [(1, "good", day(1), day(4)), (1, "bad", day(6), None)], "raw": [("K1", 1, day(2), day(8))]}
    ],
)
def test_gaps_of_historized_tables_merge_into_one_timeline(result):
    assert result.get_history(payload="label") == [
        ("good", day(2), day(4)),
        (None, day(4), day(6)),
        ("bad", day(6), day(8)),
    ]


@pytest.mark.parametrize(
    ("source", "arguments", "expected"),
    [
        pytest.param("stg_raw", {}, [(day(1), "good"), (day(3), "bad")], id="unidirectional"),
        pytest.param("psa", {"bidirectional": True}, [(day(1), "good"), (day(2), "bad")], id="bidirectional"),
    ],
)
@scenario(
    source_columns=SOURCE_COLUMNS,
    models=lambda source, arguments: {
        source: (EPHEMERAL if source == "stg_raw" else "") + CUSTOMER_MODELS[source],
        "types": TYPES_MODEL,
        "joined": EPHEMERAL + call_macro("psa_join", f"ref('{source}')", get_lookup(), **arguments),
        "stg": EPHEMERAL + call_macro("stage", "ref('joined')", keys={"k_hk": "k"}, exclude="name"),
        "sat": call_macro("satellite", STG, key="k_hk", payload="label"),
        "multi": call_macro("multi_active_satellite", STG, key="k_hk", payload="label"),
    },
    batches=[
        {
            "raw_types": [make_row(1, "good", event_day=1), make_row(1, "bad", event_day=2)],
            "raw": [make_row("K1", "Ana", 1, event_day=1), make_row("K1", "Anna", 1, event_day=3)],
        },
        {},
    ],
)
def test_ephemeral_stage_and_join_load_same_rows_as_views(result, source, arguments, expected):
    assert result.get_rows("sat", "dv_valid_from, label") == expected
    assert result.get_rows("multi", "dv_valid_from, label") == expected


@scenario(
    source_columns=SOURCE_COLUMNS,
    models={
        **get_input_models(),
        **get_join_models(get_lookup()),
        "joined": f"{{% set lookups = [{get_lookup()}] %}}" + call_macro("psa_join", PSA, "lookups"),
    },
    batches=[{"raw_types": [make_row(1, "good", event_day=1)], "raw": [make_row("K1", "Ana", 1, event_day=1)]}],
)
def test_lookups_may_be_declared_before_source(result):
    assert result.get_rows("sat", "k_hk, label, dv_order") == [(get_hash_key("K1"), "good", 0)]


@pytest.mark.postgres
def test_join_cost_is_linear_in_versions_of_both_sides(vault):
    """The product of the versions would be 2.5 billion rows, and the query would not finish."""
    vault.create_psa("k text, t integer, n integer, event_ts timestamp", valid_from="event_ts")
    vault.create_psa(
        "t integer, lang text, label text, event_ts timestamp", name="texts", key=["t", "lang"], valid_from="event_ts"
    )
    vault.write_models(**get_join_models(get_lookup("texts", where="lang = 'EN'"), bidirectional=True))
    numbers = "from generate_series(1, 50000) as numbers (n)"
    add_seconds = "timestamp '2024-01-01' + interval '1 second' *"
    vault.execute_sql(f"insert into vault.raw select 'K1', 1, n, {add_seconds} (2 * n) {numbers}")
    vault.execute_sql(f"insert into vault.raw_texts select 1, 'EN', 'label ' || n, {add_seconds} (2 * n + 1) {numbers}")
    vault.run()
    assert (vault.count_rows("joined"), vault.count_rows("sat")) == (100000, 50001)


@scenario(
    source_columns={"raw": "k text, t timestamp", "raw_types": "t timestamptz, label text"},
    models={
        "psa": get_psa_model(snapshot=True, timezone="Europe/Berlin"),
        "types": get_psa_model("raw_types", key="t", snapshot=True),
        **get_join_models(get_lookup()),
    },
    batches=[{"raw_types": [("2024-01-01 12:00:00+01", "noon")], "raw": [("K1", "2024-01-01 12:00:00")]}],
)
def test_each_side_uses_time_zone_of_its_psa(result):
    assert result.get_rows("sat", "label") == [("noon",)]


@pytest.mark.postgres
@scenario(
    source_columns=SOURCE_COLUMNS,
    models={
        **get_input_models(),
        "joined": call_macro("psa_join", PSA, f"[{get_lookup()}]"),
        "stg": call_macro("stage", "ref('joined')", keys={"k_hk": "k", "label_hk": "label", "l_hk": ["k", "label"]}),
        "nested": call_macro("psa_join", "ref('joined')", get_lookup(columns={"other": "label"}), bidirectional=True),
        "lnk": call_macro("link", STG, key="l_hk", hubs=["k_hk", "label_hk"], virtual=True),
        "eff": call_macro("effectivity_satellite", STG, link=LINK, key="l_hk", driver="k_hk"),
    },
    batches=[[]],
    failing_batches=[0],
)
def test_models_that_would_keep_stale_rows_after_lookup_correction_raise(result):
    assert_error(result.errors[0]["nested"], "nested_driving_join")
    assert_error(result.errors[0]["eff"], "virtual_link_mismatch")
