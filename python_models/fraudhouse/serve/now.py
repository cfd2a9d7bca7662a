"""The present, on the payments' own clock."""

import time
from statistics import median_low

from fraudhouse.settings.sources import DAY

#: As for files, a leap of over a week is believed only once more than a few payments have made it.
_LEAP = 7 * DAY
_WITNESSES = 5


class Now:
    """The time of the latest payment, which neither a wild time nor a fast clock can move."""

    def __init__(self, second: int) -> None:
        self.second = second
        self._ahead: list[int] = []

    def note(self, second: int) -> None:
        second = min(second, int(time.time()))
        if second <= self.second + _LEAP:
            self.second = max(self.second, second)
            self._ahead.clear()
            return
        self._ahead.append(second)
        if len(self._ahead) > _WITNESSES:
            middle = median_low(self._ahead)
            self.second = max(each for each in self._ahead if each <= middle + _LEAP)
            self._ahead.clear()
