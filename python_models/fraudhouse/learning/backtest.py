"""Train on the labels known at a cut, then score what follows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fraudhouse.detectors import BASELINE
from fraudhouse.learning import BUILD_FOLD
from fraudhouse.learning.examples import Examples
from fraudhouse.learning.incumbent import INCUMBENT, predict_incumbent
from fraudhouse.learning.metrics import Outcome, Prediction, metric_rows
from fraudhouse.learning.model import risk_of
from fraudhouse.learning.train import Training, train_model
from fraudhouse.learning.window import Window
from fraudhouse.settings import Settings

TEST_SHARE = 0.2


@dataclass(frozen=True)
class Split:
    protocol: str
    fold: str
    train: Examples
    test: Examples

    @property
    def outcome(self) -> Outcome:
        return Outcome.of(self.test)


def default_cut(mature: Examples) -> float:
    return cut_at(mature, 1 - TEST_SHARE)


def cut_at(mature: Examples, share: float) -> float:
    """The position that this share of the rows has reached."""
    return float(np.quantile(mature.position, share, weights=mature.weight, method="inverted_cdf"))


def split_at(window: Window, cut: float, end: float = np.inf, fold: str = BUILD_FOLD) -> Split:
    """Tests on the mature rows after `cut`, up to `end`. Without a time the cut is a random one."""
    is_tested = f"position > {cut:.17e}" + (f" and position <= {end:.17e}" if end < np.inf else "")
    test = window.labelled(f"{window.is_mature()} and {is_tested}", window.now)
    if window.has_time:
        return Split("backtest", fold, window.mature(int(cut)), test)
    mature = window.mature()
    return Split("holdout", fold, mature.take(mature.position <= cut), test)


def compared_methods(methods: Sequence[str], settings: Settings) -> list[str]:
    """Each method once, and the user's own score if there is one."""
    return list(dict.fromkeys([*methods, INCUMBENT] if settings.incumbent else methods))


@dataclass(frozen=True)
class Tested:
    """A method that was trained on a split, and the risk that it gave to the test rows."""

    training: Training
    risk: np.ndarray

    @classmethod
    def of(cls, window: Window, method: str, split: Split) -> Self:
        training = train_model(window, method, split.train)
        return cls(training, risk_of(training.model.detector, window, split.test.node))

    @property
    def prediction(self) -> Prediction:
        model = self.training.model
        return Prediction(model.probability(self.risk), model.is_alert(self.risk))


def predict(window: Window, method: str, split: Split) -> tuple[Prediction, dict[str, Any]]:
    """What a method trained on the split says of its test rows, and the details of that fit."""
    if method == INCUMBENT:
        return predict_incumbent(split.train, split.test, window.settings), {}
    tested = Tested.of(window, method, split)
    return tested.prediction, tested.training.model.detector.details()


def backtest(window: Window, method: str, split: Split) -> tuple[Tested, list[dict[str, Any]]]:
    """The method, and its metrics beside those of the baseline and the user's own score."""
    tested = Tested.of(window, method, split)
    others = compared_methods([method, BASELINE], window.settings)[1:]
    predictions = {method: tested.prediction}
    predictions |= {other: predict(window, other, split)[0] for other in others}
    rows = metric_rows(
        split.outcome, predictions, method, split.protocol, split.fold, window.settings
    )
    return tested, rows
