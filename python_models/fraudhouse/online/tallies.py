"""What each event adds to the measures, as columns that need only be added up or topped."""

from array import array
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

#: Memory that is never written to costs nothing, and growing would stall a payment.
_SPARE_ROWS = 500_000


class Tally(NamedTuple):
    """One column: a part of one of the values that events have."""

    part: str
    value: int
    #: Whose runs of uses `begins` and `ends` mark. `distinct` fills them in.
    of: Hashable = None


class Sheet:
    """Tallies that are combined alike. Row n is event n's; those below 0 each sum up many."""

    def __init__(
        self, tallies: Sequence[Tally], combine: np.ufunc, nothing: float, kind: type
    ) -> None:
        self.tallies, self.combine, self.nothing = list(tallies), combine, nothing
        self.table: np.ndarray = np.empty((0, len(tallies)), kind)
        self.values = np.array([tally.value for tally in tallies], int)

    def has_part(self, part: str) -> np.ndarray:
        return np.array([tally.part == part for tally in self.tallies], bool)


class Tallies:
    def __init__(self, tallies: Sequence[Tally], units: Sequence[int], rows: int) -> None:
        """A value with a unit is a decimal. It is held in whole units, so that sums are exact."""

        def having(*parts: str) -> list[Tally]:
            return [tally for tally in dict.fromkeys(tallies) if tally.part in parts]

        self.counts = Sheet(having("count", "begins", "ends"), np.add, 0, np.int16)
        self.sums = Sheet(having("sum", "square"), np.add, 0, np.float64)
        self.peaks = Sheet(having("max", "min", "second"), np.maximum, -np.inf, np.float64)
        self.sheets = [sheet for sheet in (self.counts, self.sums, self.peaks) if sheet.tallies]
        self._units = np.array(units)
        self._is_count, self._is_second = (
            self.counts.has_part("count"),
            self.peaks.has_part("second"),
        )
        self._is_square, self._signs = (
            self.sums.has_part("square"),
            1 - 2 * self.peaks.has_part("min"),
        )
        self._events, self._summaries, self._room = rows, 0, -1
        self._make_room()

    def put(self, events: np.ndarray, values: np.ndarray, seconds: np.ndarray) -> None:
        """`values` is [events, values], with NaN for null."""
        self._events = max(self._events, int(events.max()) + 1)
        self._make_room()
        counts, sums, peaks = self.counts, self.sums, self.peaks
        values = np.where(self._units, np.rint(values * self._units), values)
        is_given = ~np.isnan(values)
        counts.table[events] = is_given[:, counts.values] & self._is_count
        added = np.where(is_given, values, 0)[:, sums.values]
        sums.table[events] = np.square(added, out=added, where=self._is_square)
        topped = np.where(self._is_second, seconds[:, None], values[:, peaks.values] * self._signs)
        peaks.table[events] = np.where(is_given[:, peaks.values], topped, peaks.nothing)

    def summarise(self, events: array, row: int) -> int:
        """Writes the totals of some events to a row, or to a new one for 0."""
        if not row:
            self._summaries += 1
            self._make_room()
            row = -self._summaries
        for sheet in self.sheets:
            block = sheet.table.take(events, axis=0)
            sheet.table[row] = sheet.combine.reduce(block, initial=sheet.nothing)
        return row

    def between(self, events: array, cuts: array) -> list[np.ndarray]:
        """For each sheet, [cuts, tallies]: the totals of `events` from each cut to the next."""
        rows, at = np.array(events + array("i", [0]), np.intp), np.array(cuts)
        # Of no rows, `reduceat` gives the next row.
        empty, results = np.flatnonzero(at[1:] == at[:-1]), []
        for sheet in self.sheets:
            results.append(totals := sheet.combine.reduceat(sheet.table.take(rows, axis=0), at))
            totals[empty] = sheet.nothing
        return results

    def _make_room(self) -> None:
        summaries, old_room = self._summaries, self._room
        if self._events + summaries <= old_room:
            return
        self._room = self._events + summaries + _SPARE_ROWS
        for sheet in (self.counts, self.sums, self.peaks):
            old = sheet.table
            sheet.table = np.zeros((self._room, old.shape[1]), old.dtype)
            sheet.table[: len(old)] = old
            sheet.table[self._room - summaries :] = old[len(old) - summaries :]
