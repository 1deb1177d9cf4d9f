import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from tooling.engines.engine import Engine


@contextmanager
def start_duckdb() -> Iterator[Engine]:
    with tempfile.TemporaryDirectory(prefix="hubsat-duckdb-") as data_directory:
        path = str(Path(data_directory) / "warehouse.duckdb")
        yield Engine("duckdb", {"type": "duckdb", "path": path}, lambda: duckdb.connect(path), "?")
