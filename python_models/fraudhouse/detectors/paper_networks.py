"""The networks of the paper's hybrid, whose outputs its booster reads out of fold."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from fraudhouse.detectors.base import Detector
from fraudhouse.detectors.boosters import BoosterDetector
from fraudhouse.detectors.meta import ANOMALY, GRAPH_LOGIT
from fraudhouse.detectors.neighbours import with_neighbour_features
from fraudhouse.detectors.networks import FOLDS_FILE, Growing, Networks
from fraudhouse.detectors.paper_gat import PaperGat
from fraudhouse.detectors.paper_vae import PaperVae
from fraudhouse.detectors.row_booster import ROW_SCORE_COLUMNS, RowBooster
from fraudhouse.graph.rows import FOLDS, Reach, Rows, fold_of, fold_starts
from fraudhouse.networks.paper_gat import EMBEDDING

VAE_COLUMNS = (ANOMALY, "vae__own_error", "vae__largest_error")
EMBEDDING_COLUMNS = tuple(f"gat__embedding_{axis}" for axis in range(EMBEDDING))
ALIGNING_ROWS = 3_000
ROW_BOOSTER_PREFIX = "looks_"


class PaperNetworks(Networks):
    """A VAE and a GAT for each time block, trained on the other blocks.

    A training row gets the outputs of those that left it out; any other row gets the mean of all.
    Every hybrid of formats 1 and 2 has this shape.
    """

    @property
    def reach(self) -> Reach:
        return PaperGat(self.settings).reach

    def fit(self, train: Rows, validation: Rows, grow: Growing) -> tuple[Self, BoosterDetector]:
        self.fold_starts_ = fold_starts(train.position, train.label)
        self.last_position_ = float(train.position.max())
        others = [train.take(self._fold_of(train) != fold) for fold in range(FOLDS)]
        self._make_parts(row_boosters=0)
        for vae, rows in zip(self.vaes_, others, strict=False):
            vae.fit(rows, validation)
        for gat, rows in zip(self.gats_, others, strict=False):
            gat.fit_prepared(rows, validation)
        self.alignments_ = self._align(validation)
        return self, grow(self)

    def refit(self, rows: Rows, grow: Growing) -> tuple[Self, BoosterDetector]:
        """Their outputs are out of fold already."""
        return self, grow(self)

    extend = refit

    def stacked(self, rows: Rows) -> Rows:
        rows = self._prepared(rows)
        names = VAE_COLUMNS * self.uses_vae + (GRAPH_LOGIT,) * self.uses_gat
        names += EMBEDDING_COLUMNS * bool(self.alignments_.size)
        names += ROW_SCORE_COLUMNS * bool(self.row_boosters_)
        outputs = np.zeros((len(rows), len(names)), np.float32)
        folds = self._fold_of(rows)
        for fold in range(FOLDS):
            unseen = (folds == fold) | (folds == -1)
            if unseen.any():
                outputs[unseen] += self._of_fold(fold, rows if unseen.all() else rows.take(unseen))
        outputs[folds == -1] /= FOLDS
        return rows.extended(names, outputs)

    for_trees = stacked

    def attention(self, rows: Rows) -> np.ndarray:
        prepared = self._prepared(rows)
        return np.mean([gat.outputs(prepared)[1] for gat in self.gats_], axis=0)

    def influence(self, rows: Rows) -> Rows:
        prepared = self._prepared(rows)
        influence = np.mean([gat.influence(prepared) for gat in self.gats_], axis=0)
        return replace(rows, columns=tuple(self.gats_[0].encoder_.columns), features=influence)

    def _prepared(self, rows: Rows) -> Rows:
        return rows if self.settings.paper_settings else with_neighbour_features(rows)

    def _fold_of(self, rows: Rows) -> np.ndarray:
        """-1 for a row that no network learned from."""
        fold = fold_of(rows.position, self.fold_starts_)
        return np.where(rows.position <= self.last_position_, fold, -1)

    def _align(self, rows: Rows) -> np.ndarray:
        """Each GAT has an embedding space of its own. Least squares maps them onto the first."""
        sample = rows.take(slice(None, None, len(rows) // ALIGNING_ROWS + 1))
        spaces = [_with_ones(gat.outputs(sample)[0][:, 1:]).astype(float) for gat in self.gats_]
        maps = [np.linalg.lstsq(space, spaces[0][:, :-1], rcond=1e-2)[0] for space in spaces]
        return np.array(maps, np.float32)

    def _of_fold(self, fold: int, rows: Rows) -> np.ndarray:
        parts = [self.vaes_[fold].errors(rows)] if self.uses_vae else []
        if self.uses_gat:
            output = self.gats_[fold].outputs(rows)[0]
            parts.append(output[:, :1])
            if self.alignments_.size:
                parts.append(_with_ones(output[:, 1:]) @ self.alignments_[fold])
        if self.row_boosters_:
            parts.append(self.row_boosters_[fold].outputs(rows))
        return np.hstack(parts)

    def _make_parts(self, row_boosters: int) -> None:
        self.vaes_ = [PaperVae(self.settings) for _ in range(FOLDS * self.uses_vae)]
        self.gats_ = [PaperGat(self.settings) for _ in range(FOLDS * self.uses_gat)]
        self.row_boosters_ = [RowBooster(self.settings) for _ in range(row_boosters)]

    def parts(self) -> dict[str, Detector]:
        return {
            **{f"vae_{fold}": vae for fold, vae in enumerate(self.vaes_)},
            **{f"gat_{fold}": gat for fold, gat in enumerate(self.gats_)},
            **{f"{ROW_BOOSTER_PREFIX}{fold}": b for fold, b in enumerate(self.row_boosters_)},
        }

    def save(self, folder: Path) -> None:
        folds = {
            "starts": self.fold_starts_.tolist(),
            "last_position": self.last_position_,
            "alignments": self.alignments_.tolist(),
        }
        (folder / FOLDS_FILE).write_text(json.dumps(folds))

    def load(self, folder: Path) -> None:
        folds = json.loads((folder / FOLDS_FILE).read_text())
        self.fold_starts_, self.last_position_ = np.array(folds["starts"]), folds["last_position"]
        self.alignments_ = np.array(folds["alignments"], np.float32)
        self._make_parts(len([*folder.glob(f"{ROW_BOOSTER_PREFIX}*")]))


def _with_ones(values: np.ndarray) -> np.ndarray:
    return np.hstack([values, np.ones((len(values), 1), values.dtype)])
