"""Saves and restores copies of the database, so that every run of a workload starts from the same state."""

import shutil
from contextlib import closing
from pathlib import Path

import psycopg2

from tooling.engines import Engine


def copy_database(engine: Engine, source: str | None, target: str | None) -> None:
    """Copy database `source` to `target`. For either, None means the active database."""
    if engine.name == "duckdb":
        active_file = Path(engine.profile["path"])
        active_file.with_suffix(".duckdb.wal").unlink(missing_ok=True)  # Left by a run that timed out.
        shutil.copy(*(active_file.with_stem(name) if name else active_file for name in (source, target)))
        return
    connection_parameters = {name: engine.profile[name] for name in ("host", "port", "user")}
    source, target = (name or engine.profile["dbname"] for name in (source, target))
    with closing(psycopg2.connect(dbname="template1", **connection_parameters)) as connection:
        connection.autocommit = True
        connection.cursor().execute(f"drop database if exists {target} with (force)")
        connection.cursor().execute(f"create database {target} template {source} strategy file_copy")


def save_database(engine: Engine, name: str) -> None:
    """Save the active database as `name`. Postgres is vacuumed and analyzed first, as autovacuum would do."""
    if engine.name == "postgres":
        with closing(engine.connect()) as connection:
            connection.autocommit = True
            connection.cursor().execute("vacuum analyze")
    copy_database(engine, None, name)


def restore_database(engine: Engine, name: str) -> None:
    copy_database(engine, name, None)
