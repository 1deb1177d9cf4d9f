"""The rules of CONTRIBUTING.md for the directories of macros/."""

import re

from jinja2 import Environment, nodes

from tooling.project import PACKAGE

# The rows of its table, top first.
LAYERS = re.findall(r"(?m)^\| `(\w+)/` \|", (PACKAGE / "CONTRIBUTING.md").read_text())
MACRO_DIRECTORY = PACKAGE / "macros"
SOURCES = {
    file.relative_to(MACRO_DIRECTORY): re.sub(r"(?s){#.*?#}", "", file.read_text())
    for file in MACRO_DIRECTORY.rglob("*.sql")
}
MACRO_LAYERS = {name: file.parts[0] for file, code in SOURCES.items() for name in re.findall(r"{% macro (\w+)", code)}
JINJA = Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])
# dbt's tag `test` is a macro under another name.
TREES = {file: JINJA.parse(re.sub(r"{% (end)?test\b", r"{% \1macro", code)) for file, code in SOURCES.items()}
MACROS = {macro.name: macro for tree in TREES.values() for macro in tree.find_all(nodes.Macro)}
DBT_CONTEXT = """
    adapter api config dbt_version env_var exceptions execute flags fromjson get_create_table_as_sql graph hubsat
    invocation_args_dict invocation_id is_incremental load_relation local_md5 log model modules post_hooks pre_hooks
    print return run_started_at should_full_refresh target this tojson try_or_compiler_error var zip
"""
VERBS = """
    add adopt aggregate alter append apply begin bind build cache can cast choose clean clone collect compare complete
    concatenate configure convert create declare decode deduplicate delete describe deserialize drop enable end erase
    escape exclude execute expand fetch filter find finish fit fold format get group has indent index infer inherit
    insert invalidate is list load lock log make map mark mask match materialize merge needs normalize parenthesize
    parse plan prepare preview profile prune quote raise reapply rehash remove rename render renew replace report
    reserve resolve restore rewrite roll run serialize set strip trace translate trim truncate undo unescape update
    upgrade use validate write
"""


def find_calls(code):
    """Returns the macros that are called or passed as arguments. An error message may name others."""
    code = re.sub(r"run-operation hubsat\.\w+", "", code)
    return set(re.findall(r"hubsat\.(\w+)(?=[()]|, |\s*%}| if | else )", code))


def find_files(pattern, layers):
    return [str(file) for file, code in SOURCES.items() if file.parts[0] in layers and re.search(pattern, code)]


def test_each_layer_calls_only_itself_and_lower_layers():
    assert {file.parts[0] for file in SOURCES} == set(LAYERS)
    upward_calls = [
        (str(file), name)
        for file, code in SOURCES.items()
        for name in find_calls(code)
        if LAYERS.index(MACRO_LAYERS[name]) < LAYERS.index(file.parts[0])
    ]
    assert upward_calls == []


def test_every_macro_is_public_or_used():
    code = "".join([*SOURCES.values(), *(file.read_text() for file in (PACKAGE / "models").glob("*.sql"))])
    calls, primitives = find_calls(code), set(re.findall(r"get_primitive\('(\w+)'\)", code))
    unused_macros = [
        name
        for name, layer in MACRO_LAYERS.items()
        if name not in calls and name.partition("__")[2] not in primitives and layer != "api"
    ]
    assert unused_macros == []


def test_every_internal_macro_is_named_verb_noun():
    names = {name.rpartition("__")[2] for name, layer in MACRO_LAYERS.items() if layer != "api"}
    assert [name for name in names if "_" not in name or name.split("_")[0] not in VERBS.split()] == []


def test_every_variable_is_defined():
    """Jinja evaluates a misspelled variable as false or as empty text."""
    undefined_variables = []
    for name, macro in MACROS.items():
        variables = list(macro.find_all(nodes.Name))
        defined_names = {variable.name for variable in variables if variable.ctx != "load"}
        allowed_names = defined_names | {*DBT_CONTEXT.split(), *JINJA.globals, "caller", "kwargs", "loop", "varargs"}
        undefined_variables += [(name, variable.name) for variable in variables if variable.name not in allowed_names]
    assert undefined_variables == []


def test_every_call_matches_its_signature():
    invalid_calls = []
    for file, tree in TREES.items():
        for call in tree.find_all(nodes.Call):
            if isinstance(call.node, nodes.Getattr) and getattr(call.node.node, "name", None) == "hubsat":
                macro = MACROS[call.node.attr]
                remaining_names = [parameter.name for parameter in macro.args[len(call.args) :]]
                required_names = remaining_names[: max(len(remaining_names) - len(macro.defaults), 0)]
                keywords = {keyword.key for keyword in call.kwargs}
                is_complete = call.dyn_args or call.dyn_kwargs or keywords >= set(required_names)
                if len(call.args) > len(macro.args) or keywords - set(remaining_names) or not is_complete:
                    invalid_calls.append((str(file), call.node.attr))
    assert invalid_calls == []


def test_no_conditional_expression_is_chained():
    chained_expressions = [
        name
        for name, macro in MACROS.items()
        for expression in macro.find_all(nodes.CondExpr)
        if any(isinstance(branch, nodes.CondExpr) for branch in (expression.expr1, expression.expr2))
    ]
    assert chained_expressions == []


def test_only_adapters_branch_on_the_engine():
    assert find_files(r"(adapter\.type\(\)|target\.type) (==|!=|in|not in) ", set(LAYERS) - {"adapters"}) == []


def test_only_node_lookups_and_the_cache_read_the_graph():
    assert set(find_files(r"\bgraph[.\[]", LAYERS)) == {
        "resolve/graph/nodes.sql",
        "adapters/dispatch.sql",
        "adapters/cache.sql",
    }


def test_query_builders_neither_execute_sql_nor_read_dbt_state():
    statements = r"\b(adapter\.(?!type\b)|run_query\(|statement\(|hubsat\.(fetch_\w+|execute_statements)\()"
    assert find_files(statements, {"marts", "loaders", "sql"}) == []
    dbt_state = r"(?<![\w.])(hubsat\.get_cache\(|config[.(]|flags\.[A-Z]|invocation_args_dict|var\()"
    assert find_files(dbt_state, {"marts", "loaders"}) == []


def test_no_line_is_longer_than_140_characters():
    lines = {file: (MACRO_DIRECTORY / file).read_text().splitlines() for file in SOURCES}
    assert [str(file) for file in SOURCES if max(map(len, lines[file])) > 140] == []


def test_no_jinja_differs_on_dbt_v2():
    differing_constructs = [
        r"re\.fullmatch\(|\.encode\(\)|all_timezones|\\x1e",
        r"\| sum\(attribute|\| join\('[^']*', '",
        r"= adapter\.dispatch\b(?!\()",
    ]
    assert find_files("|".join(differing_constructs), LAYERS) == []
    for name, macro in MACROS.items():
        assert all(len(comparison.ops) == 1 for comparison in macro.find_all(nodes.Compare)), name
        conditional_variables = [
            variable for expression in macro.find_all(nodes.CondExpr) for variable in expression.find_all(nodes.Name)
        ]
        assert "return" not in [variable.name for variable in conditional_variables], name
