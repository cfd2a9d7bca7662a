"""Sets of days, by which the large tables are published."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

from fraudhouse.quoting import quoted_name

#: Days count from 1970. These two lie beyond the years 1 and 9999, and within what Postgres takes.
EARLIEST, LATEST = -(2**21), 2**22

#: A first day, and the day after the last.
Span = tuple[int, int]


@dataclass(frozen=True)
class Days:
    #: In order, with a gap between each two.
    spans: tuple[Span, ...] = ()

    @classmethod
    def of(cls, spans: Iterable[Span]) -> Self:
        joined: list[Span] = []
        for start, end in sorted((start, end) for start, end in spans if start < end):
            if joined and start <= joined[-1][1]:
                joined[-1] = joined[-1][0], max(end, joined[-1][1])
            else:
                joined.append((start, end))
        return cls(tuple(joined))

    def __or__(self, other: Self) -> Self:
        return self.of(self.spans + other.spans)

    def overlaps(self, span: Span) -> bool:
        return any(start < span[1] and span[0] < end for start, end in self.spans)

    def widened(self, most: int) -> Self:
        """With the shortest gaps filled, until there are at most so many spans."""
        gaps = [(before[1], after[0]) for before, after in pairwise(self.spans)]
        gaps.sort(key=lambda gap: gap[0] - gap[1])
        return self.of([*self.spans, *gaps[most - 1 :]])

    def condition(self, column: str | None) -> str:
        """SQL for DuckDB and for Postgres, on a date or a time. Without one, every row meets it."""
        if column is None or self == ALL_DAYS:
            return "true"
        name = quoted_name(column)
        tests = (
            f"{name} >= {as_date(start)} and {name} < {as_date(end)}" for start, end in self.spans
        )
        return f"({' or '.join(tests) or 'false'})"


ALL_DAYS = Days(((EARLIEST, LATEST),))


def as_date(day: int) -> str:
    return f"(date '1970-01-01' + {day})"
