import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from glob import glob
from pathlib import Path
from typing import Any

import psycopg2

from tooling.engines.engine import Engine, find_free_port


@contextmanager
def start_postgres() -> Iterator[Engine]:
    """Start a new cluster on a free loopback port. Its locale is C, where upper() without COLLATE is ASCII-only."""
    initdb = shutil.which("initdb", path=os.pathsep.join([os.environ["PATH"], *glob("/usr/lib/postgresql/*/bin")]))
    if not initdb:
        raise RuntimeError("initdb is not on PATH or in /usr/lib/postgresql/*/bin: install Postgres or add it to PATH")
    bin_directory = Path(initdb).resolve().parent
    user = "nobody" if os.geteuid() == 0 else None  # Postgres refuses to run as root.
    port = find_free_port()

    with tempfile.TemporaryDirectory(prefix="hubsat-postgres-") as server_directory:
        if user:
            shutil.chown(server_directory, user)

        def run_program(program: str, *arguments: str) -> None:
            command = [str(bin_directory / program), "-D", f"{server_directory}/data", *arguments]
            subprocess.run(command, check=True, user=user, cwd=server_directory, stdout=subprocess.DEVNULL)

        run_program("initdb", "-U", "hubsat", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
        options = f"-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c fsync=off"
        run_program("pg_ctl", "-l", f"{server_directory}/log", "-o", options, "-w", "start")
        try:
            connection_parameters: dict[str, Any] = {
                "host": "127.0.0.1",
                "port": port,
                "user": "hubsat",
                "dbname": "postgres",
            }
            yield Engine(
                "postgres",
                {"type": "postgres", "password": "", **connection_parameters},
                lambda: psycopg2.connect(**connection_parameters),
                "%s",
            )
        finally:
            run_program("pg_ctl", "-m", "immediate", "-w", "stop")
