"""Loads generated records through dbt, and compares the tables with the reference implementation."""

from collections import Counter

import pytest

from tests.harness.schema_reader import HIGH_DATE
from tests.harness.vault import call_macro, day, disable_end_dates
from tests.properties import reference
from tests.properties.random_scenarios import SCENARIO_COUNT

STG, LINK = "ref('stg')", "ref('lnk')"
SOURCE_COLUMNS = (
    "k text, p text, colour text, is_primary boolean, event_ts timestamp, sequence_number integer,"
    " loaded_at timestamp, valid_to timestamp, delete_flag boolean, deleted_at timestamp"
)
KEYS = {"k_hk": "k", "p_hk": "p", "kp_hk": ["k_hk", "p_hk"]}
LINK_MODEL = call_macro("link", STG, key="kp_hk", hubs=["k_hk", "p_hk"], extra=["k", "p"])
SATELLITE_MODELS = {
    "sat": call_macro("satellite", STG, key="kp_hk", payload="colour", end_dates=True, zero_records=True),
    "driven": call_macro(
        "satellite", STG, key="kp_hk", payload="colour", link=LINK, driver="k_hk", where="is_primary", end_dates=True
    ),
    "multi": call_macro("multi_active_satellite", STG, key="k_hk", child_key="p", payload="colour"),
    "eff": call_macro("effectivity_satellite", STG, link=LINK, key="kp_hk", driver="k_hk"),
    "status": call_macro("status_satellite", STG, key="kp_hk", payload="colour"),
}
ALL_TABLES = [*SATELLITE_MODELS, "tracking"]
# Joins that add the business keys to a relation with this hash key.
BUSINESS_KEY_JOINS = {
    "kp_hk": "left join (select kp_hk, k, p from vault.lnk) as l using (kp_hk)",
    "k_hk": "left join (select distinct k_hk, k from vault.lnk) as l using (k_hk)",
}
IS_LIVE_PERIOD = "not dv_deleted and dv_valid_to > dv_valid_from"


def get_source_row(record):
    timestamps = {name: day(getattr(record, name)) for name in ("event_ts", "loaded_at")}
    ends = {name: getattr(record, name) and day(getattr(record, name)) for name in ("valid_to", "deleted_at")}
    *values, _batch_index = record._replace(**timestamps, **ends)
    return tuple(values)


def get_day_number(timestamp):
    return reference.MAX_TIMESTAMP if timestamp == HIGH_DATE else (timestamp - day(1)).days + 1


def fetch_periods(vault, relation, columns, where="true"):
    """Returns a Counter of (*columns, valid_from, valid_to), with the timestamps as day numbers."""
    rows = vault.get_rows(relation, f"{columns}, dv_valid_from, dv_valid_to", where)
    return Counter((*values, get_day_number(start), get_day_number(end)) for *values, start, end in rows)


def invalidate_batch_checksums(vault, table_names):
    """The next load of these tables skips no batch as already loaded."""
    for name in table_names:
        vault.execute_sql(f"update vault.{name}__deliveries set checksum = null")


def assert_periods_equal(name, actual, expected, batches):
    """On a difference, reports the shortest scenario that has one."""
    expected = Counter(expected)
    failing_keys = {row[0] for row in (actual - expected) + (expected - actual)}
    if failing_keys:
        records_by_key = reference.group_by([record for batch in batches for record in batch], lambda record: record.k)
        key = min(failing_keys, key=lambda k: len(records_by_key[k]))
        lines = [f"{name} differs for {len(failing_keys)} keys. The shortest scenario:", *map(str, records_by_key[key])]
        for label, rows in [("actual:  ", actual), ("expected:", expected)]:
            lines.append(f"{label} {sorted((row for row in rows.elements() if row[0] == key), key=str)}")
        pytest.fail("\n".join(lines))


class SatelliteProject:
    """Writes a stage, a link and the satellites in `table_names`, each with its history."""

    def __init__(self, vault, source_type, table_names=ALL_TABLES):
        self.vault, self.source_type = vault, source_type
        has_deletes = any(map(source_type.has_argument, ("snapshot", "deleted", "valid_to")))
        self.table_names = ["lnk", *(name for name in table_names if has_deletes or name != "status")]
        self.satellite_names = [name for name in self.table_names if name in SATELLITE_MODELS]
        self.history_names = [f"{name}_history" for name in self.satellite_names]
        vault.create_stage(SOURCE_COLUMNS, keys=KEYS, **source_type.stage_arguments)
        vault.write_models(lnk=LINK_MODEL)
        if "tracking" in table_names:
            vault.write_models(tracking=call_macro("record_tracking_satellite", STG, key="kp_hk"))
        for name in self.satellite_names:
            link = {} if name == "multi" else {"link": LINK}
            sql = SATELLITE_MODELS[name] if vault.supports_updates else disable_end_dates(SATELLITE_MODELS[name])
            # A random full extract may lack most keys.
            sql = sql.replace(") }}", ", max_deleted=1) }}") if source_type.has_argument("snapshot") else sql
            vault.write_models(**{name: sql, f"{name}_history": call_macro("history", f"ref('{name}')", **link)})

    def load_batch(self, records):
        self.vault.replace_source_rows(*map(get_source_row, records))
        self.vault.run("--exclude", *self.history_names)

    def dump_tables(self, excluded_columns=("dv_valid_to", "dv_is_current", "dv_updated_by")):
        rows_by_table = {}
        for name in self.table_names:
            columns = [column for column in self.vault.get_column_names(name) if column not in excluded_columns]
            rows_by_table[name] = Counter(self.vault.get_rows(name, ", ".join(columns)))
        return rows_by_table

    def fetch_periods(self, relation, columns, where="true"):
        join = BUSINESS_KEY_JOINS["k_hk" if relation.startswith("multi") else "kp_hk"]
        return fetch_periods(self.vault, f"{relation} {join}", columns, where)

    def assert_histories_match_reference(self, batches):
        """Also asserts that stored end dates equal those of the history."""
        self.vault.run("--select", *self.history_names)
        records, snapshot_timestamps = reference.get_effective_records(self.source_type, batches)
        has_valid_to = self.source_type.has_argument("valid_to")
        expected = {
            "sat": reference.get_satellite_history(records, snapshot_timestamps),
            "status": reference.get_satellite_history(records, snapshot_timestamps),
            "driven": reference.get_driving_key_history(records, snapshot_timestamps),
            "multi": reference.get_multi_active_history(records, snapshot_timestamps, has_valid_to),
            "eff": reference.get_effectivity_history(records, snapshot_timestamps, has_valid_to),
        }
        for name in self.satellite_names:
            assert len(expected[name]) > SCENARIO_COUNT / 2
            columns = "k, p" if name == "eff" else "k, p, colour"
            actual = self.fetch_periods(f"{name}_history", columns, "dv_revision >= 0")
            assert_periods_equal(name, actual, expected[name], batches)
            if name in ("sat", "driven") and self.vault.supports_updates:
                stored_periods = self.fetch_periods(name, f"{columns}, dv_is_current", IS_LIVE_PERIOD)
                history_periods = self.fetch_periods(f"{name}_history", f"{columns}, dv_is_current")
                assert_periods_equal(f"{name}.dv_valid_to", stored_periods, history_periods, batches)
