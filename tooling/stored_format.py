"""Writes tests/stored_format/format_1/<engine>.sql: the tables that release 0.1.0 builds from the fixture's models.

Run `python -m tooling.stored_format` in a clone that has that commit. The tests only read the files.
"""

import io
import json
import os
import shutil
import subprocess
import tarfile
import tempfile
from datetime import datetime
from pathlib import Path
from typing import Any

from tooling.engines import ENGINES, Engine
from tooling.engines.engine import Row
from tooling.project import PACKAGE, Project

RELEASED_COMMIT = "3b26a35"
FIXTURE_DIRECTORY = PACKAGE / "tests" / "stored_format" / "format_1"
DAY = {number: datetime(2024, 1, number) for number in range(1, 11)}

SOURCE_COLUMNS = {
    "raw_customers": "region text, customer_id text, name text, segment_id integer, changed_at timestamp, lsn text, "
    "is_deleted boolean, loaded_at timestamp",
    "raw_contacts": "region text, customer_id text, phone text, changed_at timestamp, lsn bytea, sequence_value text, "
    "row_index integer",
    "raw_orders": "order_id integer, region text, customer_id text, status text, changed_at timestamp, lsn bytea",
    "raw_products": "product_code text, price integer, extracted_at timestamp",
    "raw_segments": "segment_id integer, label text, starts_at timestamp, ends_at timestamp",
}
SOURCE_ROWS: dict[str, list[Row]] = {
    "raw_customers": [
        ("EU", "C1", "Ana", 1, DAY[1], "0010", False, DAY[5]),
        ("EU", "C1", "Ana", 1, DAY[3], "002A", False, DAY[5]),  # Unchanged, so it is stored in __repeats.
        ("EU", "C2", "Ben", 1, DAY[1], "0019", False, DAY[5]),
        ("EU", "C2", None, None, DAY[4], "003B", True, DAY[5]),
        ("EU", "C3", "Cy", 1, DAY[1], "0019", False, DAY[5]),  # The released commit ranks 0019 above 001A.
        ("EU", "C3", "Cyd", 1, DAY[1], "001A", False, DAY[5]),
        ("EU", "C9", "Erased", 1, DAY[1], "0011", False, DAY[5]),
    ],
    "raw_contacts": [
        ("EU", "C1", "111", DAY[1], b"\x00\x19", "0A", 1),
        ("EU", "C1", "111", DAY[3], b"\x00\x2a", "10", -1),
        ("EU", "C2", "222", DAY[1], b"\x00\x1a", "19", 1),
        ("EU", "C9", "999", DAY[1], b"\x00\x11", "01", 1),
    ],
    "raw_orders": [
        (1, "EU", "C1", "open", DAY[1], b"\x00\x19"),
        (1, "EU", "C1", "open", DAY[3], b"\x00\x2a"),
        (2, "EU", "C1", "open", DAY[1], b"\x00\x1a"),
        (2, "EU", "C2", "moved", DAY[2], b"\x00\x20"),
        (9, "EU", "C9", "open", DAY[1], b"\x00\x11"),
    ],
    "raw_products": [
        ("P1", 10, DAY[1]),
        ("P2", 20, DAY[1]),
        ("P9", 90, DAY[1]),
        ("P1", 10, DAY[3]),
        ("P9", 90, DAY[3]),
    ],
    "raw_segments": [(1, "retail", DAY[1], None), (2, "trade", DAY[1], DAY[4])],
}
ERASURES: list[dict[str, Any]] = [
    {"hub": "hub_customer", "key": ["EU", "C9"], "keep": ["sat_status"], "include": {"sat_order": "customer_hk"}},
    {"hub": "hub_product", "key": "P9"},
]

