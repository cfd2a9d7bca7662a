"""Which rows of a table in Postgres are new, told by a column that rises.

Each load is a span of that column, and can be read again as a file can. A row may be committed
after one with a higher value, so each reading starts a little before the last one ended. It knows
the rows that it has seen there by keyed marks, and hands on only the others.
"""

import base64
import hashlib
import hmac
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from fraudhouse.errors import FraudhouseError
from fraudhouse.load.chunks import Columns
from fraudhouse.load.postgres import TIMES, WHOLE_NUMBERS, Table
from fraudhouse.progress import say
from fraudhouse.quoting import quoted_name, quoted_text

RISING_TYPES = (*WHOLE_NUMBERS, "numeric", *TIMES)
#: In each column's own unit: steps of a number, seconds of a time, and days of a date.
_USUAL_OVERLAP = dict.fromkeys(RISING_TYPES, 1000) | dict(zip(TIMES, (3600, 3600, 7), strict=True))
_MARK_LETTERS = 8
# A column's name is trimmed, so these can be no user's.
_TEXT, _IS_RECENT, _IS_LATE, _VALUE = " text", " is recent", " is late", " value"


@dataclass
class Span:
    """The rows of one load. Values are as Postgres writes them, and None sets no bound."""

    column: str
    type: str
    after: str | None
    through: str | None
    #: The lowest of its rows that are not above `after`.
    late_from: str | None = None
    has_nulls: bool = False

    def literal(self, value: str | None) -> str:
        return f"{'null' if value is None else quoted_text(value)}::{self.type}"

    def between(self, after: str | None, through: str | None) -> str:
        column = quoted_name(self.column)
        above = "" if after is None else f" and {column} > {self.literal(after)}"
        return f"({column} <= {self.literal(through)}{above})"

    def is_in(self, table: Table) -> bool:
        return _widest(table.types.get(self.column)) == self.type

    def rows(self, but: list["Span"]) -> str:
        """The SQL that picks its rows again, in order."""
        column = quoted_name(self.column)
        own = self.between(self.after, self.through)
        if self.late_from:
            own += f" or {column} between {self.literal(self.late_from)}"
            own += f" and {self.literal(self.after)}"
        own += f" or {column} is null" * self.has_nulls
        return f"where ({own}) and {_any_of(but)} is not true order by source.{column} nulls first"


@dataclass
class Window:
    """Where the last reading ended."""

    #: Changes with the table and its rising column, and with the columns that the marks are of.
    origin: str
    columns: str
    through: str | None
    #: The rows above `floor` have a mark each. Between `start` and it, there were `settled` rows.
    floor: str | None
    marks: str
    start: str | None
    settled: int


def to_json(state: Span | Window) -> str:
    return json.dumps(asdict(state))


