"""Marks where each run of a value's uses begins and ends, as the macro `measured` does.

The different values in a window are the runs that began before its end, less those that ended
before its start. Both are sums, however many values one key has.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from fraudhouse.online.keys import key_of
from fraudhouse.online.tallies import Sheet
from fraudhouse.online.timeline import Place, Sorted, Timeline

#: An event's moment and number.
Use = tuple[int, int]


class Runs:
    """The uses of one column's values under one set of keys."""

    def __init__(
        self,
        uses: Sorted,
        rank: Callable[[int], Any],
        marks: Mapping[int, tuple[int, int]],
        counts: Sheet,
        counted_in: Timeline,
    ) -> None:
        """`marks` has the columns `begins` and `ends` of `counts` for each length of window."""
        self._uses = Timeline(uses, rank)
        self._marks, self._counts, self._counted_in = marks, counts, counted_in
        # The moments of two keys are further apart than any window.
        gaps = np.diff(uses.moments)
        for seconds, (begins, ends) in marks.items():
            is_parted = np.concatenate([[True], gaps > seconds, [True]])
            counts.table[uses.events, begins] = is_parted[: len(uses.events)]
            counts.table[uses.events, ends] = is_parted[1 : len(uses.events) + 1]

    def add(self, key: int, value: Any, second: int, event: int, counted_at: int) -> None:
        """`counted_at` is the event's moment in the timeline of its key alone."""
        moment = self._uses.moment_of(key_of((key, value)), second)
        place = self._uses.place_of(moment, event)
        earlier, later = self._beside(place, moment, counted_at)
        self._uses.insert(place, moment, event)
        self._join(earlier, (moment, event))
        self._join((moment, event), later)

    def remove(self, key: int, value: Any, second: int, event: int, counted_at: int) -> None:
        moment = self._uses.moment_of(key_of((key, value)), second)
        self._uses.remove(place := self._uses.place_of(moment, event))
        self._join(*self._beside(place, moment, counted_at))

    def _beside(self, place: Place, moment: int, counted_at: int) -> list[Use | None]:
        """The uses on either side of a place, whose marks are about to change."""
        sides = self._uses.before(place, moment), self._uses.onward(place, moment)
        uses, timeline = [next(side, None) for side in sides], self._counted_in
        for its_moment, event in filter(None, uses):
            timeline.note_change(timeline.place_of(counted_at + its_moment - moment, event))
        return uses

    def _join(self, earlier: Use | None, later: Use | None) -> None:
        """Marks two uses that follow each other."""
        table = self._counts.table
        for seconds, (begins, ends) in self._marks.items():
            is_parted = not (earlier and later) or later[0] - earlier[0] > seconds
            if earlier:
                table[earlier[1], ends] = is_parted
            if later:
                table[later[1], begins] = is_parted
