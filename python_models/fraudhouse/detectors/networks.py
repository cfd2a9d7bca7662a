"""The hybrid's first stage: one VAE and one GAT."""

import copy
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self

import numpy as np

from fraudhouse.cores import blas, side_by_side
from fraudhouse.detectors.base import Detector
from fraudhouse.detectors.boosters import BoosterDetector
from fraudhouse.detectors.encoding import pieces_of
from fraudhouse.detectors.gat import GatDetector
from fraudhouse.detectors.meta import ANOMALY, GRAPH_LOGIT
from fraudhouse.detectors.neighbours import with_neighbour_features
from fraudhouse.detectors.vae import VaeDetector
from fraudhouse.graph.rows import Reach, Rows
from fraudhouse.settings.learning import DetectorSettings

#: A stored hybrid that has this file has networks for each fold.
FOLDS_FILE = "folds.json"
ROWS_PER_THREAD = 4_096

Growing = Callable[["Networks"], BoosterDetector]


class Networks:
    """They need no folds, since the trees never read their outputs."""

    def __init__(self, settings: DetectorSettings, uses_vae: bool, uses_gat: bool) -> None:
        self.settings, self.uses_vae, self.uses_gat = settings, uses_vae, uses_gat
        self.vae, self.gat = VaeDetector(settings), GatDetector(settings)

    @property
    def reach(self) -> Reach:
        return self.gat.reach

    def fit(self, train: Rows, validation: Rows, grow: Growing) -> tuple[Self, BoosterDetector]:
        """Like `refit` and `extend`, returns trained networks, and the trees that `grow` makes."""
        return self._learned(
            lambda gat: gat.fit(train, validation), lambda vae: vae.fit(train, validation), grow
        )

    def refit(self, rows: Rows, grow: Growing) -> tuple[Self, BoosterDetector]:
        return self._learned(lambda gat: gat.refit(rows), lambda vae: vae.refit(rows), grow)

    def extend(self, rows: Rows, grow: Growing) -> tuple[Self, BoosterDetector]:
        """The VAE stays, as more genuine rows of the same kind teach it nothing."""
        return self._learned(lambda gat: gat.extend(rows), lambda vae: vae, grow)

    def _learned(
        self,
        gat: Callable[[GatDetector], GatDetector],
        vae: Callable[[VaeDetector], VaeDetector],
        grow: Growing,
    ) -> tuple[Self, BoosterDetector]:
        """The GAT's small batches fill only one core, so the rest is trained meanwhile."""
        networks = copy.copy(self)
        networks.gat, (booster, networks.vae) = side_by_side(
            lambda: gat(self.gat) if self.uses_gat else self.gat,
            lambda: (grow(self), vae(self.vae) if self.uses_vae else self.vae),
        )
        return networks, booster

    def for_trees(self, rows: Rows) -> Rows:
        """All that the trees learn from."""
        return with_neighbour_features(rows)

    def stacked(self, rows: Rows) -> Rows:
        """That, and the networks' outputs."""
        names = [ANOMALY] * self.uses_vae + [GRAPH_LOGIT] * self.uses_gat
        return self.for_trees(rows).extended(names, _on_all_cores(self._outputs, rows))

    def _outputs(self, rows: Rows) -> np.ndarray:
        outputs = [self.vae.anomaly(rows)] if self.uses_vae else []
        outputs += [self.gat.score(rows).risk] if self.uses_gat else []
        return np.stack(outputs, axis=1)

    def attention(self, rows: Rows) -> np.ndarray:
        return self.gat.attention(rows)

    def influence(self, rows: Rows) -> Rows:
        return self.gat.influence(rows)

    def parts(self) -> dict[str, Detector]:
        vae: dict[str, Detector] = {"vae": self.vae} if self.uses_vae else {}
        return vae | ({"gat": self.gat} if self.uses_gat else {})

    def save(self, folder: Path) -> None:
        """What is stored beside the parts."""

    def load(self, folder: Path) -> None:
        """Reads what `save` wrote."""


def _on_all_cores(outputs: Callable[[Rows], np.ndarray], rows: Rows) -> np.ndarray:
    """NumPy spreads only its matrix products over the cores, and those are the smaller part."""
    if len(rows) < 2 * ROWS_PER_THREAD:
        return outputs(rows)
    with blas().limit(limits=1) as limits:
        threads = min(limits.get_original_num_threads()["blas"] or 1, len(rows) // ROWS_PER_THREAD)
        parts = map(rows.take, pieces_of(len(rows), -(-len(rows) // threads)))
        with ThreadPoolExecutor(threads) as pool:
            return np.concatenate([*pool.map(outputs, parts)])
