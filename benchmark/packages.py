"""The packages that load the benchmark's vault, and the candidate settings of each."""

import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from benchmark.workloads import Workload
from tooling.engines import Engine
from tooling.project import PACKAGE, Project

VAULTS_DIRECTORY = Path(__file__).with_name("vaults")
STAGE_MATERIALIZATIONS = ["view", "table"]


def format_flag(flag: bool) -> str:
    return "yes" if flag else "no"


@dataclass(frozen=True)
class Package:
    display_name: str
    name: str  # As in dbt_project.yml.
    get_settings: Callable[[Workload], list[dict[str, str]]]
    checkouts: dict[str, str] = field(default_factory=dict)  # Directory names under --peers_directory, by package name.
    # Macro bodies that replace the Postgres ones on DuckDB, by signature.
    duckdb_overrides: dict[str, str] = field(default_factory=dict)

    def create_project(self, project_directory: Path, engine: Engine, peers_directory: Path | None) -> Project:
        checkouts = {name: peers_directory / checkout for name, checkout in self.checkouts.items() if peers_directory}
        project = Project(project_directory, engine, "vault", packages=checkouts or {"hubsat": PACKAGE})
        shutil.copytree(VAULTS_DIRECTORY / self.name, project_directory / "models")
        shutil.copy(VAULTS_DIRECTORY / "sources.yml", project_directory / "models")
        if checkouts and engine.name == "duckdb":
            self.write_duckdb_macros(project, checkouts[self.name])
        return project

    def write_duckdb_macros(self, project: Project, checkout: Path) -> None:
        """Write macros into `project` that dispatch to the peer's Postgres macros. `checkout` is not modified."""
        macro_source = "".join(file.read_text() for file in checkout.glob("macros/**/*.sql"))
        overridden_names = {signature.partition("(")[0] for signature in self.duckdb_overrides}
        bodies = {
            f"{name}()": f"{{{{ return({self.name}.postgres__{name}(*varargs, **kwargs)) }}}}"
            for name in set(re.findall(r"macro postgres__(\w+)", macro_source)) - overridden_names
        }
        macros = [
            f"{{% macro duckdb__{name} %}}{body}{{% endmacro %}}"
            for name, body in (bodies | self.duckdb_overrides).items()
        ]
        project.write_file("macros/duckdb_overrides.sql", "\n".join(sorted(macros)))
        dispatch = {"dispatch": [{"macro_namespace": self.name, "search_order": ["vault", self.name]}]}
        project.write_file(
            "dbt_project.yml", (project.project_directory / "dbt_project.yml").read_text() + yaml.safe_dump(dispatch)
        )


HUBSAT = Package("hubsat", "hubsat", lambda workload: [{"APPEND_ONLY": format_flag(workload.append_only)}])
PEERS = [
    Package(
        "AutomateDV",
        "automate_dv",
        # The source filter has no effect on an initial load.
        lambda workload: [
            {"STAGE": stage, "SOURCE_FILTER": format_flag(is_filtered)}
            for is_filtered in ([False, True] if workload.setup_batches else [False])
            for stage in STAGE_MATERIALIZATIONS
        ],
        checkouts={"automate_dv": "automate-dv", "dbt_utils": "dbt-utils"},
        duckdb_overrides={
            "type_binary(for_dbt_compare=false)": "{{ return('blob') }}",
            "hash_alg_md5()": "{{ return('unhex(md5([HASH_STRING_PLACEHOLDER]))') }}",
        },
    ),
    Package(
        "datavault4dbt",
        "datavault4dbt",
        lambda workload: [
            {"STAGE": stage, "SINGLE_BATCH": format_flag(len(workload.timed_batches) == 1)}
            for stage in STAGE_MATERIALIZATIONS
        ],
        checkouts={"datavault4dbt": "datavault4dbt"},
        duckdb_overrides={"string_to_timestamp(format, timestamp)": "cast('{{ timestamp }}' as timestamptz)"},
    ),
]
