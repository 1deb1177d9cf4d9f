"""The interface of a running engine."""

import socket
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

Row = tuple[Any, ...]


@dataclass
class Engine:
    """A running engine: its dbt profile, and a connection factory for queries outside dbt."""

    name: str
    profile: dict[str, Any]
    connect: Callable[[], Any]
    placeholder: str | None  # The driver's parameter marker, or None if it does not support parameters.

    def sql(self, statement: str, parameters: Sequence[Any] | None = None) -> list[Row]:
        """Run one statement, commit it and return its rows."""
        with closing(self.connect()) as connection:
            cursor = connection.cursor()
            cursor.execute(statement, parameters)
            rows = [tuple(row) for row in cursor.fetchall()] if cursor.description else []
            if self.name != "spark":
                connection.commit()
            return rows


def find_free_port() -> int:
    with socket.socket() as temporary_socket:
        temporary_socket.bind(("127.0.0.1", 0))
        return int(temporary_socket.getsockname()[1])
