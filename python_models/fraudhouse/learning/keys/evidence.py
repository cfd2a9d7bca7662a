"""What the labels that were known at each row say about the earlier rows with its key."""

import numpy as np

#: Counts of 0, 1, 2 to 3, 4 to 7 and so on are told apart, up to this many steps.
LEVELS = 9
CELLS = LEVELS**2
_FRAUD = 1 << 32
_MOST = 2 ** (LEVELS - 2)
_LEVEL_OF = np.array([count.bit_length() for count in range(_MOST + 1)])
_ODD = np.uint64(0x9E3779B97F4A7C15)


def combined(key: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """A hash of each row's key with one more part. Both are [n] uint64."""
    mixed = (key ^ (key >> np.uint64(29)) ^ codes) * _ODD
    return (mixed ^ (mixed >> np.uint64(32))) * _ODD


class Timeline:
    """Three events for each row, in time order: it is paid, its label is known, and that expires.

    The order is worked out once, so that trying a key costs one sort of whole numbers.
    """

    def __init__(
        self, second: np.ndarray, known_second: np.ndarray, label: np.ndarray, lookback: int
    ) -> None:
        # Payments come first within a second, as a label counts only from the next one.
        seconds = np.concatenate([second, known_second, known_second + lookback])
        order = np.argsort(seconds, kind="stable")
        step = np.where(label == 1, _FRAUD, 1)
        self._step = np.concatenate([0 * step, step, -step])[order]
        self._row = order % len(second)
        self._place_of_payment = np.argsort(order)[: len(second)]
        self._places = np.arange(len(order), dtype=np.uint64)
        self._low_bits = np.uint64(2 ** len(order).bit_length() - 1)

    def counts(self, key: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each row, the known frauds and the known genuine rows that share its key."""
        events = (key & ~self._low_bits).take(self._row) | self._places
        events.sort()
        places = (events & self._low_bits).view(np.int64)
        # Every label expires, so the running sum is back at zero where the next key starts.
        known = np.empty(len(places), np.int64)
        known[places] = self._step.take(places).cumsum()
        known = known.take(self._place_of_payment)
        return known >> 32, known & (_FRAUD - 1)

    def cells(self, key: np.ndarray) -> np.ndarray:
        """Both counts, rounded and made one number below `CELLS`."""
        frauds, genuine = (_LEVEL_OF.take(count, mode="clip") for count in self.counts(key))
        return frauds * LEVELS + genuine
