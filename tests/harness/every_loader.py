"""A vault with one table of every kind, for the guarantees that all loaders share."""

from collections import Counter

from tests.harness.vault import call_macro, day, disable_end_dates

RAW, STG, LINK = "source('src', 'raw')", "ref('stg')", "ref('lnk')"
COLUMNS = "k text, p text, colour text, size integer, event_ts date, loaded date, is_deleted boolean"
TIME_ARGUMENTS = {"valid_from": "event_ts", "load_ts": "loaded", "deleted": "is_deleted"}
KEYS = {"k_hk": "k", "p_hk": "p", "kp_hk": ["k_hk", "p_hk"], "event_hk": ["k", "event_ts"]}


def get_loader_models(payload=("colour", "size")):
    first, *others = payload = list(payload)
    parts = f"[{{'source': {STG}, 'payload': {first!r}}}, {{'source': ref('psa'), 'payload': {['p', *others]}}}]"
    return {
        "psa": call_macro("psa", RAW, key="k", **TIME_ARGUMENTS),
        "hub": call_macro("hub", STG, key="k_hk", business_key="k", extra=payload),
        "numbered": call_macro("hub", STG, business_key="k", sequence="k_seq"),
        "lnk": call_macro("link", STG, key="kp_hk", hubs=["k_hk", "p_hk"]),
        "events": call_macro("transactional_link", STG, key="event_hk", hubs=["k_hk", "p_hk"], payload=payload),
        "seen": call_macro("record_tracking_satellite", STG, key="k_hk"),
        "sat": call_macro("satellite", STG, key="k_hk", payload=payload, end_dates=True),
        "coded": call_macro("satellite", STG, key="k", payload=payload),
        "driven": call_macro("satellite", STG, link=LINK, key="kp_hk", driver="k_hk", payload=payload),
        "multi": call_macro("multi_active_satellite", STG, key="k_hk", payload=payload),
        "eff": call_macro("effectivity_satellite", STG, link=LINK, key="kp_hk", driver="k_hk"),
        "status": call_macro("status_satellite", STG, key="k_hk", payload=payload),
        "sets": call_macro("multi_active_satellite", "ref('psa')", key="p", payload=["k", *payload]),
        "parted": call_macro("satellite", parts, key="k"),
    }


TABLE_NAMES = list(get_loader_models())
SATELLITES = ["psa", *TABLE_NAMES[TABLE_NAMES.index("sat") :]]


def make_row(k, p, colour, event_day, load_day, is_deleted=False):
    return k, p, colour, colour and len(colour), day(event_day), day(load_day), is_deleted


# The second batch has a change, a late record before an unchanged one, a delete and a new key.
FIRST_BATCH = [
    make_row("K1", "P1", "red", 1, 10),
    make_row("K1", "P1", "red", 3, 10),
    make_row("K2", "P1", "blue", 1, 10),
]
SECOND_BATCH = [
    make_row("K1", "P2", "amber", 2, 11),
    make_row("K2", "P1", None, 4, 11, is_deleted=True),
    make_row("K3", "P2", "red", 4, 11),
]


def write_every_loader(vault, columns=COLUMNS, **arguments):
    vault.create_stage(columns, keys=KEYS, **TIME_ARGUMENTS)
    vault.write_models(
        **{
            name: sql if vault.supports_updates else disable_end_dates(sql)
            for name, sql in get_loader_models(**arguments).items()
        }
    )
    for name in SATELLITES:
        vault.write_file(
            f"models/read/{name}_history.sql",
            call_macro("history", f"ref('{name}')", **({"link": LINK} if name == "driven" else {})),
        )


def dump_loaded_rows(vault, names=TABLE_NAMES, excluded_columns=("dv_load_id", "dv_updated_by", "k_seq")):
    """Returns each table's rows, without the columns that differ between runs."""
    rows_by_table = {}
    for name in names:
        columns = [
            f'"{column.replace(chr(34), chr(34) * 2)}"'
            for column in vault.get_column_names(name)
            if column not in excluded_columns
        ]
        rows_by_table[name] = Counter(map(repr, vault.get_rows(name, ", ".join(columns)))) if columns else None
    return rows_by_table


def dump_histories(vault):
    """Returns the rows that must not depend on how the source rows were split into batches."""
    names = [f"{name}_history" if name in SATELLITES else name for name in TABLE_NAMES]
    return dump_loaded_rows(
        vault, names, ("dv_load_id", "k_seq", "dv_load_ts", "dv_revision", "dv_order", "dv_hashdiff", "loaded")
    )
