"""The graph, with the build's caps: shifted rows in pandas, and scikit-learn's neighbour search."""

from itertools import pairwise

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.yardstick.payments import DAY
from fraudhouse.detectors.rows import NEVER, Graph
from fraudhouse.graph.basis import FITTING_ROWS, NEAR_SHARE
from fraudhouse.graph.batches import relations
from fraudhouse.settings import Settings

NODE_CATEGORIES = 3


def build_graph(rows: pd.DataFrame, settings: Settings) -> Graph:
    caps, second = settings.graph, rows["second"].to_numpy()
    reach = settings.lookback_days * DAY // 2
    angle = second % DAY * (2 * np.pi / DAY)
    own = pd.DataFrame(
        {
            "row__amount": np.arcsinh(rows["amount"]),
            "row__hour_sin": np.sin(angle),
            "row__hour_cos": np.cos(angle),
        }
    )
    inputs = np.hstack([own, np.arcsinh(rows.filter(regex="^num_"))])
    pca = make_pipeline(StandardScaler(), PCA(min(caps.pca_components, inputs.shape[1])))
    points = pca.fit(inputs[:FITTING_ROWS]).transform(inputs)

    node = pd.Series(rows.index)
    sources = {
        "time": _latest(node, second, caps.time_neighbours, caps.time_window_seconds),
        "pca": _nearest(points, second // DAY, caps.pca_neighbours),
    }
    for entity in settings.entities:
        sources[entity] = _latest(node.groupby(rows[entity]), second, caps.entity_neighbours, reach)
    names = relations(settings)

    for axis, values in enumerate(points.T, start=1):
        own[f"row__pca_{axis}"] = values
    for name in settings.categorical[:NODE_CATEGORIES]:
        own[f"cat__{name}"] = rows[f"cat_{name}"]
    label_seconds = np.full((len(rows), 3), NEVER)
    label_seconds[rows.index, rows["is_fraud"].astype(int)] = second + settings.label_delay_seconds
    return Graph(
        columns=tuple(own.columns),
        features=np.ascontiguousarray(own, np.float32),
        second=second,
        label_seconds=label_seconds,
        neighbours=np.hstack([sources[name] for name in names], dtype=np.int32),
        relations=names,
        slot_relation=np.repeat(range(len(names)), [sources[name].shape[1] for name in names]),
        targets=node.to_numpy(),
    )


def _latest(nodes, second: np.ndarray, cap: int, reach: int) -> np.ndarray:
    """[n, cap]: the rows just before each, or -1."""
    sources = np.stack([nodes.shift(step + 1, fill_value=-1) for step in range(cap)], axis=1)
    gap = second[:, None] - second[sources]
    return np.where((gap > 0) & (gap <= reach), sources, -1)


def _nearest(points: np.ndarray, day: np.ndarray, cap: int) -> np.ndarray:
    """[n, cap]: each row's nearest of the day before, as one search over all would see ahead."""
    earliest = points[:FITTING_ROWS]
    apart = np.linalg.norm(earliest - np.random.default_rng(0).permutation(earliest), axis=1)
    tau = np.quantile(apart, NEAR_SHARE)
    sources = np.full((len(points), cap), -1)
    days = np.split(np.arange(len(points)), np.flatnonzero(np.diff(day)) + 1)
    for before, today in pairwise(days):
        if len(before) >= cap:
            search = NearestNeighbors(n_neighbors=cap).fit(points[before])
            distance, found = search.kneighbors(points[today])
            sources[today] = np.where(distance <= tau, before[found], -1)
    return sources
