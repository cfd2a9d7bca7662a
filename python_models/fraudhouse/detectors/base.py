"""The contract that every method meets."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from fraudhouse.graph.rows import Reach, Rows
from fraudhouse.settings.learning import DetectorSettings

VALIDATION_SHARE = 0.2


@dataclass(frozen=True)
class Scores:
    """Arrays of [n]. `risk` rises with suspicion, on a scale like log-odds, before calibration."""

    risk: np.ndarray
    anomaly: np.ndarray | None = None
    graph: np.ndarray | None = None


def precision_of(risk: np.ndarray, rows: Rows) -> float:
    """The average precision of `risk` in the history that these sampled rows stand for."""
    from sklearn.metrics import average_precision_score

    return average_precision_score(rows.label, risk, sample_weight=rows.weight)


class Detector(ABC):
    """A method. The constructor only stores settings; what is learned ends in an underscore."""

    #: Whether `extend` keeps the scale of the scores, so that a threshold chosen on validation
    #: rows still holds after the detector has also learned from them.
    refit_keeps_scale: ClassVar[bool] = False
    #: Whether it gains from a sample that favours the genuine rows which look like fraud.
    wants_hard_rows: ClassVar[bool] = False
    #: The risk from which the method itself decides on fraud, if it has a rule of its own for F1.
    deciding_risk: ClassVar[float | None] = None

    def __init__(self, settings: DetectorSettings) -> None:
        self.settings = settings

    @property
    def reach(self) -> Reach:
        return Reach.NONE

    @property
    def blocks(self) -> int:
        """The time blocks of its training rows, each to be scored by a refit on the others."""
        return 2

    @abstractmethod
    def fit(self, train: Rows, validation: Rows) -> Self:
        """Learns from `train`. `validation` holds later rows, for stopping and choosing."""

    @abstractmethod
    def score(self, rows: Rows) -> Scores:
        """A row's scores depend on that row and its neighbours, never on the rest of the batch."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Writes safetensors, a booster's own format, or JSON into an existing folder."""

    @abstractmethod
    def load(self, folder: Path) -> Self:
        """Reads what `save` wrote into a detector made with the same settings."""

    def refit(self, rows: Rows) -> Self:
        """A new detector that has learned from `rows`. It may reuse what `fit` chose."""
        return type(self)(self.settings).fit(*rows.split(VALIDATION_SHARE))

    def extend(self, rows: Rows) -> Self:
        """`refit` for rows that include those which it has learned from, so it may go on."""
        return self.refit(rows)

    def become_best(self, fitted: Iterable[Self], validation: Rows) -> Self:
        """Takes over what the best of several fits has learned."""

        def merit(each: Self) -> float:
            return precision_of(each.score(validation).risk, validation)

        fits = list(fitted)
        vars(self).update(vars(max(fits, key=merit) if len(fits) > 1 else fits[0]))
        return self

    def details(self) -> dict[str, list[dict[str, Any]]]:
        """Records about the fit that are worth publishing, by table name."""
        return {}

    def scaled(self, count: int) -> int:
        """A number of epochs, trees or rounds under the `effort` setting."""
        return max(1, round(count * self.settings.effort))
