"""Lints compiled SQL with the sqlfluff config of integration_tests/."""

from sqlfluff.core import FluffConfig, Linter

from tooling.project import EXAMPLE

EXCLUDED_RULES = [
    "structure.column_order",  # Columns are in the order of the table.
    "layout.long_lines",  # A line's length depends on the user's names.
    "references.quoting",  # A user's one-word name is quoted in case it is reserved.
    "ambiguous.order_by",  # Sort keys are concatenated from parts, and only descending ones have a direction.
]


def lint_models(dialect, models):
    """Returns the violations in `models`, which are pairs of a name and SQL."""
    overrides = {"dialect": dialect, "templater": "raw", "exclude_rules": ",".join(EXCLUDED_RULES)}
    linter = Linter(config=FluffConfig.from_path(str(EXAMPLE), overrides=overrides))
    violations = []
    for name, sql in models:
        lines = f"{sql}\n".splitlines()
        for violation in linter.lint_string(f"{sql}\n").get_violations():
            line = lines[violation.line_no - 1].strip()
            violations.append(f"{violation.rule_code()} in {name}: {violation.desc()} {line}")
    return violations
