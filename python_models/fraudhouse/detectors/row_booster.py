"""Scores a payment by its own columns alone, and sums up the card's last payments that way."""

import numpy as np
from scipy.special import expit

from fraudhouse.detectors.boosters import XGBoostDetector
from fraudhouse.detectors.neighbours import card_slots, graph_of
from fraudhouse.graph.rows import Rows

#: Stored models and published tables hold these names, so they cannot change.
ROW_SCORE_COLUMNS = (
    "look__own",
    *(f"near__card__{measure}_look" for measure in ("last", "mean", "worst", "recent")),
)
FADING_SECONDS = 86_400


class RowBooster(XGBoostDetector):
    """A small booster on what the graph's nodes carry. Only models of formats 1 and 2 hold one."""

    def outputs(self, rows: Rows) -> np.ndarray:
        """[n, len(ROW_SCORE_COLUMNS)]. `recent` is the expected frauds, fading with age."""
        graph = graph_of(rows)
        sources = graph.neighbours[graph.targets][:, card_slots(graph)]
        is_filled = sources >= 0
        is_needed = np.zeros(len(graph.second), bool)
        is_needed[graph.targets] = is_needed[sources[is_filled]] = True
        nodes = Rows(graph.columns, graph.features[is_needed], graph.second[is_needed])
        # An empty slot, numbered -1, reads the NaN at the end.
        risk = np.full(len(is_needed) + 1, np.nan, np.float32)
        risk[:-1][is_needed] = self.score(nodes).risk

        earlier = risk[sources]
        age = np.where(is_filled, graph.second[graph.targets, None] - graph.second[sources], 0)
        count = np.where(is_filled[:, 0], is_filled.sum(axis=1), np.nan)
        columns = [
            risk[graph.targets],
            earlier[:, 0],
            np.nansum(earlier, axis=1) / count,
            np.fmax.reduce(earlier, axis=1),
            np.nansum(expit(earlier) * np.exp(-age / FADING_SECONDS), axis=1),
        ]
        return np.stack(columns, axis=1, dtype=np.float32)
