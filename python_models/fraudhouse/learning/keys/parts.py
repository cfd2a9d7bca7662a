"""Tells from a column's values alone, without labels, what it may be good for in a key."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from fraudhouse.learning.keys.evidence import combined

FEWEST_VALUES = 20
#: The correlation between how common a value is and how common the next one is.
MOST_SMOOTHNESS = 0.5
#: Of the logarithms of the values' counts. An even draw is jagged by chance alone.
LEAST_UNEVENNESS = 0.7


def hashed(values: np.ndarray) -> np.ndarray:
    """[n] uint64, equal where the values are equal or both missing."""
    codes = pd.factorize(values, use_na_sentinel=False)[0].astype(np.uint64)
    return combined(np.ones_like(codes), codes)


def looks_like_a_code(values: np.ndarray) -> bool:
    """Neighbouring values of a quantity are about equally common. Those of a code are not."""
    distinct, counts = _whole_numbers(values)
    if len(distinct) < FEWEST_VALUES or np.log(counts).std() < LEAST_UNEVENNESS:
        return False
    size = np.log(counts) - np.log(counts).mean()
    return bool(size[1:] @ size[:-1] < MOST_SMOOTHNESS * (size @ size))


def counts_days(values: np.ndarray, start: np.ndarray, owners: Iterable[np.ndarray]) -> bool:
    """Whether `start`, the date less the value, changes less for some owner than the value does."""
    if len(_whole_numbers(values)[0]) < FEWEST_VALUES:
        return False
    as_is, from_start = hashed(values), hashed(start)
    return any(
        len(pd.unique(combined(owner, from_start))) < len(pd.unique(combined(owner, as_is)))
        for owner in owners
    )


def variety(codes: np.ndarray) -> float:
    """The entropy of the values that recur, which is high for a column that tells people apart."""
    counts = np.unique(codes, return_counts=True)[1]
    shares = counts[counts > 1] / len(codes)
    return float(-shares @ np.log(shares))


def _whole_numbers(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each value with its count, or none if any has a fraction."""
    present = values[np.isfinite(values)]
    return np.unique(present[:0] if (present % 1).any() else present, return_counts=True)
