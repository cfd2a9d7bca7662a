"""The Parquet copies: a folder for each edition, and the link `parquet` to the latest."""

import os
import shutil
import sys
import uuid
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from duckdb import DuckDBPyConnection

from fraudhouse.publish.days import EARLIEST, LATEST, Days, Span, as_date
from fraudhouse.publish.marts import Mart
from fraudhouse.quoting import quoted_name, quoted_text

COPIES, EDITIONS = "parquet", ".editions"
#: A table is cut into files when it has more rows. Its newest files then get about half as many.
_ROWS_IN_ONE_FILE = 100_000
_ONE_FILE = {"data.parquet": (EARLIEST, LATEST)}
_EPOCH = date(1970, 1, 1).toordinal()


def write_copy(
    connection: DuckDBPyConnection, mart: Mart, table: str, last: Path, new: Path, days: Days
) -> None:
    """Fills the folder `new`. It takes over the files of `last` that hold none of `days`."""
    new.mkdir(parents=True)
    for name, span in _files_of(connection, mart, table).items():
        if not days.overlaps(span) and (last / name).exists():
            _link(last / name, new / name)
            continue
        condition = Days((span,)).condition(mart.day)
        connection.execute(
            f"copy (from {table} where {condition}) to {quoted_text(new / name)}"
            " (format parquet, write_bloom_filter false)"
        )
        with (new / name).open("r+b") as file:
            os.fsync(file.fileno())


def periods(first: int, last: int, shortest: float, within: Span | None = None) -> Iterator[Span]:
    """Cuts the days from `first` to `last` into periods of 1, 2, 4, ... days, the older the longer.

    New days and late labels thus touch short periods, and twice the history adds at most three.
    """
    start, end = within or (EARLIEST, -3 * EARLIEST)
    if end <= first or start > last:
        return
    if end - start <= max(1, shortest, (last + 1 - end) / 2):
        yield start, end
    else:
        for half in ((start, (start + end) // 2), ((start + end) // 2, end)):
            yield from periods(first, last, shortest, half)


def _files_of(connection: DuckDBPyConnection, mart: Mart, table: str) -> dict[str, Span]:
    if not mart.day:
        return _ONE_FILE
    # Unlike `min` and `max`, this skips the row groups that cannot hold the answer.
    ends = (
        f"(select {quoted_name(mart.day)} from {table} order by 1 {way} limit 1)::date"
        f" - {as_date(0)}"
        for way in ("asc", "desc")
    )
    [(rows, first, last)] = connection.execute(
        f"select (select count(*) from {table}), {', '.join(ends)}"
    ).fetchall()
    if rows <= _ROWS_IN_ONE_FILE:
        return _ONE_FILE
    spans = periods(first, last, (last + 1 - first) * _ROWS_IN_ONE_FILE / rows)
    return {
        f"{date.fromordinal(max(1, start + _EPOCH))}_{end - start}_days.parquet": (start, end)
        for start, end in spans
    }


def _link(existing: Path, new: Path) -> None:
    try:
        os.link(existing, new)
    except OSError:  # Not every file system has hard links.
        shutil.copyfile(existing, new)


def switch_copies(folder: Path, drafted: Path, keeps_last: bool) -> None:
    """Puts all tables in place at once. The last edition may stay for those who are reading it."""
    copies, editions = folder / COPIES, folder / EDITIONS
    editions.mkdir(exist_ok=True)
    edition, last = editions / uuid.uuid4().hex[:12], copies.resolve()
    drafted.replace(edition)
    try:
        drafted.symlink_to(edition.relative_to(folder), target_is_directory=True)
        new = drafted
    except OSError:  # Windows keeps links for administrators. The folder itself takes the name.
        new = edition
    if copies.is_dir() and not copies.is_symlink():
        # No rename can replace a folder, so for a moment there are no tables, but never a mixture.
        last = copies.replace(editions / uuid.uuid4().hex[:12])
    elif new == edition or sys.platform == "win32":
        copies.unlink(missing_ok=True)
    new.replace(copies)
    for each in editions.iterdir():
        if each != edition and not (keeps_last and each.name == last.name):
            shutil.rmtree(each)
