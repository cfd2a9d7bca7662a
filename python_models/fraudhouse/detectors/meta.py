"""The hybrid's last stage: a booster's margin, mixed with what the networks say."""

import copy
import json
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from fraudhouse.detectors.base import Detector, Scores, precision_of
from fraudhouse.detectors.boosters import BoosterDetector
from fraudhouse.graph.rows import Rows

GRAPH_LOGIT, ANOMALY = "gat__logit", "vae__error"
#: Each choice, with how many steps it lies from the one that usually does best.
GRAPH_SHARES = {0.3: 0, 0.15: 1, 0.45: 1, 0.0: 2}
ANOMALY_WEIGHTS = {0.75: 0, 0.0: 1, 1.5: 1}
#: A step must win this much average precision, over the root of the validation frauds.
STEP_COST = 0.02


class Mix(NamedTuple):
    graph_share: float = 0
    graph_centre: float = 0
    anomaly_weight: float = 0
    anomaly_centre: float = 0

    def parts(self, rows: Rows) -> dict[str, np.ndarray]:
        """What each network adds to the risk, by the column that it comes from."""
        parts = {}
        if self.graph_share:
            parts[GRAPH_LOGIT] = self.graph_share * (rows.column(GRAPH_LOGIT) - self.graph_centre)
        if self.anomaly_weight:
            rise = np.log1p(rows.column(ANOMALY)) - self.anomaly_centre
            parts[ANOMALY] = self.anomaly_weight * rise
        return parts

    def risk(self, margin: np.ndarray, rows: Rows) -> np.ndarray:
        return (1 - self.graph_share) * margin + sum(self.parts(rows).values())


class MetaLearner(Detector):
    """Trees that are shown the GAT's logit split on little else, and rank later rows worse for it.

    So it joins afterwards. So does the anomaly score, of which trees learn only what it says about
    the frauds that they have seen. With `paper_settings` the trees read both, and nothing is mixed.
    """

    def __init__(self, booster: BoosterDetector) -> None:
        super().__init__(booster.settings)
        self.booster = booster

    def fit(self, train: Rows, validation: Rows) -> Self:
        self.booster.fit(train, validation)
        return self.choose_mix(validation)

    def choose_mix(self, validation: Rows) -> Self:
        self.mix_ = Mix() if self.settings.paper_settings else self.best_mix(validation)
        return self

    def best_mix(self, rows: Rows) -> Mix:
        shares, weights, usual = {0.0: 0}, {0.0: 0}, Mix()
        if GRAPH_LOGIT in rows.columns:
            centre = np.average(rows.column(GRAPH_LOGIT), weights=rows.weight)
            shares, usual = GRAPH_SHARES, usual._replace(graph_centre=float(centre))
        if ANOMALY in rows.columns:
            centre = np.average(np.log1p(rows.column(ANOMALY)), weights=rows.weight)
            weights, usual = ANOMALY_WEIGHTS, usual._replace(anomaly_centre=float(centre))
        margin, cost = self.booster.score(rows).risk, STEP_COST / max(rows.label.sum(), 1) ** 0.5

        def merit(mix: Mix) -> float:
            steps = shares[mix.graph_share] + weights[mix.anomaly_weight]
            return precision_of(mix.risk(margin, rows), rows) - cost * steps

        mixes = (
            usual._replace(graph_share=s, anomaly_weight=w) for s, w in product(shares, weights)
        )
        return max(mixes, key=merit)

    def with_booster(self, booster: BoosterDetector) -> Self:
        mixed = copy.copy(self)
        mixed.booster = booster
        return mixed

    def score(self, rows: Rows) -> Scores:
        return Scores(self.mix_.risk(self.booster.score(rows).risk, rows))

    def contributions(self, rows: Rows, exact: bool = True) -> Rows:
        """The booster's SHAP values and the networks' parts, which add up as the risk does."""
        shap = self.booster.contributions(rows, exact)
        shap = replace(shap, features=(1 - self.mix_.graph_share) * shap.features)
        for column, part in self.mix_.parts(rows).items():
            shap = shap.extended([column], part[:, None])
        return shap

    def details(self) -> dict[str, list[dict[str, Any]]]:
        mix, trees = self.mix_, self.booster.trees_
        chosen = {"graph_share": mix.graph_share, "anomaly_weight": mix.anomaly_weight}
        return {"hybrid": [chosen | {"trees": trees.rounds, "depth": trees.depth}]}

    def save(self, folder: Path) -> None:
        (folder / "graph.json").write_text(json.dumps(self.mix_))
        self.booster.save(folder)

    def load(self, folder: Path) -> Self:
        self.mix_ = Mix(*json.loads((folder / "graph.json").read_text()))
        self.booster.load(folder)
        return self