# Each query returns a table's name and one of its DDL statements.
DDL_QUERIES = {
    "duckdb": "select table_name, rtrim(sql, ';') from duckdb_tables() where schema_name = 'vault' order by 1",
    "postgres": """
        select relname, format('create table vault.%I (%s)', relname, string_agg(
            format('%I %s', attname, format_type(atttypid, atttypmod))
            || coalesce(' collate ' || quote_ident(nullif(collname, 'default')), ''), ', ' order by attnum))
        from pg_class
        inner join pg_attribute on attrelid = pg_class.oid and attnum > 0 and not attisdropped
        left join pg_collation on pg_collation.oid = attcollation
        where relnamespace = 'vault'::regnamespace and relkind = 'r'
        group by relname
        union all
        select indrelid::regclass::text, pg_get_indexdef(indexrelid)
        from pg_index
        inner join pg_class on pg_class.oid = indrelid
        where relnamespace = 'vault'::regnamespace
    """,
}


def extract_released_package(output_directory: Path) -> None:
    command = ["git", "archive", RELEASED_COMMIT, "dbt_project.yml", "macros", "models"]
    archive = subprocess.run(command, cwd=PACKAGE, check=True, stdout=subprocess.PIPE).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(output_directory, filter="data")


def build_vault(engine: Engine, project_directory: Path, package_directory: Path) -> None:
    project = Project(project_directory, engine, "vault", packages={"hubsat": package_directory})
    shutil.copytree(FIXTURE_DIRECTORY / "models", project_directory / "models")
    engine.sql("create schema vault")
    for table, columns in SOURCE_COLUMNS.items():
        engine.sql(f"create table vault.{table} ({columns})")
        for row in SOURCE_ROWS[table]:
            engine.sql(f"insert into vault.{table} values ({', '.join([str(engine.placeholder)] * len(row))})", row)
    os.environ["HUBSAT_LOAD_ID"] = "load-1"
    project.run_command("run")
    for erasure in ERASURES:
        os.environ["HUBSAT_LOAD_ID"] = f"erase-{erasure['hub']}"
        project.run_command("run-operation", "hubsat.erase", "--args", json.dumps({**erasure, "apply": True}))


def format_literal(text: str | None) -> str:
    """Return an untyped literal, which INSERT casts to the column type. U+0001 separates the components of dv_order."""
    return "null" if text is None else "'" + text.replace("'", "''").replace("\x01", "' || chr(1) || '") + "'"


def dump_rows(engine: Engine, table: str) -> list[str]:
    """Return one insert statement for the rows of `table`, or no statement if it is empty."""
    columns = engine.sql(
        "select column_name from information_schema.columns "
        f"where table_schema = 'vault' and table_name = '{table}' order by ordinal_position"
    )
    select_list = ", ".join(f'cast("{name}" as text)' for (name,) in columns)
    rows = engine.sql(f"select {select_list} from vault.{table}")
    values = sorted(f"({', '.join(map(format_literal, row))})" for row in rows)
    return [f"insert into vault.{table} values\n" + ",\n".join(values)] if rows else []


def dump_vault(engine: Engine) -> str:
    """Return the DDL and rows of every table. Views are excluded, since each run replaces them."""
    statements_by_table: dict[str, list[str]] = {}
    for table, ddl in engine.sql(DDL_QUERIES[engine.name]):
        statements_by_table.setdefault(table.removeprefix("vault."), []).append(ddl)
    blocks = [
        "".join(f"{statement};\n" for statement in [*statements, *dump_rows(engine, table)])
        for table, statements in sorted(statements_by_table.items())
    ]
    header = f"-- Generated by `python -m tooling.stored_format` from commit {RELEASED_COMMIT}. Do not edit.\n"
    return "\n".join([header, *blocks])


def write_fixtures() -> None:
    with tempfile.TemporaryDirectory(prefix="hubsat-stored-format-") as directory:
        package_directory = Path(directory) / "hubsat"
        extract_released_package(package_directory)
        for engine_name in DDL_QUERIES:
            with ENGINES[engine_name]() as engine:
                build_vault(engine, Path(directory) / engine_name, package_directory)
                (FIXTURE_DIRECTORY / f"{engine_name}.sql").write_text(dump_vault(engine), encoding="utf-8")


if __name__ == "__main__":
    write_fixtures()
