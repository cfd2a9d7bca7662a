"""Events in order of key and time: a B-tree of two levels, in flat arrays."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

#: A leaf starts with this many events, and splits when it has twice as many.
LEAF_EVENTS = 256

#: A leaf's number, and an index in it.
Place = tuple[int, int]


class Leaf(NamedTuple):
    keys: array
    seconds: array
    events: array


class Sorted(NamedTuple):
    """Events in order of key and time, from which a timeline is made at once."""

    keys: np.ndarray
    seconds: np.ndarray
    events: np.ndarray

    @classmethod
    def of(cls, events: np.ndarray, keys: np.ndarray, seconds: np.ndarray) -> "Sorted":
        """`events` are in order of time, and index the other two."""
        events = events[np.argsort(keys[events], kind="stable")]
        return cls(keys[events], seconds[events], events.astype(np.int32))


class Timeline:
    """No key has an object of its own, so a million cards cost as little as one merchant."""

    def __init__(self, given: Sorted, rank: Callable[[int], Any]) -> None:
        """`rank` orders the events of one key and second."""
        self._rank = rank
        self._leaves = [
            Leaf(*(_packed(part[start : start + LEAF_EVENTS]) for part in given))
            for start in range(0, len(given.events) or 1, LEAF_EVENTS)
        ]
        #: The key, second and rank at which each leaf but the first begins.
        self._starts = [self._start_of(leaf) for leaf in self._leaves[1:]]
        #: For each leaf, the number of an event that stands for all of its events, once it has one.
        self._summaries = array("i", [0]) * len(self._leaves)
        self._is_stale = bytearray([True]) * len(self._leaves)

    def place_of(self, key: int, second: int, event: int) -> Place:
        """Where an event is, or would be."""
        rank = self._rank(event)
        number = bisect_right(self._starts, (key, second, rank))
        keys, seconds, events = self._leaves[number]
        start = bisect_left(keys, key)
        end = bisect_right(seconds, second, start, bisect_right(keys, key, start))
        if end > start and seconds[end - 1] == second:
            start = bisect_left(seconds, second, start, end)
            end = bisect_left(events, rank, start, end, key=self._rank)
        return number, end

    def end_of(self, key: int, second: int) -> Place:
        """The place after the events of a second."""
        number = bisect_left(self._starts, (key, second + 1))
        keys, seconds, _ = self._leaves[number]
        return number, bisect_right(
            seconds, second, bisect_left(keys, key), bisect_right(keys, key)
        )

    def insert(self, place: Place, key: int, second: int, event: int) -> None:
        number, index = place
        keys, seconds, events = leaf = self._leaves[number]
        keys.insert(index, key)
        seconds.insert(index, second)
        events.insert(index, event)
        self._is_stale[number] = True
        if len(events) == 2 * LEAF_EVENTS:
            later = Leaf(*(part[LEAF_EVENTS:] for part in leaf))
            self._leaves[number : number + 1] = Leaf(*(part[:LEAF_EVENTS] for part in leaf)), later
            self._starts.insert(number, self._start_of(later))
            self._summaries.insert(number + 1, 0)
            self._is_stale.insert(number + 1, True)

    def remove(self, place: Place) -> None:
        for part in self._leaves[place[0]]:
            del part[place[1]]
        self.note_change(place)

    def note_change(self, place: Place) -> None:
        self._is_stale[place[0]] = True

    def before(self, place: Place, key: int) -> Iterator[tuple[int, int]]:
        """The second and number of each of the key's events before a place, the latest first."""
        number, index = place
        while number >= 0:
            keys, seconds, events = self._leaves[number]
            while index:
                index -= 1
                if keys[index] != key:
                    return
                yield seconds[index], events[index]
            number -= 1
            index = len(self._leaves[number].events)

    def onward(self, place: Place, key: int) -> Iterator[tuple[int, int]]:
        """The second and number of each of the key's events from a place on."""
        number, index = place
        while number < len(self._leaves):
            keys, seconds, events = self._leaves[number]
            while index < len(keys):
                if keys[index] != key:
                    return
                yield seconds[index], events[index]
                index += 1
            number, index = number + 1, 0

    def gather(
        self,
        key: int,
        bounds: Sequence[int],
        found: array,
        cuts: array,
        summarise: Callable[[array, int], int],
    ) -> None:
        """Adds to `found` the key's events from the first to the last of `bounds`, which are rising
        seconds, and to `cuts` where each bound falls in `found`.

        A leaf that lies wholly between two bounds is added as its summary. `summarise` makes one
        of some events, under the number that it is given or else a new one.
        """
        starts, first = self._starts, bounds[0]
        number = bisect_left(starts, (key, first))
        keys, seconds, events = self._leaves[number]
        end = bisect_right(keys, key)
        start = index = bisect_left(seconds, first, bisect_left(keys, key, 0, end), end)
        goes_on = number < len(starts) and starts[number][0] == key
        shift = len(found) - start
        for bound in bounds:
            if goes_on and starts[number][1] < bound:
                found += events[start:end]
                reached = bisect_left(starts, (key, bound), number)
                self._refresh(number + 1, reached, summarise)
                found += self._summaries[number + 1 : reached]
                number, start, index, shift = reached, 0, 0, len(found)
                keys, seconds, events = self._leaves[number]
                end = bisect_right(keys, key)
                goes_on = number < len(starts) and starts[number][0] == key
            index = bisect_left(seconds, bound, index, end)
            cuts.append(shift + index)
        found += events[start:index]

    def summarise_busy_keys(self, summarise: Callable[[array, int], int]) -> None:
        """Spares the first payment of a busy key the work."""
        for number in range(1, len(self._starts)):
            if self._starts[number - 1][0] == self._starts[number][0]:
                self._refresh(number, number + 1, summarise)

    def _refresh(self, start: int, end: int, summarise: Callable[[array, int], int]) -> None:
        while (start := self._is_stale.find(True, start, end)) >= 0:
            self._summaries[start] = summarise(self._leaves[start].events, self._summaries[start])
            self._is_stale[start] = False

    def _start_of(self, leaf: Leaf) -> tuple[int, int, Any]:
        return leaf.keys[0], leaf.seconds[0], self._rank(leaf.events[0])


def _packed(values: np.ndarray) -> array:
    return array("i" if values.itemsize == 4 else "q", values.tobytes())
