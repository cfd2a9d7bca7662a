"""`fraudhouse sql`."""

import os
from itertools import chain
from pathlib import Path

import click

from fraudhouse.cli.options import project_dir_option
from fraudhouse.cli.output import FORMATS, print_rows
from fraudhouse.errors import FraudhouseError
from fraudhouse.paths import shipped

_ROWS_PER_FETCH = 10_000


# A query may start with a comment, whose dashes look like an option.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("query_or_file")
@click.option("--format", "format_", type=click.Choice(FORMATS), default="table", show_default=True)
@project_dir_option
def sql(query_or_file: str, format_: str, project_dir: Path) -> None:
    """Query the published tables, read-only.

    QUERY_OR_FILE is SQL, a file of SQL, or the name of a ready-made query.
    """
    import duckdb

    from fraudhouse.publish.reader import open_published

    query = _query_text(query_or_file)
    with open_published(project_dir) as published:
        try:
            if not published.extract_statements(query):
                raise FraudhouseError("The query is empty. Try `fraudhouse sql 'show tables'`.")
            published.execute(query)
            columns = [column[0] for column in published.description]
            batches = iter(lambda: published.fetchmany(_ROWS_PER_FETCH), [])
            print_rows(columns, chain.from_iterable(batches), format_)
        except duckdb.Error as error:
            raise FraudhouseError(str(error)) from None


def _query_text(given: str) -> str:
    ready_made = {path.stem: path for path in sorted(shipped("sql").glob("*.sql"))}
    # Unlike Path.is_file, this is false for a query that is too long to be a file's name.
    is_file = os.path.isfile(given)  # noqa: PTH113
    path = Path(given) if is_file else ready_made.get(given.removesuffix(".sql"))
    if path:
        try:
            return path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise FraudhouseError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if len(given.split()) == 1 and given.lower() not in ("show", "describe"):
        raise FraudhouseError(
            f"`{given}` is not SQL, a file or a ready-made query."
            f" The ready-made queries are: {', '.join(ready_made)}."
        )
    return given
