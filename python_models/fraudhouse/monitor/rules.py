"""When a measure needs a person. These read no database and no clock, so they can be replayed."""

import math
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median
from typing import NamedTuple

REJECTED_SHARE = 0.1
FEWEST_REJECTED = 5
#: Fewer requests than this may all lack a field by chance.
FEWEST_SERVED = 20
#: The days before a day that say what is usual for it.
USUAL_DAYS = 28
FEWEST_ARRIVAL_DAYS = 4
_DAY = timedelta(days=1)
_Z_99 = 2.576


class Day(NamedTuple):
    transactions: int
    flagged: int


def patience(arrivals: Iterable[datetime]) -> timedelta | None:
    """How long after its last arrival a feed has stopped. None until it has shown a pace."""
    times = sorted(set(arrivals))
    if len({time.date() for time in times}) < FEWEST_ARRIVAL_DAYS:
        return None
    since = min(times[-1] - 56 * _DAY, times[-12:][0])
    gaps = sorted(later - earlier for earlier, later in pairwise(times) if earlier >= since)
    # The longest gap that recurs, such as a weekend. One or two outages do not set the pace.
    usual = gaps[-1 - min(2, len(gaps) // 3)]
    if times[-1] - times[0] < USUAL_DAYS * _DAY:  # Its weekends may not have recurred yet.
        return max(2 * usual, 7 * _DAY)
    # A feed that rests at night may rest over a holiday too.
    return _DAY if usual < timedelta(hours=4) else max(2 * usual, 4.5 * _DAY)


def rejects_too_many(rejected: int, read: int, read_since: int) -> bool:
    """`read_since` counts the rows of its source in later builds, which outlive a bad file."""
    is_enough = rejected >= min(FEWEST_REJECTED, read)
    return is_enough and rejected > REJECTED_SHARE * (read + read_since)


def is_flood(day: Day, earlier: Sequence[Day]) -> bool:
    """Far more flags than the earlier days lead one to expect. A sale raises the expectation."""
    if not earlier:
        return False
    flags = sorted(each.flagged for each in earlier)
    busy_day = flags[int(0.75 * len(flags))]
    usual_share = median(each.flagged / each.transactions for each in earlier)
    # Card testing brings its own rows, which must not pass for a rise in trade.
    expected = max(busy_day, usual_share * (day.transactions - day.flagged))
    if day.flagged >= 30 and usual_share < 0.1 and day.flagged > 0.75 * day.transactions:
        return day.flagged > 5 * expected
    return day.flagged > 5 * expected + 60


def has_fallen(live: float, cases: int, backtest: float, backtest_low: float) -> bool:
    """Whether a live average precision is below the backtest's, by much and beyond doubt.

    Average precision is a mean over the frauds, so Wilson's 99% bound applies roughly. `cases`
    counts the defrauded cards, as one card's frauds are caught or missed together.
    """
    spread = _Z_99 * math.sqrt(live * max(1 - live, 0) / cases + _Z_99**2 / (4 * cases**2))
    high = (live + _Z_99**2 / (2 * cases) + spread) / (1 + _Z_99**2 / cases)
    return high < backtest_low and live < 2 / 3 * backtest
