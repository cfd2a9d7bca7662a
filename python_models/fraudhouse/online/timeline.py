"""Events in order of key and time: a B-tree of two levels, in flat arrays."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

#: A leaf starts with this many events, and splits when it has twice as many.
LEAF_EVENTS = 256
#: Seconds are cut off at this distance from 1970, which is over 4,000 years.
FARTHEST = 2**37
#: A moment is one number for a key and a second. Each key has so many, with 1970 in the middle.
_MOMENTS_OF_A_KEY = 2**39

#: A leaf's number, and an index in it.
Place = tuple[int, int]
#: Makes an event that stands for some others, under the number that it is given or else a new one.
Summariser = Callable[[array, int], int]


class Leaf(NamedTuple):
    moments: array
    events: array


class Sorted(NamedTuple):
    """Events in order of key and time, from which a timeline is made at once."""

    #: Each once, in rising order.
    keys: np.ndarray
    moments: np.ndarray
    events: np.ndarray

    @classmethod
    def of(cls, events: np.ndarray, keys: np.ndarray, seconds: np.ndarray) -> "Sorted":
        """`events` are in order of time, and index the other two."""
        events = events[np.argsort(keys[events], kind="stable")].astype(np.int32)
        keys = keys[events]
        starts_key = differs(keys)
        moments = np.cumsum(starts_key) * _MOMENTS_OF_A_KEY - _MOMENTS_OF_A_KEY // 2
        return cls(keys[starts_key], moments + seconds[events].clip(-FARTHEST, FARTHEST), events)

    @property
    def starts_key(self) -> np.ndarray:
        return differs(self.moments // _MOMENTS_OF_A_KEY)


class Timeline:
    """No key has an object of its own, so a million cards cost little more than one merchant."""

    def __init__(self, given: Sorted, rank: Callable[[int], Any]) -> None:
        """`rank` orders the events of one moment."""
        self._rank = rank
        self._first_keys, self._later_keys = given.keys.data, dict[int, int]()
        packed = array("q", given.moments.tobytes()), array("i", given.events.tobytes())
        self._leaves = [
            Leaf(packed[0][start : start + LEAF_EVENTS], packed[1][start : start + LEAF_EVENTS])
            for start in range(0, len(given.events) or 1, LEAF_EVENTS)
        ]
        #: The moment and the event at which each leaf but the first begins.
        self._starts = Leaf(*(part[LEAF_EVENTS::LEAF_EVENTS] for part in packed))
        #: For each leaf, the number of its summary, once it has one.
        self._summaries = array("i", [0]) * len(self._leaves)
        self._is_stale = bytearray([True]) * len(self._leaves)

    def moment_of(self, key: int, second: int) -> int:
        """Two moments of one key differ as their seconds do."""
        known = self._first_keys
        number = bisect_left(known, key)
        if number == len(known) or known[number] != key:
            number = self._later_keys.setdefault(key, len(known) + len(self._later_keys))
        if abs(second) > FARTHEST:
            second = FARTHEST if second > 0 else -FARTHEST
        return number * _MOMENTS_OF_A_KEY + _MOMENTS_OF_A_KEY // 2 + second

    def place_of(self, moment: int, event: int) -> Place:
        """Where an event is, or would be."""
        number = self._index_in(self._starts, moment, event, bisect_right)
        return number, self._index_in(self._leaves[number], moment, event, bisect_left)

    def end_of(self, moment: int) -> Place:
        """The place after the events of a moment."""
        number = bisect_right(self._starts.moments, moment)
        return number, bisect_right(self._leaves[number].moments, moment)

    def insert(self, place: Place, moment: int, event: int) -> None:
        number, index = place
        moments, events = leaf = self._leaves[number]
        moments.insert(index, moment)
        events.insert(index, event)
        self._is_stale[number] = True
        if len(events) == 2 * LEAF_EVENTS:
            later = Leaf(*(part[LEAF_EVENTS:] for part in leaf))
            self._leaves[number : number + 1] = Leaf(*(part[:LEAF_EVENTS] for part in leaf)), later
            for starts, part in zip(self._starts, later, strict=True):
                starts.insert(number, part[0])
            self._summaries.insert(number + 1, 0)
            self._is_stale.insert(number + 1, True)

    def remove(self, place: Place) -> None:
        for part in self._leaves[place[0]]:
            del part[place[1]]
        self.note_change(place)

    def note_change(self, place: Place) -> None:
        self._is_stale[place[0]] = True

    def before(self, place: Place, moment: int) -> Iterator[tuple[int, int]]:
        """The moment and number of each event before a place with this key, the latest first."""
        (number, index), least = place, moment - moment % _MOMENTS_OF_A_KEY
        while number >= 0:
            moments, events = self._leaves[number]
            while index:
                index -= 1
                if moments[index] < least:
                    return
                yield moments[index], events[index]
            number -= 1
            index = len(self._leaves[number].events)

    def onward(self, place: Place, moment: int) -> Iterator[tuple[int, int]]:
        """The moment and number of each event from a place on with this key."""
        (number, index), greatest = place, moment | (_MOMENTS_OF_A_KEY - 1)
        while number < len(self._leaves):
            moments, events = self._leaves[number]
            while index < len(events):
                if moments[index] > greatest:
                    return
                yield moments[index], events[index]
                index += 1
            number, index = number + 1, 0

    def gather(
        self, bounds: Sequence[int], found: array, cuts: array, summarise: Summariser
    ) -> None:
        """Adds to `found` the events from the first to the last of `bounds`, which are rising
        moments, and to `cuts` where each bound falls in `found`.

        A leaf that lies wholly between two bounds is added as its summary.
        """
        starts = self._starts.moments
        number, last = bisect_left(starts, bounds[0]), len(starts)
        moments, events = self._leaves[number]
        start = index = bisect_left(moments, bounds[0])
        shift = len(found) - start
        for bound in bounds:
            if number < last and starts[number] < bound:
                found += events[start:]
                if (reached := bisect_left(starts, bound, number)) > number + 1:
                    self._refresh(number + 1, reached, summarise)
                    found += self._summaries[number + 1 : reached]
                number, start, index, shift = reached, 0, 0, len(found)
                moments, events = self._leaves[number]
            index = bisect_left(moments, bound, index)
            cuts.append(shift + index)
        found += events[start:index]

    def summarise_busy_keys(self, summarise: Summariser) -> None:
        """Spares the first payment of a busy key the work."""
        starts_key = differs(np.array(self._starts.moments) // _MOMENTS_OF_A_KEY)
        for number in np.flatnonzero(~starts_key).tolist():
            self._refresh(number, number + 1, summarise)

    def _refresh(self, start: int, end: int, summarise: Summariser) -> None:
        while (start := self._is_stale.find(True, start, end)) >= 0:
            self._summaries[start] = summarise(self._leaves[start].events, self._summaries[start])
            self._is_stale[start] = False

    def _index_in(self, leaf: Leaf, moment: int, event: int, among_ties: Callable[..., int]) -> int:
        moments, events = leaf
        end = bisect_right(moments, moment)
        if not end or moments[end - 1] != moment:
            return end
        start = bisect_left(moments, moment, 0, end)
        return among_ties(events, self._rank(event), start, end, key=self._rank)


def differs(values: np.ndarray) -> np.ndarray:
    """Whether each value differs from the one before it. The first does."""
    is_new = np.ones(len(values), bool)
    is_new[1:] = values[1:] != values[:-1]
    return is_new
