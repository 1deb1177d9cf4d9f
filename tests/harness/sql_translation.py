"""Translates the tests' DuckDB SQL for Spark and Trino."""

import re
from datetime import datetime

import sqlglot
from sqlglot import exp

ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d")
HASH = re.compile("[0-9a-f]{32}")


def translate_node(node, engine):
    """Translates what sqlglot does not: microseconds, and text that is compared with a time or a hash."""
    if isinstance(node, exp.DataType) and engine.name == "trino" and node.this.name.startswith("TIMESTAMP"):
        return exp.DataType.build("timestamptz(6)" if node.is_type("timestamptz") else "timestamp(6)")
    if isinstance(node, exp.Literal) and isinstance(node.parent, exp.Predicate):
        if HASH.fullmatch(node.name):
            return (
                exp.HexString(this=node.name)
                if engine.name == "spark"
                else exp.cast(exp.HexString(this=node.name), "uuid")
            )
        if ISO_TIME.fullmatch(node.name):
            return exp.cast(node, "timestampntz")
    if isinstance(node, exp.Drop) and node.kind != "SCHEMA":
        node.set("cascade", False)
    return node


def execute_statement(engine, statement):
    tree = sqlglot.parse_one(statement, "duckdb").transform(translate_node, engine)
    if isinstance(tree, exp.TruncateTable):
        tree = exp.delete(tree.expressions[0])
    if engine.name == "spark" and isinstance(tree, exp.Delete | exp.Update):
        return rewrite_table(engine, tree)
    if engine.name == "spark" and isinstance(tree, exp.Create) and tree.kind == "TABLE":
        tree.set("properties", exp.Properties(expressions=[exp.FileFormatProperty(this=exp.var("parquet"))]))
    return engine.sql(tree.sql(engine.name))


def rewrite_table(engine, change):
    """Spark has no update or delete for Parquet."""
    table, where = change.this.sql("spark"), change.args.get("where")
    condition = f"coalesce({where.this.sql('spark')}, false)" if where else "true"
    if isinstance(change, exp.Delete) and not where:
        return engine.sql(f"truncate table {table}")
    new = {pair.this.name: pair.expression.sql("spark") for pair in change.expressions}
    values = [
        f"if({condition}, {new[name]}, `{name}`)" if name in new else f"`{name}`"
        for name in fetch_column_types(engine, table)
    ]
    engine.sql(f"create table vault.rewritten like {table}")
    engine.sql(
        f"insert into vault.rewritten select {', '.join(values)} from {table} where {bool(new)} or not {condition}"
    )
    engine.sql(f"insert overwrite {table} select * from vault.rewritten")
    return engine.sql("drop table vault.rewritten")


def fetch_column_types(engine, table):
    described = engine.sql(f"describe query select * from {table}" if engine.name == "spark" else f"describe {table}")
    return {name: data_type for name, data_type, *_ in described}


def format_literal(engine, value, data_type):
    if value is None:
        return f"cast(null as {data_type})"
    if isinstance(value, bytes):
        return f"x'{value.hex()}'"
    text = str(value.date() if data_type == "date" and isinstance(value, datetime) else value)
    text_literal = (
        exp.Literal.string(text).sql(engine.name).replace("${", "$' || '{")
    )  # Spark would fill in a variable.
    return f"cast({text_literal} as {data_type})"


def insert_rows(engine, table, rows):
    data_types = fetch_column_types(engine, table).values()
    values = [", ".join(format_literal(engine, *pair) for pair in zip(row, data_types, strict=True)) for row in rows]
    for start in range(0, len(values), 500):
        engine.sql(f"insert into {table} values ({'), ('.join(values[start : start + 500])})")
