"""The dbt project that tests load through."""

import json
import re
import shutil
from datetime import datetime, timedelta

import pytest
import yaml

from tests.harness import sql_translation
from tests.harness.schema_reader import SchemaReader
from tooling.project import DbtError, Project


def day(number):
    return datetime(2024, 1, 1) + timedelta(days=number - 1)


def call_macro(macro, *sources, **arguments):
    """Returns a model that calls one macro. `sources` and `link` are Jinja, and other arguments are Python values."""
    keywords = [f"{name}={value if name == 'link' else repr(value)}" for name, value in arguments.items()]
    return "{{ hubsat." + macro + "(" + ", ".join([*sources, *keywords]) + ") }}"


def get_stage_model(**arguments):
    """Returns a stage over `raw`. By default its key k_hk is the hash of k."""
    return call_macro("stage", "source('src', 'raw')", **{"keys": {"k_hk": "k"}, **arguments})


def get_satellite_models(macro="satellite", **arguments):
    """Returns `sat` over `stg`, and its history `hist`. By default the payload is colour."""
    return {
        "sat": call_macro(macro, "ref('stg')", **{"key": "k_hk", "payload": ["colour"], **arguments}),
        "hist": call_macro("history", "ref('sat')"),
    }


def disable_end_dates(model):
    return re.sub(r"(end_dates|zero_records)=[Tt]rue", r"\1=false", model)


def collapse_whitespace(text):
    return " ".join(text.split())


def assert_error(message, code, *values):
    """Asserts that `message` is hubsat's error `code` of docs/errors.md, and that it has each of `values`."""
    # In dbt's stack of macro and file names, a value such as "psa" or "key" would always match.
    message = re.sub(r"> (in|called by) \w+ \S+ \(\S+\)", "", message)
    assert f"hubsat [{code}]" in message
    for value in values:
        assert str(value) in message


class Vault(Project, SchemaReader):
    """Source tables and models share one schema. The usual names are raw, stg, hub, lnk, sat and hist."""

    def __init__(self, project_directory, engine, schema="vault"):
        Project.__init__(self, project_directory, engine, schema)
        SchemaReader.__init__(self, engine, schema)
        self.variables = {}
        self.sources = []
        self.supports_updates = engine.name != "spark"

    def reset(self):
        for name in ("models", "seeds", "tests", "snapshots", "macros"):
            shutil.rmtree(self.project_directory / name, ignore_errors=True)
        self.write_profile()
        self.variables, self.sources = {}, []
        self.drop_schema()
        self.execute_sql(f"create schema {self.schema}")

    def drop_schema(self):
        self.execute_sql(f"drop schema if exists {self.schema} cascade")

    def create_source(self, columns, name="raw"):
        self.execute_sql(f"create table {self.qualify_name(name)} ({columns})")
        self.sources.append({"name": name})
        source = {"name": "src", "schema": self.schema, "tables": self.sources}
        self.write_file("models/sources.yml", yaml.safe_dump({"sources": [source]}))

    def create_stage(self, columns, /, **arguments):
        """Creates the table `raw`, and writes the stage `stg` over it."""
        self.create_source(columns)
        self.write_stage(**arguments)

    def create_psa(self, columns, /, name="psa", **arguments):
        """Writes a PSA over a new table, which is raw for psa and raw_x for any other name x. The default key is k."""
        table = "raw" if name == "psa" else f"raw_{name}"
        self.create_source(columns, table)
        self.write_models(**{name: call_macro("psa", f"source('src', '{table}')", **{"key": "k", **arguments})})

    def write_models(self, **models):
        for name, sql in models.items():
            self.write_file(f"models/{name}.sql", sql)

    def write_stage(self, **arguments):
        self.write_models(stg=get_stage_model(**arguments))

    def write_hub(self):
        self.write_models(hub=call_macro("hub", "ref('stg')", key="k_hk", business_key="k"))

    def write_satellite(self, macro="satellite", **arguments):
        self.write_models(**get_satellite_models(macro, **arguments))

    def insert_rows(self, *rows, to="raw"):
        if rows and self.is_lake_engine:
            sql_translation.insert_rows(self.engine, self.qualify_name(to), rows)
        elif rows:
            placeholders = "(" + ", ".join([self.engine.placeholder] * len(rows[0])) + ")"
            statement = f"insert into {self.qualify_name(to)} values " + ", ".join([placeholders] * len(rows))
            self.execute_sql(statement, [value for row in rows for value in row])

    def replace_source_rows(self, *rows, to="raw"):
        self.execute_sql(f"delete from {self.qualify_name(to)}")
        self.insert_rows(*rows, to=to)

    def run(self, *arguments, **variables):
        return self.run_command("run", *arguments, variables={**self.variables, **variables})

    def load_batch(self, *rows):
        """Replaces the rows of `raw`, and runs every model."""
        self.replace_source_rows(*rows)
        self.run()

    def run_and_get_logs(self, *arguments):
        """Returns the lines that hubsat logged."""
        events = []
        outcome = self.invoke("run", *arguments, variables=self.variables, event_callback=events.append)
        assert outcome.success, self.logged_errors
        return [event.info.msg for event in events if event.info.name == "JinjaLogInfo"]

    def run_and_get_errors(self, *arguments, command="run"):
        """Returns the message of each model that failed."""
        outcome = self.invoke(command, *arguments, variables=self.variables)
        assert outcome.exception is None
        failures = [result for result in outcome.result.results if result.status == "error"]
        return {result.node.name: collapse_whitespace(result.message) for result in failures}

    def run_expecting_error(self, *arguments, **variables):
        """Returns the error messages on one line."""
        with pytest.raises(DbtError) as failure:
            self.run(*arguments, **variables)
        return collapse_whitespace(str(failure.value))

    def run_operation(self, operation, /, **arguments):
        """Runs an operation that must succeed, and returns its output."""
        events, command = [], ["run-operation", f"hubsat.{operation}", "--args", json.dumps(arguments, default=str)]
        if not self.invoke(*command, variables=self.variables, event_callback=events.append).success:
            raise DbtError(collapse_whitespace(" ".join(self.logged_errors)))
        return "\n".join(event.info.msg for event in events if event.info.name in ("JinjaLogInfo", "PrintEvent"))

    def run_operation_expecting_error(self, operation, /, **arguments):
        with pytest.raises(DbtError) as failure:
            self.run_operation(operation, **arguments)
        return str(failure.value)
