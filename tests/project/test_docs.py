"""The documentation matches the macros."""

import re

import yaml

from tests.harness.schema_reader import get_hash_key
from tests.harness.vault import day
from tooling.project import PACKAGE
from tooling.reference import REFERENCE, update_argument_table


def parse_signatures(text, pattern):
    return {name: re.findall(r"(?:^|,)\s*(\w+)", arguments) for name, arguments in re.findall(pattern, text, re.DOTALL)}


def test_every_public_macro_is_documented_with_its_arguments():
    files = [file for directory in ("api", "api/operations") for file in (PACKAGE / "macros" / directory).glob("*.sql")]
    signatures = parse_signatures("".join(file.read_text() for file in files), r"{% macro (\w+)\((.*?)\) %}")
    assert len(signatures) == len(files)

    macros = yaml.safe_load((PACKAGE / "macros" / "api" / "api.yml").read_text())["macros"]
    documented = {macro["name"]: [argument["name"] for argument in macro["arguments"]] for macro in macros}
    tests = "".join(file.read_text() for file in (PACKAGE / "macros" / "api" / "generic_tests").glob("*.sql"))
    for name, arguments in parse_signatures(tests, r"{% test (\w+)\((.*?)\) %}").items():
        assert documented.pop(f"test_{name}") == arguments
    assert documented == signatures
    reference = (PACKAGE / "docs" / "reference.md").read_text().split("```")[1]
    assert parse_signatures(reference, r"\n(\w+)\((.*?)\)") == signatures


def test_reference_lists_every_argument_and_var():
    page = REFERENCE.read_text()
    assert page == update_argument_table(page), "run python -m tooling.reference"
    code = "".join(
        file.read_text() for directory in ("macros", "models") for file in (PACKAGE / directory).rglob("*.sql")
    )
    defaults = re.findall(r"'(\w+)':", code.split("macro get_setting(")[1].split("%}")[1])
    variable_names = {f"hubsat_{name}" for name in defaults} | set(re.findall(r"var\('(hubsat_\w+)'", code))
    assert set(re.findall(r"(?m)^\| `(hubsat_\w+)`", page)) == variable_names


def test_every_link_resolves_to_existing_page_and_heading():
    broken_links = []
    for page in [*PACKAGE.glob("*.md"), *PACKAGE.glob("docs/*.md")]:
        for path, anchor in re.findall(r"]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / path if path else page
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor and target.exists() else []
            anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                broken_links.append((page.name, path, anchor))
    assert broken_links == []


def test_readme_models_build_and_pass_documented_tests(vault):
    example = (PACKAGE / "README.md").read_text().split("```sql")[1].split("```")[0]
    example = example.replace("source('crm', 'accounts')", "source('src', 'raw')")
    models = dict(re.findall(r"-- (\w+)\.sql\n(.*?}}\n)", example, re.DOTALL))
    vault.create_source("account_id text, product_id text, name text, status text, changed_at timestamp")
    vault.write_models(**models)
    vault.insert_rows(("A1", "P1", "Ana", "open", day(1)), ("A1", "P2", "Ana", "open", day(2)))
    assert len(vault.run_command("build")) == 7
    assert vault.get_rows("account_product_now", "account_hk, product_hk") == [(get_hash_key("A1"), get_hash_key("P2"))]
    assert vault.count_rows("sat_account") == 1

    for number, text in enumerate(
        re.findall(r"```yaml\n((?:models|unit_tests):.*?)```", (PACKAGE / "docs" / "testing.md").read_text(), re.DOTALL)
    ):
        vault.write_file(f"models/tests_{number}.yml", text)
    assert [result.status for result in vault.run_command("build")].count("pass") == 3
    marts = (PACKAGE / "docs" / "marts.md").read_text().split("```sql")[1].split("```")[0]
    vault.write_models(**dict(re.findall(r"-- (\w+)\.sql\n(.*?}}\n)", marts, re.DOTALL)))
    vault.run("--select", "dates+", "dim_account")
    assert vault.get_rows("bridge_account_product", "product_hk", "dv_as_of = '2024-02-01'") == [(get_hash_key("P2"),)]
    assert vault.count_rows("pit_account") == vault.count_rows("dates") and vault.count_rows("dim_account") == 2


def test_every_error_code_is_listed():
    code = "".join(file.read_text() for file in (PACKAGE / "macros").rglob("*.sql"))
    raised_codes = re.findall(
        r"(?:hubsat\.(?:raise_error|format_error|report_blocking_error)\('|hubsat \[)([a-z_]+)", code
    )
    assert re.findall(r"(?m)^\| `(\w+)`", (PACKAGE / "docs" / "errors.md").read_text()) == sorted(set(raised_codes))
