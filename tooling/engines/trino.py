import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import trino

from tooling.engines.engine import Engine, find_free_port

INSTALL_DIRECTORY = Path(sys.prefix) / "trino"  # a conda environment with trino-server and its Java
JAVA_OPTIONS = [
    "-Xmx6G",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:ReservedCodeCacheSize=512M",
    "-Djdk.attach.allowAttachSelf=true",
    "-Dcom.sun.management.jmxremote.host=127.0.0.1",
]


def write_configuration(server_directory: Path, port: int) -> None:
    files = {
        "jvm.config": JAVA_OPTIONS,
        "node.properties": ["node.environment=test", "node.bind-ip=127.0.0.1", "node.internal-address=127.0.0.1"],
        "log.properties": ["io.trino=WARN", "io.trino.server.Server=INFO", "org.apache=WARN", "Bootstrap=WARN"],
        "config.properties": [
            f"http-server.http.port={port}",
            f"discovery.uri=http://127.0.0.1:{port}",
            f"plugin.dir={server_directory}/plugin",
            "http-server.log.enabled=false",
            "query.max-history=5",
            "query.min-expire-age=10s",
            "task.concurrency=1",
            "enable-dynamic-filtering=false",
        ],
        "catalog/iceberg.properties": [
            "connector.name=iceberg",
            "iceberg.catalog.type=TESTING_FILE_METASTORE",
            "iceberg.extended-statistics.collect-on-write=false",
            "iceberg.table-statistics-enabled=false",
            "iceberg.compression-codec=NONE",
            f"hive.metastore.catalog.dir=file://{server_directory}/warehouse",
        ],
    }
    for name, lines in files.items():
        (server_directory / "etc" / name).parent.mkdir(parents=True, exist_ok=True)
        (server_directory / "etc" / name).write_text("\n".join(lines))
    (server_directory / "plugin").mkdir()
    (server_directory / "plugin" / "iceberg").symlink_to(INSTALL_DIRECTORY / "opt/trino-server/plugin/iceberg")


@contextmanager
def start_trino() -> Iterator[Engine]:
    """Start one Iceberg-only node on a free loopback port. Sessions are not in UTC, to expose code that assumes UTC."""
    with tempfile.TemporaryDirectory(prefix="hubsat-trino-") as server_directory:
        port = find_free_port()
        write_configuration(Path(server_directory), port)
        launcher = INSTALL_DIRECTORY / "opt/trino-server/bin/launcher.py"
        command = [
            sys.executable,
            str(launcher),
            "run",
            "--etc-dir",
            f"{server_directory}/etc",
            "--data-dir",
            f"{server_directory}/data",
        ]
        environment = {**os.environ, "PATH": f"{INSTALL_DIRECTORY}/bin{os.pathsep}{os.environ['PATH']}"}
        log_file = Path(server_directory) / "log"
        with (
            log_file.open("w") as output,
            subprocess.Popen(command, env=environment, stdout=output, stderr=output) as server,
        ):
            try:
                while "SERVER STARTED" not in log_file.read_text():
                    with suppress(subprocess.TimeoutExpired):
                        exit_code = server.wait(0.5)
                        raise RuntimeError(f"Trino exited with code {exit_code}:\n{log_file.read_text()[-3000:]}")
                connection_parameters: dict[str, Any] = {
                    "host": "127.0.0.1",
                    "port": port,
                    "user": "hubsat",
                    "timezone": "America/St_Johns",
                }
                profile = {"type": "trino", "database": "iceberg", **connection_parameters}
                # dbt uses the default query_max_stage_count. Only a query of a virtual satellite exceeds it.
                query_parameters = {
                    **connection_parameters,
                    "catalog": "iceberg",
                    "session_properties": {"query_max_stage_count": "5000"},
                }
                yield Engine("trino", profile, partial(trino.dbapi.Connection, **query_parameters), None)
            finally:
                server.kill()
