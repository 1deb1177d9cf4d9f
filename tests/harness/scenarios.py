"""Scenarios: tests that declare their models and batches as data.

The selected scenarios of a module share one project, in which each has its own name prefix. Batch n of all of them is
loaded by one `dbt run`.
"""

import inspect
import json
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import pytest

from tests.harness.schema_reader import SchemaReader
from tests.harness.vault import collapse_whitespace, get_satellite_models, get_stage_model


@dataclass(frozen=True)
class Scenario:
    source_columns: str | dict  # The columns of `raw`, or of each source table by name.
    batches: list  # For each run the rows of `raw`, or rows by table name. A table that is not named keeps its rows.
    stage: dict | None = None  # The arguments of get_stage_model(), for `stg`.
    satellite: dict | None = None  # The arguments of get_satellite_models(), for `sat` and `hist`.
    models: dict = field(default_factory=dict)  # Other models, by name.
    append: bool = False  # Whether the rows of earlier batches stay in the source tables.
    variables: dict = field(default_factory=dict)
    failing_batches: tuple | list = ()  # The indexes of the batches in which a model must fail.
    probe: Callable | None = None  # Called with the result after each batch. Its return values are `result.probes`.

    def get_models(self):
        stage = {} if self.stage is None else {"stg": get_stage_model(**self.stage)}
        satellite = {} if self.satellite is None else get_satellite_models(**self.satellite)
        return stage | satellite | self.models


class ScenarioResult(SchemaReader):
    """Reads a scenario's tables by the names that it declared. Each list has one item for each batch."""

    def __init__(self, vault, prefix, scenario):
        super().__init__(vault.engine, vault.schema, prefix)
        self.scenario = scenario
        self.errors = []  # The message of each failed model, by name.
        self.logs = []  # The lines that hubsat logged.
        self.probes = []

    def assert_failing_batches(self):
        failing_batches = [index for index, errors in enumerate(self.errors) if errors]
        assert failing_batches == list(self.scenario.failing_batches), self.errors


def scenario(**fields):
    """Declares the Scenario behind the fixture `result`. A field may be a function of any of the test's parameters."""
    return pytest.mark.scenario(**fields)


def resolve_scenario(item):
    def resolve_field(value):
        return value(**{name: item.callspec.params[name] for name in inspect.signature(value).parameters})

    fields = item.get_closest_marker("scenario").kwargs
    return Scenario(
        **{
            name: resolve_field(value) if callable(value) and name != "probe" else value
            for name, value in fields.items()
        }
    )


def key_by_table(value):
    return value if isinstance(value, dict) else {"raw": value}


def write_scenario(vault, result):
    for name, columns in key_by_table(result.scenario.source_columns).items():
        vault.create_source(columns, result.prefix + name)
    for name, sql in result.scenario.get_models().items():
        vault.write_models(**{result.prefix + name: re.sub(r"(ref\(|source\('src', )'", rf"\1'{result.prefix}", sql)})


def stage_batch(vault, result, index):
    """Writes the batch to the source tables, and returns the names of the models to run."""
    scenario = result.scenario
    write_rows = vault.insert_rows if scenario.append or index == 0 else vault.replace_source_rows
    for name, rows in key_by_table(scenario.batches[index]).items():
        write_rows(*rows, to=result.prefix + name)
    is_read = scenario.probe or index == len(scenario.batches) - 1
    return [result.prefix + name for name in scenario.get_models() if name != "hist" or is_read]


def load_batch(vault, results, index):
    """Loads batch `index` of scenarios that have the same vars."""
    model_names = [name for result in results for name in stage_batch(vault, result, index)]
    events, variables = [], results[0].scenario.variables
    outcome = vault.invoke("run", "--select", *model_names, variables=variables, event_callback=events.append)
    if outcome.exception:
        raise outcome.exception
    failures = {run.node.name: run.message for run in outcome.result.results if run.status == "error"}
    logs = [event.data for event in events if event.info.name == "JinjaLogInfo"]
    for result in results:
        prefix = result.prefix
        result.errors.append(
            {
                name.removeprefix(prefix): collapse_whitespace(message).replace(prefix, "")
                for name, message in failures.items()
                if name.startswith(prefix)
            }
        )
        result.logs.append([log.msg.replace(prefix, "") for log in logs if log.node_info.node_name.startswith(prefix)])
        # An unexpected failure may have left no table to probe, and must fail only its own test.
        if result.scenario.probe and (not result.errors[-1] or index in result.scenario.failing_batches):
            result.probes.append(result.scenario.probe(result))


def run_scenarios(vault, items):
    """Loads the scenario of each pytest item, and returns the results by node id."""
    vault.reset()
    results, results_by_variables = {}, defaultdict(list)
    for number, item in enumerate(items):
        results[item.nodeid] = result = ScenarioResult(vault, f"s{number:03}_", resolve_scenario(item))
        results_by_variables[json.dumps(result.scenario.variables, sort_keys=True)].append(result)
        write_scenario(vault, result)
    for group in results_by_variables.values():
        for index in range(max(len(result.scenario.batches) for result in group)):
            load_batch(vault, [result for result in group if index < len(result.scenario.batches)], index)
    return results
