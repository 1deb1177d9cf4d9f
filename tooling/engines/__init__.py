"""Database engines to run dbt on. Each is a context manager that starts the engine and stops it on exit."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from importlib import import_module

from tooling.engines.duckdb import start_duckdb
from tooling.engines.engine import Engine
from tooling.engines.spark import start_spark

__all__ = ["ENGINES", "LAKES", "Engine", "start_duckdb", "start_spark"]


def start_engine(name: str) -> AbstractContextManager[Engine]:
    """Import the engine's module lazily, so that the demo needs only the DuckDB driver."""
    start: Callable[[], AbstractContextManager[Engine]] = getattr(import_module(f"{__name__}.{name}"), f"start_{name}")
    return start()


ENGINES = {name: partial(start_engine, name) for name in ("duckdb", "postgres", "spark", "trino")}
LAKES = ["spark", "trino"]
