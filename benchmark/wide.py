"""Times every loader, join and view on four datasets, each at full size and reduced to a tenth."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

import yaml

from benchmark.database_copies import restore_database, save_database
from benchmark.timing import Timing, time_dbt
from tooling.engines import Engine
from tooling.project import Project


@dataclass(frozen=True)
class Dataset:
    """The parameters of a generated source table."""

    name: str
    key_count: int
    timestamp_count: int = 1
    column_count: int = 3
    has_text_keys: bool = False
    is_snapshot: bool = False

    def reduce_size(self) -> Dataset:
        """Return a copy with a tenth of the keys or, if key_count is 1, a tenth of the timestamps."""
        if self.key_count == 1:
            return replace(self, timestamp_count=self.timestamp_count // 10)
        return replace(self, key_count=self.key_count // 10)


DATASETS = [
    Dataset("Text keys", key_count=300_000, has_text_keys=True),
    Dataset("100 columns", key_count=30_000, column_count=100),
    Dataset("A key with 100,000 versions", key_count=1, timestamp_count=100_000),
    Dataset("365 snapshots", key_count=1_000, timestamp_count=365, is_snapshot=True),
]
# These models must contain the same versions.
EQUIVALENT_MODELS = ["satellite", "end_dated", "natural_key", "sequence_key", "over_psa", "history", "virtual_history"]
# These models query the vault in full, and are excluded from its load time.
FULL_SCAN_MODELS = ["history", "as_of", "current", "virtual_history", "dimension", "pit", "bridge"]


def get_rows_sql(dataset: Dataset, keys: range, timestamps: range, day: int) -> str:
    """Return a batch query. A key changes at every timestamp, or in 1 of 50 snapshots and is missing from 1 of 200."""
    version = "(m + k) - (m + k) % 50" if dataset.is_snapshot else "m"
    key = "'Cust-' || upper(md5(cast(k as text)))" if dataset.has_text_keys else "k"
    values = [f"'v' || (k + {version} + {n})" if n % 2 else f"k + {version} + {n}" for n in range(dataset.column_count)]
    return f"""
        select {key} as id, (k + {version}) % 997 as type_id,
            {", ".join(f"{value} as c{n}" for n, value in enumerate(values))},
            timestamp '2020-01-01' + m * interval '1 hour' as changed_at, timestamp '2040-01-0{day}' as loaded_at,
            false as is_deleted
        from generate_series({keys.start}, {keys.stop - 1}, {keys.step}) as keys (k)
        cross join generate_series({timestamps.start}, {timestamps.stop - 1}) as timestamps (m)
        where {"(m + k) % 200 > 0" if dataset.is_snapshot else "true"}
    """


def get_batch_queries(dataset: Dataset, reduced_dataset: Dataset) -> list[str]:
    """Return the full history, then one more snapshot or 300 new versions, which are the same at both sizes."""
    if dataset.is_snapshot:
        delta_ranges = range(dataset.key_count), range(dataset.timestamp_count, dataset.timestamp_count + 1)
    elif dataset.key_count == 1:
        delta_ranges = range(1), range(dataset.timestamp_count, dataset.timestamp_count + 300)
    else:
        delta_ranges = (
            range(0, reduced_dataset.key_count, reduced_dataset.key_count // 300),
            range(dataset.timestamp_count, dataset.timestamp_count + 1),
        )
    return [
        get_rows_sql(dataset, range(dataset.key_count), range(dataset.timestamp_count), 1),
        get_rows_sql(dataset, *delta_ranges, 2),
    ]


def get_model_sql(dataset: Dataset) -> dict[str, str]:
    payload = [f"c{n}" for n in range(dataset.column_count)]
    time_argument = "snapshot" if dataset.is_snapshot else "valid_from"
    source_arguments = f"{time_argument}='changed_at', load_ts='loaded_at', deleted='is_deleted'"
    keys = "keys={'hk': 'id', 'type_hk': 'type_id', 'link_hk': ['hk', 'type_hk'], 'event_hk': ['id', 'changed_at']}"
    lookup = "lookups=[{'psa': ref('psa_types'), 'on': 'type_id', 'columns': ['label']}]"
    driving_key_arguments = "link=ref('link'), key='link_hk', driver='hk'"
    satellite_sources = [
        f"{{'source': ref('stage'), 'payload': {payload[1:]}}}",
        "{'source': ref('psa_stage'), 'payload': 'c0'}",
    ]
    path = "{'link': ref('link'), 'effectivity': ref('effectivity'), 'to': 'type_hk'}"
    calls = {
        "stage": f"stage(source('raw', 'source_rows'), {keys}, {source_arguments})",
        "hub": "hub(ref('stage'), key='hk', business_key='id')",
        "link": "link(ref('stage'), key='link_hk', hubs=['hk', 'type_hk'])",
        "transactional_link": f"transactional_link(ref('stage'), key='event_hk', hubs='hk', payload={payload})",
        "satellite": f"satellite(ref('stage'), key='hk', payload={payload})",
        "end_dated": f"satellite(ref('stage'), key='hk', payload={payload}, end_dates=true)",
        "natural_key": f"satellite(ref('stage'), key='id', payload={payload})",
        "driving_key": f"satellite(ref('stage'), {driving_key_arguments}, payload={payload})",
        "multi_active": f"multi_active_satellite(ref('stage'), key='hk', payload={payload})",
        "effectivity": f"effectivity_satellite(ref('stage'), {driving_key_arguments})",
        "status": f"status_satellite(ref('stage'), key='hk', payload={payload})",
        "record_tracking": "record_tracking_satellite(ref('stage'), key='hk')",
        "sequence_hub": "hub(ref('stage'), business_key='id', sequence='seq')",
        "sequence_lookup": "key_lookup(ref('stage'), [ref('sequence_hub')])",
        "sequence_key": f"satellite(ref('sequence_lookup'), key='seq', payload={payload})",
        "psa": f"psa(source('raw', 'source_rows'), key='id', {source_arguments})",
        "psa_types": "psa(source('raw', 'types'), key='type_id', valid_from='changed_at', load_ts='changed_at')",
        "psa_stage": f"stage(ref('psa'), {keys})",
        "over_psa": f"satellite(ref('psa_stage'), key='hk', payload={payload})",
        "effectivity_over_psa": f"effectivity_satellite(ref('psa_stage'), {driving_key_arguments})",
        "other_key_over_psa": "satellite(ref('psa_stage'), key='link_hk', payload='c0')",
        "joined": f"psa_join(ref('psa'), {lookup})",
        "over_join": "satellite(ref('joined'), key='id', payload=['c0', 'label'])",
        "bidirectional_join": f"psa_join(ref('psa'), {lookup}, bidirectional=true)",
        "over_driving_join": "satellite(ref('bidirectional_join'), key='id', payload=['c0', 'label'])",
        "multi_source": f"satellite([{', '.join(satellite_sources)}], key='hk')",
        "dates": "as_of_dates('2020-01-01', end='2020-01-10')",
        "pit": "pit(ref('hub'), [ref('satellite'), ref('multi_active'), ref('driving_key')], ref('dates'))",
        "bridge": f"bridge(ref('hub'), {path}, ref('dates'))",
        "virtual": f"satellite(ref('psa_stage'), key='hk', payload={payload}, virtual=true)",
    }
    # A view is materialized as a table, to time a full scan of it.
    view_calls = {
        "history": "history(ref('satellite'))",
        "as_of": "as_of(ref('satellite'), at='2020-01-05')",
        "current": "current(ref('effectivity'), link=ref('link'))",
        "virtual_history": "history(ref('virtual'))",
        "dimension": "dimension(ref('hub'), [ref('satellite'), ref('status')], scd1='c1')",
    }
    table_config = "{{ config(materialized='table') }}"
    return {
        name: f"{table_config * (name in view_calls)}{{{{ hubsat.{call} }}}}"
        for name, call in (calls | view_calls).items()
    }


def time_loads(
    engine: Engine, project: Project, dataset: Dataset, reduced_dataset: Dataset, run_count: int
) -> Iterator[Timing]:
    """Yield the initial load's timing, then each model's median over `run_count` runs of the incremental load."""
    engine.sql("drop schema if exists vault cascade")
    for batch_sql, batch_run_count in zip(get_batch_queries(dataset, reduced_dataset), (1, run_count), strict=True):
        engine.sql("drop table if exists raw.source_rows cascade")
        engine.sql(f"create table raw.source_rows as {batch_sql}")
        save_database(engine, "ready")
        timings = []
        for _ in range(batch_run_count):
            restore_database(engine, "ready")
            timings.append(time_dbt(project, "run"))
        yield replace(
            timings[0],
            model_seconds={
                name: median(timing.model_seconds[name] for timing in timings) for name in timings[0].model_seconds
            },
        )
        row_counts = {
            name: engine.sql(f"select count(*) from vault.{name} where not dv_deleted")[0][0]
            for name in EQUIVALENT_MODELS
        }
        if len(set(row_counts.values())) > 1 or row_counts["satellite"] < dataset.key_count:
            raise SystemExit(
                f"{dataset.name}: expected equal row counts of at least {dataset.key_count}, actual {row_counts}"
            )


def time_dataset(engine: Engine, project_directory: Path, dataset: Dataset, run_count: int) -> list[Timing]:
    """Return the timings of the initial and incremental loads of the reduced dataset, then of the full one."""
    project = Project(project_directory, engine, "vault")
    tables = [{"name": "source_rows"}, {"name": "types"}]
    project.write_file("models/sources.yml", yaml.safe_dump({"sources": [{"name": "raw", "tables": tables}]}))
    for name, sql in get_model_sql(dataset).items():
        project.write_file(f"models/{name}.sql", sql)
    engine.sql("create schema if not exists raw")
    engine.sql("""
        create table if not exists raw.types as
        select k as type_id, 'Type ' || k || '.' || m as label,
            timestamp '2019-12-31' + m * interval '5 days' as changed_at
        from generate_series(0, 996) as keys (k) cross join generate_series(0, 1) as timestamps (m)
    """)
    reduced_dataset = dataset.reduce_size()
    return [
        *time_loads(engine, project, reduced_dataset, reduced_dataset, run_count),
        *time_loads(engine, project, dataset, reduced_dataset, run_count),
    ]
