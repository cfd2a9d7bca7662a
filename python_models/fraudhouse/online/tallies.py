"""What each event adds to the measures, as columns that need only be added up or topped."""

from array import array
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

#: The parts that are added up. Of `max`, `min` and `second`, the greatest counts.
_ADDED = ("count", "sum", "square", "begins", "ends")
#: Memory that is never written to costs nothing, and growing would stall a payment.
_SPARE_ROWS = 500_000


class Tally(NamedTuple):
    """One column: a part of one of the values that events have."""

    part: str
    value: int
    #: Whose runs of uses `begins` and `ends` mark. `distinct` fills them in.
    of: Hashable = None

    @property
    def is_added(self) -> bool:
        return self.part in _ADDED


class Tallies:
    """One row for each event, by its number. Rows at negative numbers each sum up many events."""

    def __init__(self, tallies: Sequence[Tally], units: Sequence[int], rows: int) -> None:
        """A value with a unit is a decimal. It is held in whole units, so that sums are exact."""
        ordered = sorted(dict.fromkeys(tallies), key=lambda tally: not tally.is_added)
        self.columns = {tally: column for column, tally in enumerate(ordered)}
        self.added = sum(tally.is_added for tally in ordered)
        self.table = np.empty((rows + _SPARE_ROWS, len(ordered)))
        self.nothing = np.array([0 if tally.is_added else -np.inf for tally in ordered])
        self._events = self._summaries = 0
        self._values = np.array([tally.value for tally in ordered], int)
        self._units = np.array([units[tally.value] for tally in ordered])
        self._is_part = {
            part: np.array([tally.part == part for tally in ordered], bool)
            for part in ("count", "square", "min", "second")
        }

    def put(self, events: np.ndarray, values: np.ndarray, seconds: np.ndarray) -> None:
        """`values` is [events, values], with NaN for null."""
        self._events = max(self._events, int(events.max()) + 1)
        self._make_room()
        given, is_part = values[:, self._values], self._is_part
        parts = np.where(self._units, np.rint(given * self._units), given)
        np.square(parts, out=parts, where=is_part["square"])
        np.negative(parts, out=parts, where=is_part["min"])
        np.copyto(parts, 1, where=is_part["count"])
        np.copyto(parts, seconds[:, None], where=is_part["second"])
        self.table[events] = np.where(np.isnan(given), self.nothing, parts)

    def summarise(self, events: array, row: int) -> int:
        """Writes the totals of some events to a row, or to a new one for 0."""
        if not row:
            self._summaries += 1
            self._make_room()
            row = -self._summaries
        block, added = self.table.take(np.asarray(events), axis=0), self.added
        self.table[row, :added] = block[:, :added].sum(axis=0)
        self.table[row, added:] = block[:, added:].max(axis=0, initial=-np.inf)
        return row

    def between(self, events: array, cuts: array) -> np.ndarray:
        """[cuts, columns]: the totals of `events` from each cut to the next."""
        at, added = np.asarray(cuts), self.added
        block = self.table.take(np.asarray(events + array("i", [0])), axis=0)
        totals = np.empty((len(at), block.shape[1]))
        np.add.reduceat(block[:, :added], at, out=totals[:, :added])
        np.maximum.reduceat(block[:, added:], at, out=totals[:, added:])
        # Of no rows, `reduceat` gives the next row.
        totals[:-1][at[1:] == at[:-1]] = self.nothing
        return totals

    def _make_room(self) -> None:
        old, summaries = self.table, self._summaries
        if self._events + summaries > len(old):
            self.table = np.empty((self._events + summaries + _SPARE_ROWS, old.shape[1]))
            self.table[: len(old)] = old
            self.table[len(self.table) - summaries :] = old[len(old) - summaries :]