class NewRows:
    """One reading. `span` and `window` are complete once `batches` has ended.

    `set_aside` are the spans that are held or withdrawn, which must not come back as new.
    """

    def __init__(
        self, table: Table, columns: Columns, last: Window | None, set_aside: list[Span], key: bytes
    ) -> None:
        self.table, self.key, self.set_aside = table, key, set_aside
        self.names = table.own_names(columns)
        origin = table.origin
        [rising] = table.own_names(Columns([str(origin.rising)])).values()
        if table.types[rising] not in RISING_TYPES:
            raise FraudhouseError(
                f"{rising} in {table.name} is of the type {table.types[rising]}, so it cannot be"
                " `rising`. Name a number or a time, such as a serial id or updated_at."
            )
        self.rising = quoted_name(rising)
        self.overlap = origin.overlap or _USUAL_OVERLAP[table.types[rising]]
        self.span = Span(rising, str(_widest(table.types[rising])), None, None)
        self.marked = sorted({rising, *self.names.values()})
        self.window = Window(
            origin=_digest(origin.table, origin.query, rising, self.span.type),
            columns=_digest([(name, table.types[name]) for name in self.marked]),
            **dict.fromkeys(("through", "floor", "start")),
            marks="",
            settled=0,
        )
        self.last = last if last and last.origin == self.window.origin else None
        self._find_bounds()

    def _find_bounds(self) -> None:
        span, last, top = self.span, self.last, self._highest()
        span.after = start = None
        if last and last.through:
            span.after, start = last.through, last.floor
            if top and self._holds(f"{span.literal(top)} <= {span.literal(last.floor)}"):
                say(
                    f"{span.column} in {self.table.name} has gone back, so its rows are read again."
                )
                is_above = self._holds(f"{span.literal(top)} > {span.literal(last.start)}")
                span.after = start = last.start if is_above else None
            elif self._count(last.start, last.floor) > last.settled:
                say(
                    f"Rows of {self.table.name} were committed later than `overlap` allows, so the"
                    " last load's rows are read again. Raise `overlap`, or later ones may be lost."
                )
                start = last.start
        span.through = self._value(f"greatest({span.literal(span.after)}, {span.literal(top)})")
        if start:  # `overlap` may have been raised.
            start = self._value(f"least({span.literal(start)}, {self._before(span.after)})")
        floor = self._value(self._before(span.through))
        window = self.window
        window.through, window.floor, window.start = span.through, floor, start

    def _highest(self) -> str | None:
        """One time far in the future must not put the end beyond all rows to come."""
        top = f"select max({self.rising})::text from {self.table.sql}"
        if self.span.type not in TIMES:
            return self.table.row(top)[0]
        # A time without a zone may be in one that is ahead of UTC.
        now = "now()" if self.span.type == TIMES[0] else "localtimestamp + interval '14 hours'"
        if self._holds(f"exists (select from {self.table.sql} where {self.rising} > {now})"):
            say(f"Rows of {self.table.name} wait, as their {self.span.column} is in the future.")
        return self.table.row(f"{top} where {self.rising} <= {now}")[0]

    def _before(self, value: str | None) -> str:
        is_moment = self.span.type.startswith("timestamp")
        overlap = f"interval '{self.overlap} seconds'" if is_moment else self.overlap
        return f"{self.span.literal(value)} - {overlap}"

    def _value(self, sql: str) -> str | None:
        return self.table.row(f"select ({sql})::text")[0]

    def _holds(self, sql: str) -> bool:
        return self._value(sql) == "true"

    def _count(self, after: str | None, through: str | None) -> int:
        within = self.span.between(after, through)
        return self.table.row(f"select count(*) from {self.table.sql} where {within}")[0]

    def batches(self) -> Iterator[pa.Table]:
        """The rows that no load has had, in order. No batch is empty."""
        span, window, last, rising = self.span, self.window, self.last, self.rising
        is_recent = f"({rising} <= {span.literal(window.floor)}) is not true"
        is_late = f"({rising} is null or ({rising} <= {span.literal(span.after)}) is true)"
        whole = f"row({', '.join(map(quoted_name, self.marked))})::text"
        values = self.table.values(self.names) | {
            _TEXT: f"case when {is_recent} or {is_late} then {whole} end",
            _IS_RECENT: is_recent,
            _IS_LATE: is_late,
            _VALUE: f"case when {is_late} then {rising}::text end",
        }
        # Where the marks can tell, a row that was changed or came late is not set aside.
        aside = _any_of(self.set_aside)
        if last:
            unmarked = last.floor if last.columns == window.columns else last.through
            aside = f"({aside} and {rising} <= {span.literal(unmarked)})"
        rest = (
            f"where ({span.between(window.start, span.through)} or {rising} is null)"
            f" and {aside} is not true order by source.{rising} nulls first"
        )
        old = last.marks if last else ""
        seen = Counter(old[at : at + _MARK_LETTERS] for at in range(0, len(old), _MARK_LETTERS))
        marks: list[str] = []
        for batch in self.table.batches(values, rest):
            if len(new := self._unseen(batch, seen, marks)):
                yield new.select(list(self.names))
        window.marks = "".join(marks)
        window.settled = self._count(window.start, window.floor)

    def _unseen(self, batch: pa.Table, seen: Counter[str], marks: list[str]) -> pa.Table:
        """Identical rows share a mark, so marks are counted."""
        is_new = np.ones(len(batch), bool)
        places = np.flatnonzero(batch[_TEXT].is_valid())
        facts = (batch[n].take(places).to_pylist() for n in (_TEXT, _IS_RECENT, _IS_LATE, _VALUE))
        for place, text, is_recent, is_late, value in zip(places, *facts, strict=True):
            digest = hmac.digest(self.key, text.encode(), "sha256")
            mark = base64.b64encode(digest).decode()[:_MARK_LETTERS]
            if is_recent:
                marks.append(mark)
            if is_late and seen[mark]:
                seen[mark] -= 1
                is_new[place] = False
            elif is_late:
                self.span.late_from = self.span.late_from or value
                self.span.has_nulls |= value is None
        return batch.filter(is_new)


def _any_of(spans: list[Span]) -> str:
    return f"({' or '.join(span.between(span.after, span.through) for span in spans) or 'false'})"


def _widest(kind: str | None) -> str | None:
    return "bigint" if kind in WHOLE_NUMBERS else kind


def _digest(*facts: Any) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
