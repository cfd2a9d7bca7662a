"""Scores this run's new rows with the model in service."""

import copy
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from fraudhouse.cores import read_ahead
from fraudhouse.graph.rows import Rows, fold_of
from fraudhouse.learning.calibrate import Calibration
from fraudhouse.learning.examples import Examples
from fraudhouse.learning.held_out import PeriodCalibration
from fraudhouse.learning.model import Model
from fraudhouse.learning.window import Window
from fraudhouse.progress import track
from fraudhouse.warehouse import Warehouse

SCORES_SCHEMA = pa.schema(
    {
        "node": pa.int32(),
        "fraud_probability": pa.float64(),
        "risk": pa.float64(),
        "is_alert": pa.bool_(),
        "anomaly_score": pa.float64(),
        "graph_score": pa.float64(),
    }
)


class Scorer:
    """The champion, and for rows it has just learned from, the models that left them out."""

    def __init__(self, window: Window) -> None:
        (champion,) = window.warehouse.rows(
            "select champion.model, champion.trained_through_second, candidate.fold_starts,"
            " candidate.fold_models, candidate.fold_calibration"
            " from champion left join candidate using (model_version)"
        )
        self.model = Model.from_bytes(champion["model"])
        self.window = copy.copy(window)
        self.window.left_out = self.model.left_out
        self.in_training_period = f"occurred_second <= {champion['trained_through_second']}"
        self.fold_starts = champion["fold_starts"]
        self.fold_models = [Model.from_bytes(model) for model in champion["fold_models"] or []]
        self.fold_calibration = champion["fold_calibration"]

    def by_model(self, nodes: np.ndarray) -> Iterator[tuple[Model, np.ndarray, Rows]]:
        """The nodes in batches, each split among the models that score it."""
        for batch in track(list(self.window.batches(nodes)), "Scoring"):
            yield from self._split(batch)

    def _trained(self, first: int, last: int) -> Examples | None:
        if not self.fold_models:
            return None
        period = f"node between {first} and {last} and {self.in_training_period}"
        if self.window.has_time:
            # A row without a label shares its period's ways, so it gets that period's model too.
            return self.window.unlabelled(period, limit=None)
        return self.window.labelled(period, self.window.now)

    def _split(self, nodes: np.ndarray) -> Iterator[tuple[Model, np.ndarray, Rows]]:
        trained = self._trained(nodes[0], nodes[-1])
        rows = self.window.rows(nodes, self.model.detector.reach)
        is_unseen = np.ones(len(nodes), bool)
        if trained is not None:
            trained = trained.take(np.isin(trained.node, nodes))
            is_unseen = ~np.isin(nodes, trained.node)
            calibrations = PeriodCalibration.from_json(self.fold_calibration)
            block = fold_of(trained.position, self.fold_starts[1:])
            for number in np.unique(block):
                own = trained.take(block == number)
                calibration = Calibration(*calibrations.lines_of(own).T)
                yield (
                    replace(self.fold_models[number], calibration=calibration),
                    own.node,
                    replace(rows.take(np.searchsorted(nodes, own.node)), position=own.position),
                )
        if is_unseen.any():
            yield self.model, nodes[is_unseen], rows if is_unseen.all() else rows.take(is_unseen)


def score_new_rows(warehouse: Warehouse) -> pa.RecordBatchReader:
    new = warehouse.query("select node from window_rows where is_new order by node")["node"]

    def batches() -> Iterator[pa.RecordBatch]:
        for model, nodes, rows in read_ahead(Scorer(Window(warehouse)).by_model(new.to_numpy())):
            yield score_batch(model, nodes, rows)

    return pa.RecordBatchReader.from_batches(SCORES_SCHEMA, batches() if len(new) else [])


def score_batch(model: Model, nodes: np.ndarray, rows: Rows) -> pa.RecordBatch:
    scores = model.detector.score(rows)
    columns = [
        nodes,
        model.probability(scores.risk) if model.calibration else None,
        scores.risk,
        model.is_alert(scores.risk),
        scores.anomaly,
        scores.graph,
    ]
    filled = [pa.nulls(len(nodes)) if column is None else column for column in columns]
    return pa.record_batch(filled, names=SCORES_SCHEMA.names).cast(SCORES_SCHEMA)
