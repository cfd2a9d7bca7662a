"""Finds the genuine rows that are worth learning from: those that look like fraud."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from fraudhouse.detectors.base import Detector
from fraudhouse.detectors.boosters import Trees, XGBoostDetector
from fraudhouse.graph.rows import Reach
from fraudhouse.learning.examples import Examples, class_limits
from fraudhouse.learning.model import risk_of
from fraudhouse.learning.window import Window

TREES = Trees(rounds=40, depth=5, rate=0.3, column_share=0.5, l2=1.0, leaf_weight=2.0)
FITTING_ROWS = 25_000
RATED_ROWS = 1_000_000
#: Against the mean interest, what even the dullest row has.
FLOOR = 0.15
#: The genuine rows of a sample: so many, and so many more for each fraud.
FEWEST_GENUINE, GENUINE_PER_FRAUD = 15_000, 3
#: The most rows that a calibration and a threshold are chosen on.
CALIBRATION_ROWS = 300_000
#: Fewer genuine rows will do where the hard ones are all among them.
HARD_CALIBRATION_ROWS = 40_000


@dataclass(frozen=True)
class Sampler:
    """Draws all the frauds, and genuine rows that are weighted to stand for the rest."""

    window: Window
    examples: Examples
    #: How much a quick first model was interested in each example. None draws them evenly.
    interest: np.ndarray | None = None
    quick_model: Detector | None = None
    #: The history over that which the first sample was drawn from.
    growth: float = 1

    @classmethod
    def of(cls, window: Window, examples: Examples, favours_hard_rows: bool) -> Self:
        if not favours_hard_rows:
            return cls(window, examples)
        if len(examples) <= min(FEWEST_GENUINE, window.settings.training_rows):
            return cls(window, examples, np.ones(len(examples)))
        examples = examples.sample(RATED_ROWS)
        rows = window.training_rows(examples.sample(FITTING_ROWS), Reach.NONE)
        quick_model = XGBoostDetector(window.settings).fit_trees(TREES, rows, None)
        return cls(window, examples, _interest(quick_model, window, examples.node), quick_model)

    def over(self, examples: Examples) -> Self:
        """For a longer history. It favours frauds just as much, so the scores keep their level."""
        if self.interest is None:
            return replace(self, examples=examples)
        growth = examples.weight.sum(dtype=float) / self.examples.weight.sum(dtype=float)
        examples, rated = examples.sample(RATED_ROWS), self.examples.node
        place = np.searchsorted(rated, examples.node).clip(max=len(rated) - 1)
        interest, is_new = self.interest[place], rated[place] != examples.node
        interest[is_new] = _interest(self.quick_model, self.window, examples.node[is_new])
        return replace(self, examples=examples, interest=interest, growth=growth)

    def to_learn_from(self) -> Examples:
        return self._drawn(self.window.settings.training_rows, FEWEST_GENUINE, self.growth)

    def to_check(self, start: float = -np.inf) -> Examples:
        """Of the examples from a position on."""
        is_later = self.examples.position >= start
        interest = None if self.interest is None else self.interest[is_later]
        later = replace(self, examples=self.examples.take(is_later), interest=interest)
        return later._drawn(CALIBRATION_ROWS, HARD_CALIBRATION_ROWS)

    def _drawn(self, limit: int, fewest_genuine: int, growth: float = 1) -> Examples:
        examples = self.examples
        if self.interest is None:
            return examples.sample(limit)
        genuine, frauds = class_limits(len(examples), examples.frauds, round(growth * limit))
        wanted = min(genuine, round(growth * fewest_genuine) + GENUINE_PER_FRAUD * frauds)
        is_genuine = examples.label == 0
        interest = self.interest[is_genuine]
        chance = np.full(len(examples), frauds / max(examples.frauds, 1))
        chance[is_genuine] = _chances(interest + FLOOR * interest.mean(), wanted)
        chance *= min(1, limit / max(wanted + frauds, 1))
        # The lot's first digits have already decided which rows the quick model saw.
        is_drawn = examples.lot * 1009 % 1 < chance
        weight = (examples.weight / chance).astype(np.float32)
        return replace(examples, weight=weight).take(is_drawn)


def _interest(quick_model: Detector | None, window: Window, nodes: np.ndarray) -> np.ndarray:
    if quick_model is None:
        return np.ones(len(nodes))
    return np.sqrt(expit(risk_of(quick_model, window, nodes)))


def _chances(interest: np.ndarray, wanted: int) -> np.ndarray:
    """In proportion to the interest, but at most 1, and adding up to `wanted`."""
    if wanted >= len(interest):
        return np.ones(len(interest))
    scale = brentq(lambda s: np.minimum(s * interest, 1).sum() - wanted, 0, 2 / interest.min())
    return np.minimum(scale * interest, 1)
