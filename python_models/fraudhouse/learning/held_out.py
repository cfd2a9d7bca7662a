"""Scores for the rows that a model learned from, each made without that row's label."""

import json
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from pandas.util import hash_array

from fraudhouse.cores import blas
from fraudhouse.graph.rows import fold_of
from fraudhouse.learning.calibrate import Calibration
from fraudhouse.learning.examples import Examples
from fraudhouse.learning.model import Model
from fraudhouse.learning.train import Training
from fraudhouse.learning.window import Window
from fraudhouse.settings.sources import DAY

CARD_GROUPS = 5
PERIOD_DAYS = 30
#: History features fill up fastest at the start, so periods end at these shares of the lookback.
FIRST_PERIODS = (1 / 8, 1 / 4, 1 / 2)


@dataclass(frozen=True)
class PeriodCalibration:
    """A calibration for each period and group of cards, fitted on the other groups' labels.

    A model that left a period out misjudges its level: at the start of history every merchant and
    device is new to its card, which later on is a sign of fraud.
    """

    #: Where each period after the first begins.
    starts: np.ndarray
    #: [periods, CARD_GROUPS, 2]: the slope and the intercept.
    lines: np.ndarray

    @classmethod
    def fit(cls, risk: np.ndarray, examples: Examples, starts: np.ndarray) -> Self:
        period, group = fold_of(examples.position, starts), _group_of(examples)
        lines = np.empty((len(starts) + 1, CARD_GROUPS, 2))
        for own_group in range(CARD_GROUPS):
            others = group != own_group
            if not examples.label[others].any():
                # One card has all the frauds, so only its own labels can give a risk any meaning.
                others = np.ones(len(group), bool)
            overall = Calibration.fit(risk[others], examples.label[others], examples.weight[others])
            for number in range(len(lines)):
                rows = others & (period == number)
                line = overall.adjusted(risk[rows], examples.label[rows], examples.weight[rows])
                lines[number, own_group] = line.slope, line.intercept
        return cls(starts, lines)

    def lines_of(self, examples: Examples) -> np.ndarray:
        """[n, 2]: the slope and the intercept for each example."""
        return self.lines[fold_of(examples.position, self.starts), _group_of(examples)]

    def to_json(self) -> str:
        return json.dumps([self.starts.tolist(), self.lines.tolist()])

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(*map(np.array, json.loads(text)))


@dataclass(frozen=True)
class HeldOut:
    #: For each time block, where it starts and a model that did not learn from it.
    starts: list[float]
    models: list[Model]
    calibration: PeriodCalibration
    #: All the mature rows, or a weighted sample of them, and what those models make of them.
    examples: Examples
    probability: np.ndarray

    @classmethod
    def of(cls, window: Window, training: Training) -> Self:
        starts, detectors = training.out_of_fold_detectors()
        examples = training.sampler.to_check()
        block, risk = fold_of(examples.position, np.array(starts[1:])), np.empty(len(examples))
        for number, detector in enumerate(detectors):
            for batch in window.batches(np.flatnonzero(block == number)):
                rows = window.training_rows(examples.take(batch), detector.reach)
                risk[batch] = detector.score(rows).risk
        first, last = examples.position.min(), examples.position.max()
        early = np.array(FIRST_PERIODS) * window.settings.lookback_days * DAY
        later = np.arange(early[-1], last - first, PERIOD_DAYS * DAY)
        periods = np.unique([*starts[1:], *(first + early), *(first + later)])
        with blas().limit(limits=1):
            calibration = PeriodCalibration.fit(risk, examples, periods[periods <= last])
        probability = Calibration(*calibration.lines_of(examples).T)(risk)
        models = [replace(training.model, detector=detector) for detector in detectors]
        return cls(starts, models, calibration, examples, probability)


def _group_of(examples: Examples) -> np.ndarray:
    """A card's payments share a group, as one fraud tells much about the next."""
    keys = np.where(examples.card == -1, examples.row_hash, examples.card)
    return (hash_array(keys) % CARD_GROUPS).astype(int)
