"""Writes the published file and its Parquet copies aside, and then swaps them in."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from duckdb import DuckDBPyConnection

from fraudhouse.paths import PUBLISHED_FILE
from fraudhouse.publish.days import ALL_DAYS, EARLIEST, LATEST, Days
from fraudhouse.publish.editions import Changes, Plan
from fraudhouse.publish.marts import Column, Mart
from fraudhouse.publish.parquet import COPIES, switch_copies, write_copy
from fraudhouse.publish.spare import SPARE_FILE, keep_spare, take_spare
from fraudhouse.quoting import quoted_name, quoted_text
from fraudhouse.settings.sources import DAY
from fraudhouse.warehouse import Warehouse

# The newest format would not open in the DuckDB 1.4 that BI drivers carry. A draft that is not
# finished is thrown away, so it needs no log to recover from. A changed day costs the rewriting of
# the row groups that it lies in, so those are short.
_OPTIONS = "storage_version 'v1.0.0', recovery_mode 'no_wal_writes', row_group_size 32768"
_DRAFT, _LAST = "fraudhouse_draft", "fraudhouse_last"
#: Written first, in this order. Others read them there, through the macro `published`.
_READ_BY_OTHERS = (
    *("scored_transactions", "known_frauds", "verdicts", "alert_reasons"),
    *("daily_performance", "daily_calibration", "daily_rule_results"),
)
#: The macro `is_due` tests so many.
_SPANS = 5
_ROWS_AT_ONCE = 1_000_000


def replace_published(warehouse: Warehouse, marts: list[Mart], plan: Plan | None = None) -> None:
    folder, plan = warehouse.folder, plan or Plan()
    with drafting(folder) as draft:
        _Writer(warehouse, draft, plan).write(marts)
        replace_file(draft, keeps_last=plan.changes is not None and not plan.is_erasing)
        switch_copies(folder, draft / COPIES, keeps_last=not plan.is_erasing)


@contextmanager
def drafting(folder: Path) -> Iterator[Path]:
    """An empty folder beside what is published."""
    draft = folder / ".publishing"
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        yield draft
    finally:
        shutil.rmtree(draft)


@contextmanager
def drafted_file(connection: DuckDBPyConnection, draft: Path) -> Iterator[str]:
    """Attaches the file in `draft`, and gives its schema."""
    connection.execute(f"attach {quoted_text(draft / PUBLISHED_FILE)} as {_DRAFT} ({_OPTIONS})")
    try:
        yield f"{_DRAFT}.main"
        # Closing a file checkpoints it too, but hides an error such as a full disk.
        connection.execute(f"checkpoint {_DRAFT}")
    finally:
        connection.execute(f"detach {_DRAFT}")


def comments_on(kind: str, table: str, mart: Mart, columns: list[Column]) -> str:
    return f"comment on {kind} {table} is {quoted_text(mart.comment)};" + "".join(
        f"comment on column {table}.{quoted_name(column.name)} is {quoted_text(column.comment)};"
        for column in columns
        if column.comment
    )


def replace_file(draft: Path, keeps_last: bool = False) -> None:
    published = draft.parent / PUBLISHED_FILE
    with (draft / PUBLISHED_FILE).open("r+b") as file:
        os.fsync(file.fileno())
    # Someone who wrote to the old file may have left a log that does not fit the new one.
    Path(f"{published}.wal").unlink(missing_ok=True)
    published.with_name(SPARE_FILE).unlink(missing_ok=True)
    if keeps_last:
        keep_spare(published)
    (draft / PUBLISHED_FILE).replace(published)


class _Writer:
    def __init__(self, warehouse: Warehouse, draft: Path, plan: Plan) -> None:
        self.warehouse, self.draft, self.plan = warehouse, draft, plan
        self.run = warehouse.connection.execute
        #: A deleted row leaves its bytes in a file, so an erasure starts from an empty one.
        self.has_tables = plan.changes is not None and not plan.is_erasing

    def write(self, marts: list[Mart]) -> None:
        connection, changes = self.warehouse.connection, self.plan.changes or {}
        first = {name: place for place, name in enumerate(_READ_BY_OTHERS)}
        try:
            lacks = self._start_file()
            with drafted_file(connection, self.draft) as schema:
                for mart in sorted(marts, key=lambda mart: first.get(mart.name, len(first))):
                    table, days = f"{schema}.{mart.name}", lacks.get(mart.name, ALL_DAYS)
                    self._write_table(mart, table, days.widened(_SPANS))
                    if mart.name in first:
                        self.run(f"set variable fh_published_{mart.name} = {quoted_text(table)}")
                    last, new = (
                        each / COPIES / mart.name for each in (self.draft.parent, self.draft)
                    )
                    write_copy(connection, mart, table, last, new, changes.get(mart.name, ALL_DAYS))
        finally:
            self._ask_for(ALL_DAYS)
            self.run("".join(f"reset variable fh_published_{name};" for name in first))
            self.run(f"detach database if exists {_LAST}")

    def _start_file(self) -> Changes:
        """Returns what the draft, or else the file that it is filled from, lacks."""
        folder, changes, behind = self.warehouse.folder, self.plan.changes, self.plan.spare_lacks
        if changes is None:
            return {}
        if not self.has_tables:
            self.run(f"attach {quoted_text(folder / PUBLISHED_FILE)} as {_LAST} (read_only)")
        elif behind is not None and take_spare(folder, self.draft / PUBLISHED_FILE):
            return {name: days | behind.get(name, ALL_DAYS) for name, days in changes.items()}
        else:
            shutil.copyfile(folder / PUBLISHED_FILE, self.draft / PUBLISHED_FILE)
        return changes

    def _write_table(self, mart: Mart, table: str, days: Days) -> None:
        columns = mart.columns(self.warehouse)
        names = ", ".join(f"{quoted_name(c.stored_name)} as {quoted_name(c.name)}" for c in columns)
        rows, is_due = f"select {names} from {mart.name}", days.condition(mart.day)
        if self.has_tables:
            self.run(f"delete from {table} where {is_due}")
        else:
            kept = f"from {_LAST}.{mart.name} where not {is_due}"
            self.run(f"create table {table} as {f'{rows} limit 0' if days == ALL_DAYS else kept}")
            self.run(comments_on("table", table, mart, columns))
        for part in self._all_days_in_parts if mart.day and days == ALL_DAYS else [days]:
            self._ask_for(part)
            self.run(f"insert into {table} {rows} where {part.condition(mart.day)}")

    @cached_property
    def _all_days_in_parts(self) -> list[Days]:
        """Their joins fit in memory, and their rows are stored in the order of time."""
        starts = self.run(
            f"""
            select min(day) from (
                select occurred_second // {DAY} as day,
                    sum(count(*)) over (order by day) // {_ROWS_AT_ONCE} as part
                from transactions group by day
            )
            group by part order by 1 offset 1
            """
        ).fetchall()
        return [Days((span,)) for span in pairwise([EARLIEST, *(day for (day,) in starts), LATEST])]

    def _ask_for(self, days: Days) -> None:
        """Tells the macro `is_due`, so that a mart reads only those days of its inputs."""
        if days == ALL_DAYS:
            self.run("reset variable fh_due_seconds; reset variable fh_due_times")
            return
        spans = [*days.spans, *[(0, 0)] * _SPANS][:_SPANS]
        seconds = [day * DAY for span in spans for day in span]
        times = ", ".join(f"make_timestamp({second * 10**6})" for second in seconds)
        self.run(f"set variable fh_due_seconds = {seconds}::bigint[]")
        self.run(f"set variable fh_due_times = [{times}]")
