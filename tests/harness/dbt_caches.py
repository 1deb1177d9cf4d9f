"""Removes work that dbt repeats in every command of a process. None of it affects what a macro sees or executes.

The tests that run dbt from the command line have none of these patches.
"""

import gc
import os
from collections import ChainMap
from copy import copy
from dataclasses import replace
from functools import cache
from unittest.mock import patch

import jinja2.debug
import parsedatetime
from dbt.adapters.events import types as adapter_events
from dbt.clients.jinja import MacroGenerator
from dbt.context.macros import MacroNamespace
from dbt.contracts.files import ParseFileType
from dbt.contracts.graph.manifest import Manifest
from dbt.parser.manifest import ManifestLoader
from dbt_common.behavior_flags import BehaviorFlagRendered
from dbt_common.clients.jinja import MacroFuzzEnvironment
from dbt_common.events.event_manager import EventManager
from dbt_common.tests import enable_test_caching
from jinja2.runtime import Context

# The most used names of a macro's context. Their values do not change while a node runs.
CONSTANT_NAMES = {"dict", "execute", "graph", "hubsat", "invocation_id", "modules", "return"}
MACRO_FILE_TYPES = (ParseFileType.Macro, ParseFileType.GenericTest)
# Debug events that dbt serializes for every statement, and that no test reads.
UNREAD_EVENTS = (
    adapter_events.ConnectionClosed,
    adapter_events.ConnectionLeftOpen,
    adapter_events.ConnectionReused,
    adapter_events.ConnectionUsed,
    adapter_events.NewConnection,
    adapter_events.NewConnectionOpening,
    adapter_events.SQLCommit,
    adapter_events.SQLQueryStatus,
)


def keep_package_macros_in_memory():
    """Partial parsing takes the packages' macros from memory, and only the rest from its file.

    dbt otherwise deserializes every macro in each command, and parses them all again for a new project or other vars.
    """
    read_manifest = ManifestLoader.read_manifest_for_partial_parse
    write_manifest = ManifestLoader.write_manifest_for_partial_parse
    parsed_packages = {}

    def get_package_paths(loader):
        packages = [project for project in loader.all_projects.values() if project is not loader.root_project]
        return frozenset(os.path.realpath(project.project_root) for project in packages)

    def write_without_package_macros(loader):
        manifest, root_name = loader.manifest, loader.root_project.project_name
        macros = {id: macro for id, macro in manifest.macros.items() if macro.package_name != root_name}
        files = {
            id: file
            for id, file in manifest.files.items()
            if file.project_name != root_name and file.parse_file_type in MACRO_FILE_TYPES
        }
        parsed_packages[get_package_paths(loader)] = macros, files
        other_macros = {id: macro for id, macro in manifest.macros.items() if id not in macros}
        other_files = {id: file for id, file in manifest.files.items() if id not in files}
        with patch.multiple(manifest, macros=other_macros, files=other_files):
            write_manifest(loader)

    def read_with_package_macros(loader):
        if get_package_paths(loader) not in parsed_packages:
            return None
        macros, files = parsed_packages[get_package_paths(loader)]
        manifest = read_manifest(loader)
        if manifest is None:
            manifest = Manifest(metadata=loader.manifest.metadata, state_check=loader.manifest.state_check)
            # The packages' YAML files are parsed again, and dbt refuses a macro that already has a description.
            macros = {id: replace(macro, patch_path=None) for id, macro in macros.items()}
        manifest.macros = macros | manifest.macros
        manifest.files = {id: copy(file) for id, file in files.items()} | manifest.files
        return manifest

    ManifestLoader.write_manifest_for_partial_parse = write_without_package_macros
    ManifestLoader.read_manifest_for_partial_parse = read_with_package_macros


def drop_unread_events():
    fire_event = EventManager.fire_event

    def fire_unless_unread(manager, event, *arguments, **keywords):
        if not isinstance(event, UNREAD_EVENTS):
            fire_event(manager, event, *arguments, **keywords)

    for event_class in UNREAD_EVENTS:
        event_class.__init__ = lambda self, **fields: None
    EventManager.fire_event = fire_unless_unread


def cache_macro_lookups():
    """dbt otherwise binds a macro to its node's context again for each call."""
    get_member, get_macro = MacroNamespace.__getitem__, MacroGenerator.get_macro
    resolve_name = Context.resolve_or_missing

    def get_cached_member(namespace, name):
        members, key = vars(namespace).setdefault("cached_members", {}), (name, id(namespace.ctx))
        if key not in members:
            members[key] = get_member(namespace, name)
        return members[key]

    def set_member(namespace, name, value):
        """A unit test's `overrides` replace macros."""
        vars(namespace).pop("cached_members", None)
        ChainMap.__setitem__(namespace, name, value)

    def get_cached_macro(generator):
        if "cached_macro" not in vars(generator):
            generator.cached_macro = get_macro(generator)
        return generator.cached_macro

    def resolve_cached_name(context, name):
        if name not in CONSTANT_NAMES:
            return resolve_name(context, name)
        values = vars(context).setdefault("cached_values", {})
        if name not in values:
            values[name] = resolve_name(context, name)
        return values[name]

    Context.resolve_or_missing = resolve_cached_name
    MacroNamespace.__getitem__, MacroNamespace.__setitem__ = get_cached_member, set_member
    MacroGenerator.get_macro = get_cached_macro


def shorten_sandbox_checks():
    """Jinja's sandbox otherwise probes several attributes for each call of a macro and each key of a dict."""
    call, get_attribute, dict_attributes = MacroFuzzEnvironment.call, MacroFuzzEnvironment.getattr, set(dir(dict))

    def call_macro_directly(environment, context, callee, /, *arguments, **keywords):
        if type(callee) is not MacroGenerator:
            return call(environment, context, callee, *arguments, **keywords)
        keywords.pop("_loop_vars", None)
        keywords.pop("_block_vars", None)
        return callee(*arguments, **keywords)

    def get_key_directly(environment, value, name):
        if type(value) is dict and name in value and name not in dict_attributes:
            return value[name]
        if type(value) is MacroNamespace and (
            member := vars(value).get("cached_members", {}).get((name, id(value.ctx)))
        ):
            return member
        return get_attribute(environment, value, name)

    MacroFuzzEnvironment.call, MacroFuzzEnvironment.getattr = call_macro_directly, get_key_directly


def install_dbt_caches():
    # Every command builds a manifest, which the garbage collector would traverse repeatedly.
    gc.set_threshold(100_000)
    enable_test_caching()
    # dbt builds the constants of a date parser for each query result.
    parsedatetime.Constants = cache(parsedatetime.Constants)
    # dbt inspects the stack in each command, only to name the module that registered a behavior flag.
    BehaviorFlagRendered._default_source = lambda self: "dbt"
    keep_package_macros_in_memory()
    # For each frame of an error's traceback, Jinja copies the whole context for a debugger.
    jinja2.debug.get_template_locals = lambda real_locals: {}
    cache_macro_lookups()
    shorten_sandbox_checks()
    drop_unread_events()
