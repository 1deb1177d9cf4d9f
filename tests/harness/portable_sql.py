"""Makes DuckDB reject SQL that it would accept, but that another engine or a cloud warehouse does not."""

import re

from dbt.adapters.duckdb.environments.local import DuckDBCursorWrapper

# Literals, quoted names and comments, in which any text is allowed.
QUOTED_TEXT = re.compile(r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/""", re.DOTALL)
REJECTED_SQL = re.compile(r",\s*(?:from\s|union\s|having\s|\))|\bunion\s+select\b")


def reject_unportable_sql():
    execute = DuckDBCursorWrapper.execute

    def execute_portable_sql(cursor, sql, bindings=None):
        code = QUOTED_TEXT.sub(lambda match: " " if match[0][0] in "-/" else "text", sql)
        if match := REJECTED_SQL.search(code):
            raise AssertionError(f"Unportable SQL: {code[max(match.start() - 200, 0) : match.end() + 50]}")
        return execute(cursor, sql, bindings)

    DuckDBCursorWrapper.execute = execute_portable_sql
