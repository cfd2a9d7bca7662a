"""Marks where each run of a value's uses begins and ends, as the macro `measured` does.

The different values in a window are the runs that began before its end, less those that ended
before its start. Both are sums, however many values one key has.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from fraudhouse.online.keys import key_of
from fraudhouse.online.tallies import Tallies
from fraudhouse.online.timeline import Sorted, Timeline

#: An event's second and number.
Use = tuple[int, int]


class Runs:
    """The uses of one column's values under one set of keys."""

    def __init__(
        self,
        uses: Sorted,
        rank: Callable[[int], Any],
        marks: Mapping[int, tuple[int, int]],
        tallies: Tallies,
        counted_in: Timeline,
    ) -> None:
        """`marks` has the columns `begins` and `ends` of `tallies` for each length of window."""
        self._uses = Timeline(uses, rank)
        self._marks, self._tallies, self._counted_in = marks, tallies, counted_in
        gaps = np.where(np.diff(uses.keys) == 0, np.diff(uses.seconds), np.inf)
        for seconds, (begins, ends) in marks.items():
            is_parted = np.concatenate([[True], gaps > seconds, [True]])
            tallies.table[uses.events, begins] = is_parted[: len(uses.events)]
            tallies.table[uses.events, ends] = is_parted[1 : len(uses.events) + 1]

    def add(self, key: int, value: Any, second: int, event: int) -> None:
        pair, use = key_of((key, value)), (second, event)
        place = self._uses.place_of(pair, second, event)
        earlier = next(self._uses.before(place, pair), None)
        later = next(self._uses.onward(place, pair), None)
        self._uses.insert(place, pair, second, event)
        self._join(key, earlier, use, event)
        self._join(key, use, later, event)

    def remove(self, key: int, value: Any, second: int, event: int) -> None:
        pair = key_of((key, value))
        self._uses.remove(place := self._uses.place_of(pair, second, event))
        earlier = next(self._uses.before(place, pair), None)
        self._join(key, earlier, next(self._uses.onward(place, pair), None), event)

    def _join(self, key: int, earlier: Use | None, later: Use | None, changed: int) -> None:
        """Marks two uses that follow each other. The timeline knows of the `changed` event."""
        table = self._tallies.table
        for seconds, (begins, ends) in self._marks.items():
            is_parted = not (earlier and later) or later[0] - earlier[0] > seconds
            if earlier:
                table[earlier[1], ends] = is_parted
            if later:
                table[later[1], begins] = is_parted
        for use in (earlier, later):
            if use and use[1] != changed:
                self._counted_in.note_change(self._counted_in.place_of(key, *use))
