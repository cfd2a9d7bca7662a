"""How far each value lies from what the model saw in training."""

from collections.abc import Sequence

import numpy as np

from fraudhouse.learning.profile import Spread

#: The 90th percentile of a normal distribution, in standard deviations.
UNUSUAL = 1.28


class Oddness:
    """Roughly in standard deviations. A number is over `UNUSUAL` exactly when it is outside the
    usual range. All numbers are measured at once, so that one row costs little."""

    def __init__(self, spreads: Sequence[Spread]) -> None:
        self._by_share = {at: x for at, x in enumerate(spreads) if x.is_category or not x.usual}
        self._usual = np.array([spread.usual or [0, 0, 0] for spread in spreads], float).T
        self._if_missing = _rarity(np.array([spread.shares[-1] for spread in spreads])) - 1

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """[n, features]"""
        low, middle, high = np.arcsinh(self._usual)
        deviation = np.where(high > low, (high - low) / (2 * UNUSUAL), 0.25)
        distance = np.abs(np.arcsinh(values) - middle) / deviation
        is_usual = (self._usual[0] <= values) & (values <= self._usual[2])
        distance = np.where(is_usual, distance.clip(max=1), distance.clip(min=1.5))
        oddness = np.where(np.isnan(values), self._if_missing, distance)
        for at, spread in self._by_share.items():
            rarity = _rarity(np.array(spread.shares))
            oddness[:, at] = rarity[spread.bins(values[:, at])] - rarity.min()
        return oddness


def _rarity(shares: np.ndarray) -> np.ndarray:
    return np.sqrt(-2 * np.log(shares))
