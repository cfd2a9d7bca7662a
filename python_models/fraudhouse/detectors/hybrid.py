"""The hybrid: a booster on the features, mixed with what a VAE and a GAT say."""

import copy
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import expit

from fraudhouse.detectors.base import Detector, Scores
from fraudhouse.detectors.boosters import BoosterDetector, CatBoostDetector, XGBoostDetector
from fraudhouse.detectors.meta import ANOMALY, GRAPH_LOGIT, MetaLearner
from fraudhouse.detectors.neighbours import without_relations
from fraudhouse.detectors.networks import FOLDS_FILE, Networks
from fraudhouse.graph.rows import FOLDS, Reach, Rows
from fraudhouse.settings.learning import DetectorSettings


class HybridXGBoost(Detector):
    """After "Detecting Imbalanced Credit Card Fraud via Hybrid Graph Attention and Variational
    Autoencoder Ensembles". docs/detection.md lists where the defaults depart from the paper."""

    refit_keeps_scale = True
    wants_hard_rows = True
    booster: ClassVar[type[BoosterDetector]] = XGBoostDetector
    uses_vae: ClassVar[bool] = True
    uses_gat: ClassVar[bool] = True
    dropped_edges: ClassVar[str | None] = None

    def __init__(self, settings: DetectorSettings) -> None:
        super().__init__(settings)
        self.networks = self._new_networks(has_folds=settings.paper_settings)
        self.meta_ = MetaLearner(self.booster(settings))

    def _new_networks(self, has_folds: bool) -> Networks:
        if not has_folds:
            return Networks(self.settings, self.uses_vae, self.uses_gat)
        from fraudhouse.detectors.paper_networks import PaperNetworks

        return PaperNetworks(self.settings, self.uses_vae, self.uses_gat)

    @property
    def reach(self) -> Reach:
        return self.networks.reach

    @property
    def blocks(self) -> int:
        return FOLDS if self.settings.paper_settings else super().blocks

    def fit(self, train: Rows, validation: Rows) -> Self:
        train, validation, booster = (
            self._linked(train),
            self._linked(validation),
            self.meta_.booster,
        )
        booster.import_libraries()

        def grow(networks: Networks) -> BoosterDetector:
            return booster.fit(networks.for_trees(train), networks.for_trees(validation))

        self.networks, _ = self.networks.fit(train, validation, grow)
        self.meta_.choose_mix(self.networks.stacked(validation))
        return self

    def refit(self, rows: Rows) -> Self:
        rows, grow = self._linked(rows), self.meta_.booster.refit
        return self._of(*self.networks.refit(rows, lambda own: grow(own.for_trees(rows))))

    def extend(self, rows: Rows) -> Self:
        rows, grow = self._linked(rows), self.meta_.booster.extend
        return self._of(*self.networks.extend(rows, lambda own: grow(own.for_trees(rows))))

    def _of(self, networks: Networks, booster: BoosterDetector) -> Self:
        hybrid = copy.copy(self)
        hybrid.networks, hybrid.meta_ = networks, self.meta_.with_booster(booster)
        return hybrid

    def score(self, rows: Rows) -> Scores:
        stacked = self.meta_inputs(rows)
        return Scores(
            self.meta_.score(stacked).risk,
            anomaly=stacked.column(ANOMALY) if self.uses_vae else None,
            graph=expit(stacked.column(GRAPH_LOGIT)) if self.uses_gat else None,
        )

    def meta_inputs(self, rows: Rows) -> Rows:
        """What the meta-learner reads: the features, the neighbours' and the networks' outputs."""
        return self.networks.stacked(self._linked(rows))

    def attention(self, rows: Rows) -> np.ndarray:
        """[n, k]: how much the GAT attended to the neighbour in each slot."""
        return self.networks.attention(self._linked(rows))

    def graph_influence(self, rows: Rows) -> Rows:
        """How much each feature raised the GAT's logit, in place of the features that it read."""
        return self.networks.influence(self._linked(rows))

    def _linked(self, rows: Rows) -> Rows:
        return without_relations(rows, self.dropped_edges) if self.dropped_edges else rows

    def details(self) -> dict[str, list[dict[str, Any]]]:
        return self.meta_.details()

    def _parts(self) -> dict[str, Detector]:
        return {"meta": self.meta_, **self.networks.parts()}

    def save(self, folder: Path) -> None:
        self.networks.save(folder)
        for name, part in self._parts().items():
            (folder / name).mkdir()
            part.save(folder / name)

    def load(self, folder: Path) -> Self:
        self.networks = self._new_networks(has_folds=(folder / FOLDS_FILE).exists())
        self.networks.load(folder)
        for name, part in self._parts().items():
            part.load(folder / name)
        return self


class HybridCatBoost(HybridXGBoost):
    booster = CatBoostDetector


class WithoutVae(HybridXGBoost):
    uses_vae = False


class WithoutGat(HybridXGBoost):
    uses_gat = False


class WithoutTimeEdges(HybridXGBoost):
    dropped_edges = "time"


class WithoutEntityEdges(HybridXGBoost):
    dropped_edges = "entity"


class WithoutPcaEdges(HybridXGBoost):
    dropped_edges = "pca"
