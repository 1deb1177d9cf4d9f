"""Importing this module parses and compiles the macros, so that processes forked afterwards start with them in memory.

HUBSAT_PRELOAD_PROFILE is the dbt profile of the engine under test, as JSON. It only selects the adapter: `dbt parse`
opens no connection.
"""

import gc
import json
import os
import tempfile
from pathlib import Path

from dbt_common.clients.jinja import template_cache

from tests.harness.dbt_caches import install_dbt_caches
from tooling.engines import Engine
from tooling.project import Project

install_dbt_caches()
gc.disable()
profile = json.loads(os.environ["HUBSAT_PRELOAD_PROFILE"])
with tempfile.TemporaryDirectory() as project_directory:
    project = Project(Path(project_directory), Engine(profile["type"], profile, None, None), "vault")
    for macro in project.invoke("parse").result.macros.values():
        template_cache.get_node_template(macro)
