"""The whole job: features, edges, a backtest, the model and its folds, and a score for each row.

The training recipe is the package's own, so folds, rows, epochs and boosters are the build's.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.yardstick.edges import build_graph
from benchmarks.yardstick.features import compute_features
from benchmarks.yardstick.gat import stock_gat
from benchmarks.yardstick.payments import read_payments
from fraudhouse.detectors.neighbours import slot_steps
from fraudhouse.detectors.rows import Graph, Reach, Rows
from fraudhouse.evaluation.backtest import Split, backtest, default_cut
from fraudhouse.evaluation.request import BASELINE
from fraudhouse.learning.examples import Examples
from fraudhouse.learning.train import train_model
from fraudhouse.learning.window import BATCH_VALUES, Window
from fraudhouse.settings import Settings


class FrameWindow(Window):
    """Hands the recipe its rows from memory."""

    def __init__(self, features: pd.DataFrame, graph: Graph, settings: Settings):
        self.columns, self.features = tuple(features.columns), features
        self.graph, self.settings = graph, settings
        self.batch_rows = BATCH_VALUES // len(self.columns)

    def rows(self, nodes: np.ndarray, reach: Reach) -> Rows:
        graph = None if reach is Reach.NONE else _two_hops(self.graph, nodes, reach)
        features = np.ascontiguousarray(self.features.iloc[nodes])
        return Rows(self.columns, features, np.full(len(nodes), np.inf), graph)


def _two_hops(graph: Graph, targets: np.ndarray, reach: Reach) -> Graph:
    # The last place stands for -1, an empty slot.
    is_kept = np.zeros(len(graph.second) + 1, bool)
    is_kept[targets] = True
    is_kept[graph.neighbours[targets]] = True
    outer_slots = (slot_steps(graph) == 1) | (reach is Reach.ALL)
    is_kept[graph.neighbours[is_kept[:-1]][:, outer_slots]] = True
    is_kept[-1] = False
    place = np.where(is_kept, np.cumsum(is_kept, dtype=np.int32) - 1, -1)
    kept = np.flatnonzero(is_kept)
    return replace(
        graph,
        features=graph.features[kept],
        second=graph.second[kept],
        label_seconds=graph.label_seconds[kept],
        neighbours=place[graph.neighbours[kept]],
        targets=place[targets],
    )


def _mature_examples(rows: pd.DataFrame, settings: Settings) -> Examples:
    rows = rows[rows["second"] <= rows["second"].max() - settings.label_delay_seconds]
    return Examples(
        node=rows.index.to_numpy(),
        label=rows["is_fraud"].to_numpy(np.int8),
        weight=np.ones(len(rows), np.float32),
        position=rows["second"].to_numpy(float),
        lot=np.random.default_rng(settings.seed).random(len(rows)),
        second=rows["second"].to_numpy(),
        amount=rows["amount"].to_numpy(),
        card=rows["card"].to_numpy(),
        row_hash=rows.index.to_numpy(),
        incumbent=np.full(len(rows), np.nan),
    )


def _backtest(window: FrameWindow, mature: Examples) -> float:
    settings, cut = window.settings, default_cut(mature)
    known = mature.take(mature.second <= cut - settings.label_delay_seconds)
    split = Split("backtest", "1", known, mature.take(mature.second > cut))
    _, metrics = backtest(window, [settings.method, BASELINE], split)
    wanted = (settings.method, "average_precision")
    return next(row["value"] for row in metrics if (row["method"], row["metric"]) == wanted)


def _probabilities(window: FrameWindow, models: list, mature: Examples) -> np.ndarray:
    """A mature row is scored by the model that left its block out, and the others by the last."""
    position = np.full(len(window.features), np.inf)
    position[mature.node] = mature.position
    block = np.searchsorted([start for start, _ in models], position, side="right") - 1
    probability = np.empty(len(position))
    for number, (_, model) in enumerate(models):
        for nodes in window.batches(np.flatnonzero(block == number)):
            rows = replace(window.rows(nodes, model.detector.reach), position=position[nodes])
            probability[nodes] = model.probability(model.detector.score(rows).risk)
    return probability


def run_job(settings: Settings, scores: Path) -> tuple[dict[str, float], float, pd.DataFrame]:
    """The seconds of each stage, the backtest's average precision, and the features."""
    seconds = {}

    @contextmanager
    def stage(name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        seconds[name] = time.perf_counter() - started

    with stage("Loading"):
        rows = read_payments(settings)
    with stage("Features"):
        features = compute_features(rows, settings)
    with stage("Edges"):
        graph = build_graph(rows, settings)
    with stage("Training"), stock_gat():
        window, mature = FrameWindow(features, graph, settings), _mature_examples(rows, settings)
        average_precision = _backtest(window, mature)
        training = train_model(window, settings.method, mature)
        models = [*training.out_of_fold_models(), (np.inf, training.model)]
    with stage("Scoring"):
        probability = _probabilities(window, models, mature)
    with stage("Publishing"):
        rows.assign(fraud_probability=probability).to_parquet(scores)
    return seconds, average_precision, features
