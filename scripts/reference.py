"""Writes the reference pages in docs/ from the code: `python -m scripts.reference`."""

import json
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from fraudhouse.cli import main
from fraudhouse.init.settings_text import section_of
from fraudhouse.paths import shipped
from fraudhouse.publish.marts import read_marts
from fraudhouse.settings import Settings

DOCS = Path(__file__).parents[1] / "docs"
_GENERATED = "<!-- Written by `make docs` from the code. Change the code, not this page. -->"
_BOUNDS = {"ge": "at least", "gt": "over", "le": "at most", "lt": "under"}
_SETTINGS_INTRODUCTION = """\
Settings go under `vars: fraudhouse:` in the project's `dbt_project.yml`, where `fraudhouse init`
writes the first ones. Paths start from that file's folder. A build stops at a mistyped or
impossible setting and names it.

```yaml
vars:
  fraudhouse:
    transactions:
      path: data/payments
    amount: amount
    threshold:
      aim: budget
```"""
_TABLES_INTRODUCTION = """\
They are in `warehouse/fraud.duckdb`, with Parquet copies in `warehouse/parquet/<table>/`. Times are
UTC. `scored_transactions` and `alerts` also have an `<entity>_id` for each entity and your `keep`
columns, and have `card_id` and `card_last4` only with an entity named `card`."""


def settings_page() -> str:
    tables = _tables(Settings, path="")
    return "\n\n".join(["# Settings", _GENERATED, _SETTINGS_INTRODUCTION, *tables]) + "\n"


def _tables(section: type[BaseModel], path: str, introduction: str = "") -> Iterator[str]:
    yield f"## `{path}`\n\n{introduction}" if path else "## Top level"
    rows = [_row(name, field) for name, field in section.model_fields.items()]
    yield "\n".join(["| Setting | Default | Meaning |", "| --- | --- | --- |", *rows])
    for name, field in section.model_fields.items():
        if inner := section_of(field):
            each = (
                " Each item of the list has these." if get_origin(field.annotation) is list else ""
            )
            yield from _tables(inner, f"{path}.{name}".lstrip("."), f"{field.description}{each}")


def _row(name: str, field: FieldInfo) -> str:
    if field.is_required():
        default = "required"
    elif section_of(field):
        default = "see below"
    else:
        value = field.get_default(call_default_factory=True)
        default = "none" if value in (None, [], {}) else _code(value)
    meaning = " ".join([field.description or "", *_allowed(field)]).replace("|", r"\|")
    return f"| `{name}` | {default} | {meaning} |"


def _allowed(field: FieldInfo) -> Iterator[str]:
    for kind in (field.annotation, *get_args(field.annotation)):
        if get_origin(kind) is Literal:
            yield f"One of {', '.join(map(_code, get_args(kind)))}."
    bounds = [
        f"{words} {getattr(rule, bound):,}"
        for rule in field.metadata
        for bound, words in _BOUNDS.items()
        if hasattr(rule, bound)
    ]
    if bounds:
        yield ", ".join(bounds).capitalize() + "."


def _code(value: Any) -> str:
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def cli_page() -> str:
    group = click.Context(main, info_name="fraudhouse", terminal_width=96)
    parts = ["# Commands", _GENERATED, "Commands never prompt, and exit 0 on success only."]
    parts.append(_help(group))
    for name, command in sorted(main.commands.items()):
        parts += [f"## {name}", _help(click.Context(command, group, info_name=name))]
    return "\n\n".join(parts) + "\n"


def _help(context: click.Context) -> str:
    return f"```text\n{textwrap.dedent(context.get_help())}\n```"


def tables_page() -> str:
    parts = ["# Published tables", _GENERATED, _TABLES_INTRODUCTION]
    for mart in read_marts(shipped("dbt_project")):
        rows = [f"| `{name}` | {_cell(text)} |" for name, text in mart.column_comments.items()]
        table = "\n".join(["| Column | Meaning |", "| --- | --- |", *rows])
        by_day = f" It is published by the day of `{mart.day}`." if mart.day else ""
        parts += [f"## `{mart.name}`", textwrap.fill(mart.comment + by_day, 100), table]
    queries = [
        f"| `{path.stem}` | {_cell(path.read_text().splitlines()[0].removeprefix('-- '))} |"
        for path in sorted(shipped("sql").glob("*.sql"))
    ]
    parts += ["## Ready-made queries", "`fraudhouse sql NAME` runs one."]
    parts.append("\n".join(["| Name | Answers |", "| --- | --- |", *queries]))
    return "\n\n".join(parts) + "\n"


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")


PAGES = {"settings.md": settings_page, "cli.md": cli_page, "tables.md": tables_page}

if __name__ == "__main__":
    for file_name, page in PAGES.items():
        (DOCS / file_name).write_text(page(), encoding="utf-8")
