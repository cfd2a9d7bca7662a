"""Smaller samples of weighted rows."""

from dataclasses import replace

import numpy as np

from fraudhouse.graph.rows import Rows

GENUINE_ROWS = 20_000


def thinned(rows: Rows, most_per_class: int, seed: int) -> Rows:
    """At most so many frauds and as many genuine rows, weighted to stand for the rest."""
    random = np.random.default_rng(seed)
    weight = np.zeros_like(rows.weight)
    for label in (0, 1):
        members = np.flatnonzero(rows.label == label)
        kept = random.permutation(members)[:most_per_class]
        weight[kept] = rows.weight[kept] * len(members) / max(len(kept), 1)
    return replace(rows, weight=weight).take(weight > 0)


def typical_genuine(rows: Rows, most: int) -> np.ndarray:
    """The numbers of genuine rows, each as often as its weight earns it a place."""
    genuine = np.flatnonzero(rows.label == 0)
    totals = np.cumsum(rows.weight[genuine], dtype=float)
    count = min(most, len(genuine))
    return genuine[np.searchsorted(totals, (np.arange(count) + 0.5) / count * totals[-1:])]


def genuine_sample(rows: Rows) -> Rows:
    """What a model of genuine rows learns from."""
    return rows.take(typical_genuine(rows, GENUINE_ROWS))
