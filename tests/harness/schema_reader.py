"""Queries that tests run on the tables that dbt built."""

import re
from datetime import datetime
from hashlib import md5

from tests.harness import sql_translation
from tooling.engines import LAKES

LOW_DATE = datetime(1900, 1, 1)
HIGH_DATE = datetime(9999, 12, 31)
ZERO_KEY = "0" * 32


def get_hash_key(text):
    return md5(text.encode()).hexdigest()


def get_sort_key(row):
    """Sorts NULL first."""
    return [(value is not None, value) for value in row]


def format_hash(value):
    """Returns a binary or UUID value as hexadecimal digits, and any other value unchanged."""
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value).hex()
    text = str(value)
    return text.replace("-", "") if len(text) == 36 and text.count("-") == 4 else value


class SchemaReader:
    """Reads the relations of `schema`. `prefix` is prepended to each relation name that a method takes."""

    def __init__(self, engine, schema, prefix=""):
        self.engine, self.schema, self.prefix = engine, schema, prefix
        self.is_lake_engine = engine.name in LAKES

    def qualify_name(self, relation):
        return f"{self.schema}.{self.prefix}{relation}"

    def execute_sql(self, statement, parameters=None):
        if self.is_lake_engine:
            return sql_translation.execute_statement(self.engine, statement)
        return self.engine.sql(statement, parameters)

    def get_rows(self, relation, columns="*", where="true"):
        """Returns sorted rows, with hashes as hexadecimal digits."""
        rows = self.execute_sql(f"select {columns} from {self.qualify_name(relation)} where {where}")
        return sorted((tuple(map(format_hash, row)) for row in rows), key=get_sort_key)

    def count_rows(self, relation):
        return self.execute_sql(f"select count(*) from {self.qualify_name(relation)}")[0][0]

    def get_history(self, key="K1", payload="colour"):
        """Returns the periods of a key in the view `hist`, in time order: (*payload, valid_from, valid_to)."""
        rows = self.get_rows("hist", f"dv_valid_from, dv_valid_to, {payload}", f"k_hk = '{get_hash_key(key)}'")
        return [(*values, valid_from, valid_to) for valid_from, valid_to, *values in rows]

    def list_relations(self, where="true"):
        """Returns the names of the tables and views. `where` filters information_schema.tables, which Spark lacks."""
        if self.engine.name == "spark":
            names = [row[1] for row in self.engine.sql(f"show tables in {self.schema}") if not row[2]]
        else:
            query = f"select table_name from information_schema.tables where table_schema = '{self.schema}' and {where}"
            names = [name for (name,) in self.engine.sql(query)]
        return {name.removeprefix(self.prefix) for name in names if name.startswith(self.prefix)}

    def dump_tables(self):
        """Returns the rows of every table, metadata tables included."""
        names = self.list_relations("true" if self.is_lake_engine else "table_type <> 'VIEW'")
        return {name: self.get_rows(name) for name in names}

    def get_column_types(self, relation):
        """Returns the type of each column, in the table's order."""
        if self.engine.name == "spark":
            exists = relation in self.list_relations()
            return sql_translation.fetch_column_types(self.engine, self.qualify_name(relation)) if exists else {}
        query = f"select column_name, data_type from information_schema.columns where table_schema = '{self.schema}'"
        return dict(self.execute_sql(f"{query} and table_name = '{self.prefix}{relation}' order by ordinal_position"))

    def get_column_names(self, relation):
        return list(self.get_column_types(relation))

    def get_max_operator_rows(self, query):
        """Returns the most rows that an operator of the query's plan produced or, on Postgres, filtered out."""
        if self.engine.name == "duckdb":
            plan = self.execute_sql(f"explain (analyze, format json) {query}")[0][1]
            return max(map(int, re.findall(r'"(?:operator_cardinality|intermediate_rows)": (\d+)', plan)))
        plan = " ".join(line for (line,) in self.execute_sql(f"explain (analyze, timing off) {query}"))
        operators = re.findall(r"rows=(\d+) loops=(\d+)|Removed by [\w ]+: (\d+)", plan)
        return max(int(removed or int(rows) * int(loops)) for rows, loops, removed in operators)
