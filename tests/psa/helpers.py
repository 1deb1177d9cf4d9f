"""Models for the tests of PSAs and their joins. In the joins, customers have a type `t`, whose label is looked up."""

from tests.harness.vault import call_macro, day, get_satellite_models

RAW, PSA, STG, LINK = "source('src', 'raw')", "ref('psa')", "ref('stg')", "ref('lnk')"
TIME_ARGUMENTS = {"valid_from": "event_ts", "load_ts": "loaded", "deleted": "is_deleted"}
CUSTOMER_COLUMNS = "k text, name text, t integer, event_ts date, loaded date, is_deleted boolean"
TYPE_COLUMNS = "t integer, label text, event_ts date, loaded date, is_deleted boolean"


def get_psa_model(table="raw", key="k", **arguments):
    return call_macro("psa", f"source('src', '{table}')", key=key, **arguments)


def get_stage_over_psa(**arguments):
    return call_macro("stage", PSA, **{"keys": {"k_hk": "k"}, **arguments})


def get_lookup(psa="types", **arguments):
    """Returns the Jinja of one lookup. By default it matches on t and returns label."""
    return f"{{'psa': ref('{psa}'), " + repr({"on": {"t": "t"}, "columns": ["label"], **arguments})[1:]


def get_join_models(*lookups, source="psa", payload="label", **arguments):
    """Returns the join `joined`, and `stg`, `sat` and `hist` over it."""
    return {
        "joined": call_macro("psa_join", f"ref('{source}')", f"[{', '.join(lookups)}]", **arguments),
        "stg": call_macro("stage", "ref('joined')", keys={"k_hk": "k"}),
        **get_satellite_models(payload=payload),
    }


def make_row(*values, event_day, load_day=None, is_deleted=False):
    """Returns a row of CUSTOMER_COLUMNS or TYPE_COLUMNS. `load_day` defaults to `event_day`."""
    return *values, day(event_day), day(load_day or event_day), is_deleted
