"""Train on the labels known at a cut, then score what follows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fraudhouse.evaluation.metrics import Outcome, Prediction, metric_rows
from fraudhouse.learning.examples import Examples
from fraudhouse.learning.model import risk_of
from fraudhouse.learning.train import train_model
from fraudhouse.learning.window import Window

TEST_SHARE = 0.2


@dataclass(frozen=True)
class Split:
    protocol: str
    fold: str
    train: Examples
    test: Examples

    @property
    def outcome(self) -> Outcome:
        test = self.test
        return Outcome(test.label, test.amount, test.second, test.card, test.row_hash)


def default_cut(mature: Examples) -> float:
    share = 1 - TEST_SHARE
    return float(np.quantile(mature.position, share, weights=mature.weight, method="inverted_cdf"))


def split_at(window: Window, cut: float, end: float = np.inf, fold: str = "1") -> Split:
    """Tests on the mature rows after `cut`, up to `end`. Without a time the cut is a random one."""
    is_tested = f"position > {cut:.17e}" + (f" and position <= {end:.17e}" if end < np.inf else "")
    test = window.labelled(f"{window.is_mature()} and {is_tested}", window.now)
    if window.has_time:
        return Split("backtest", fold, window.mature(int(cut)), test)
    mature = window.mature()
    return Split("holdout", fold, mature.take(mature.position <= cut), test)


def predict(window: Window, method: str, split: Split) -> Prediction:
    model = train_model(window, method, split.train).model
    risk = risk_of(model.detector, window, split.test.node)
    return Prediction(model.probability(risk), model.is_alert(risk))


def backtest(
    window: Window, methods: Sequence[str], split: Split
) -> tuple[Mapping[str, Prediction], list[dict[str, Any]]]:
    """Each method's predictions, and their metrics with the first method as the reference."""
    predictions = {method: predict(window, method, split) for method in methods}
    rows = metric_rows(
        split.outcome, predictions, methods[0], split.protocol, split.fold, window.settings
    )
    return predictions, rows
