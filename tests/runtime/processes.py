"""Runs dbt in processes of its own, which are forked from a server that has imported tests.harness.preload_dbt."""

import json
import multiprocessing
import os
import signal
import threading
import time
from unittest.mock import patch

from dbt.cli.main import dbtRunner

from tests.runtime.helpers import get_statement

PROCESS_CONTEXT = multiprocessing.get_context("forkserver")
PROCESS_CONTEXT.set_forkserver_preload(["tests.harness.preload_dbt", __name__])
BARRIER_TIMEOUT_SECONDS = 60


def run_model(project_directory, model_name, is_fatal=None, kill_delay=0, barrier=None, log_path=None):
    """The body of a process, which exits with 0 if the run succeeds and with 1 if it fails.

    The process is killed `kill_delay` seconds after it announces the statement for which `is_fatal` is true. With no
    delay, that statement is not sent. It waits at `barrier` before it compiles the model. With `log_path`, it writes
    its errors to dbt.log in that directory.
    """

    def handle_event(event):
        if barrier and event.info.name == "NodeCompiling" and event.data.node_info.node_name == model_name:
            barrier.wait(BARRIER_TIMEOUT_SECONDS)
        if is_fatal and (statement := get_statement(event, model_name)) and is_fatal(statement):
            threading.Timer(kill_delay, os.kill, [os.getpid(), signal.SIGKILL]).start()
            time.sleep(0 if kill_delay else 10)

    output_arguments = ["--no-write-json", "--log-level", "none", "--log-level-file", "error" if log_path else "none"]
    output_arguments += ["--log-path", str(log_path)] if log_path else []
    path_arguments = ["--project-dir", str(project_directory), "--profiles-dir", str(project_directory)]
    command = [*output_arguments, "run", "--select", model_name, *path_arguments, "--vars", "{}"]
    os._exit(0 if dbtRunner(callbacks=[handle_event]).invoke(command).success else 1)


def start_process(vault, model_name, **options):
    """Starts run_model() with `options`."""
    process = PROCESS_CONTEXT.Process(target=run_model, args=(vault.project_directory, model_name), kwargs=options)
    with patch.dict(os.environ, HUBSAT_PRELOAD_PROFILE=json.dumps(vault.engine.profile)):
        process.start()
    return process


def wait_for_exit_code(process):
    process.join()
    return process.exitcode


def run_in_subprocess(vault, model_name, **options):
    return wait_for_exit_code(start_process(vault, model_name, **options))
