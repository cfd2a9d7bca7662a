"""Searches for keys whose known labels explain what a quick model gets wrong.

Candidates grow one column at a time, and a booster picks among them. All that is done on the
earlier four fifths of the rows. The last fifth, which chose nothing, must confirm the result.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from scipy.special import expit

from fraudhouse.features.keys import START_OF, Key
from fraudhouse.learning.keys.evidence import CELLS, Timeline, combined
from fraudhouse.learning.keys.parts import counts_days, hashed, looks_like_a_code, variety
from fraudhouse.settings.sources import DAY

MOST_KEYS, MOST_CODES, MOST_PARTS = 10, 8, 5
#: So many candidates grow from the column that tells the most people apart, from the next, etc.
CANDIDATES_PER_ROOT = (3, 3, 2, 1, 1, 1, 1, 1)
#: Only the best columns of one step are tried in the next.
SHORTLIST = 30
#: A further part must raise its key's gain by this share.
LEAST_STEP = 0.05
#: A key or a code must have this share of the gain of the one that the booster uses most.
LEAST_USE = 0.05
#: A clear gain takes this share off the loss, and is so many standard errors large.
CLEAR_SHARE, CLEAR_ERRORS = 0.02, 3
_CHOOSING_SHARE = 0.8
_PERIODS, _CONFIRMING_PERIODS = 4, 20
_L2 = 10
_ROUNDS, _BINS = 50, 64
_TREES = {
    "objective": "binary:logistic",
    "max_depth": 6,
    "eta": 0.25,
    "colsample_bytree": 0.4,
    "min_child_weight": 3,
    "max_bin": _BINS,
}


@dataclass(frozen=True)
class Sample:
    """Labelled rows in time order, as arrays of [n]."""

    second: np.ndarray
    known_second: np.ndarray
    label: np.ndarray
    #: The columns of `fh_window` that a key may be made of, as numbers. NaN is missing.
    columns: Mapping[str, np.ndarray]


def find_keys(sample: Sample, lookback_seconds: int, seed: int = 0) -> tuple[Key, ...]:
    """The keys, and then the codes, each the most useful first. None unless they clearly help."""
    return _Search(sample, lookback_seconds, seed).run()


class _Search:
    def __init__(self, sample: Sample, lookback_seconds: int, seed: int) -> None:
        self.label, self.seed, columns = sample.label, seed, sample.columns
        self.timeline = Timeline(sample.second, sample.known_second, self.label, lookback_seconds)
        cut = int(np.searchsorted(self.label.cumsum(), _CHOOSING_SHARE * self.label.sum()))
        self.choosing, self.confirming = slice(cut), slice(cut, None)
        self.halves = slice(cut // 2), slice(cut // 2, cut)
        self.period = np.arange(cut) * _PERIODS // cut

        self.hashes = {name: hashed(values) for name, values in columns.items()}
        numbers = [name for name in columns if name.startswith("num_")]
        categories = [name for name in columns if name.startswith("cat_")]
        entities = [name for name in columns if name not in (*numbers, *categories, "amount")]
        self.codes = [name for name in numbers if looks_like_a_code(columns[name])]
        #: The columns that name something, or that stay the same for one person.
        self.naming = [name for name in columns if name not in numbers or name in self.codes]
        self.roots = sorted(self.naming, key=lambda name: -variety(self.hashes[name]))
        owners = [self.hashes[name] for name in self.roots[:3]]
        for name in numbers:
            start = sample.second // DAY - columns[name].astype(float)
            if counts_days(columns[name], start, owners):
                self.hashes[START_OF + name] = hashed(start)
                self.naming.append(START_OF + name)

        # Entities and categories have a history already, which a key must add to.
        own = [values for name, values in columns.items() if name not in entities]
        known = self._history((name,) for name in (*entities, *categories))
        self.inputs = [sample.second % DAY, *own, *known]

    def run(self) -> tuple[Key, ...]:
        codes = [(name,) for name in self.codes]
        found = self._most_used([*self._candidates(self._errors(codes)), *codes])
        if not found:
            return ()
        without, with_them = (self._fit(keys, self.choosing)[0] for keys in ((), found))
        return found if self._is_clear(without, with_them) else ()

    def _candidates(self, errors: np.ndarray) -> list[Key]:
        """Those of one root share no other part, so that each sees the person in another way."""
        grown = []
        for root, count in zip(self.roots, CANDIDATES_PER_ROOT, strict=False):
            unused = list(self.hashes)
            for _ in range(count):
                grown.append(self._grown(root, unused, errors))
                unused = [name for name in unused if name not in grown[-1]]
            grown.append(self._grown(root, self.naming, errors))
        return [key for key in dict.fromkeys(grown) if len(key) > 1]

    def _grown(self, root: str, columns: Sequence[str], errors: np.ndarray) -> Key:
        """Adds the best of the columns to a root for as long as that pays."""
        parts, best, pool = [root], 0.0, [name for name in columns if name != root]
        while pool and len(parts) < MOST_PARTS:
            so_far = self._hash(parts)
            gains = {name: self._gain(combined(so_far, self.hashes[name]), errors) for name in pool}
            part, *pool = sorted(gains, key=lambda name: -gains[name])[:SHORTLIST]
            if gains[part] <= best * (1 + LEAST_STEP):
                break
            parts, best = [*parts, part], gains[part]
        return tuple(name for name in self.hashes if name in parts)

    def _most_used(self, candidates: Sequence[Key]) -> tuple[Key, ...]:
        if not candidates:
            return ()
        booster = self._fit(candidates, self.choosing)[1]
        gains = booster.get_score(importance_type="total_gain")
        of_inputs = [gains.get(f"f{index}", 0) for index in range(booster.num_features())]
        use = np.reshape(of_inputs[len(self.inputs) :], (len(candidates), -1)).sum(axis=1)
        order = np.argsort(-use, kind="stable")
        used = [candidates[index] for index in order if use[index] > LEAST_USE * use.max()]
        keys, codes = [key for key in used if key[1:]], [key for key in used if not key[1:]]
        return (*keys[:MOST_KEYS], *codes[:MOST_CODES])

    def _hash(self, parts: Sequence[str]) -> np.ndarray:
        return reduce(combined, (self.hashes[name] for name in parts))

    def _history(self, keys: Iterable[Key]) -> list[np.ndarray]:
        """For each key, its known fraud rate and its share of all known labels.

        Plain counts would grow with the history, and so tell the booster the time.
        """
        labels = sum(self.timeline.counts(np.zeros(len(self.label), np.uint64))) + 1
        columns = []
        for key in keys:
            frauds, genuine = self.timeline.counts(self._hash(key))
            rate = (frauds + self.label.mean()) / (frauds + genuine + 1)
            columns += [rate, (frauds + genuine) / labels]
        return columns

    def _fit(self, keys: Sequence[Key], rows: slice) -> tuple[np.ndarray, Any]:
        """The log-odds of all rows, by a booster that has learned from some, and that booster."""
        import xgboost

        matrix = np.stack([*self.inputs, *self._history(keys)], axis=1, dtype=np.float32)
        data = xgboost.QuantileDMatrix(matrix[rows], self.label[rows], max_bin=_BINS)
        booster = xgboost.train(_TREES | {"seed": self.seed}, data, _ROUNDS)
        return booster.inplace_predict(matrix, predict_type="margin").astype(float), booster

    def _errors(self, keys: Sequence[Key]) -> np.ndarray:
        """[2, choosing rows]: the loss's slope and curvature, less each period's common shift."""
        first, second = self.halves
        margin = np.r_[self._fit(keys, second)[0][first], self._fit(keys, first)[0][second]]
        probability = expit(margin)
        slope, curve = self.label[self.choosing] - probability, probability * (1 - probability)
        shift = np.bincount(self.period, slope) / np.bincount(self.period, curve)
        return np.stack([slope - curve * shift[self.period], curve])

    def _gain(self, key: np.ndarray, errors: np.ndarray) -> float:
        """The loss that a correction for each cell saves in a period, if the others set it."""
        cells = self.timeline.cells(key)[self.choosing] + self.period * CELLS
        slope, curve = (np.bincount(cells, e, _PERIODS * CELLS).reshape(-1, CELLS) for e in errors)
        step = (slope.sum(axis=0) - slope) / (curve.sum(axis=0) - curve + _L2)
        return float((slope * step - curve * step**2 / 2).sum())

    def _is_clear(self, before: np.ndarray, after: np.ndarray) -> bool:
        sign = 1 - 2.0 * self.label[self.confirming]
        old, new = (np.logaddexp(0, sign * each[self.confirming]) for each in (before, after))
        # Frauds come in bursts, so periods are independent witnesses where rows are not.
        falls = np.array([part.sum() for part in np.array_split(old - new, _CONFIRMING_PERIODS)])
        error = falls.std(ddof=1) * np.sqrt(len(falls))
        return bool(falls.sum() > max(CLEAR_SHARE * old.sum(), CLEAR_ERRORS * error))
