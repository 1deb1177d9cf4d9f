"""Writes the table of arguments in docs/reference.md, from macros/api/api.yml."""

import re

import yaml

from tooling.project import PACKAGE

REFERENCE = PACKAGE / "docs" / "reference.md"


def update_argument_table(page: str) -> str:
    """Return `page` with the rows of its argument table regenerated from api.yml."""
    macros_by_argument: dict[tuple[str, str], list[str]] = {}
    for macro in yaml.safe_load((PACKAGE / "macros" / "api" / "api.yml").read_text())["macros"]:
        for argument in macro["arguments"]:
            macros_by_argument.setdefault((argument["name"], argument["description"]), []).append(
                macro["name"].removeprefix("test_")
            )
    rows = [
        f"| `{name}` | {', '.join(macros)} | {description} |\n"
        for (name, description), macros in sorted(macros_by_argument.items())
    ]
    return re.sub(r"(\| Of \| Meaning \|\n.*\n)(\|.*\n)*", lambda match: match[1] + "".join(rows), page)


if __name__ == "__main__":
    REFERENCE.write_text(update_argument_table(REFERENCE.read_text()))
