"""Networks that give each row a risk, and can therefore stand in for one another."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from fraudhouse.networks.training import Schedule, predict, tensor, train

DROPOUT = 0.2
HIDDEN = 64
#: Keeps the two hops around a batch small in memory.
SCORING_BATCH = 1024
EPOCH_ROWS = (2048, 32_768)
VALIDATION_ROWS_PER_CLASS = 6000


@dataclass(frozen=True)
class Inputs:
    """n encoded rows, in a graph of m nodes with k slots each."""

    features: Tensor  # [n, width] float32
    nodes: Tensor  # [m, node_width] float32
    neighbours: Tensor  # [m, k] int32: a node, or -1
    targets: Tensor  # [n] the node of each row


@dataclass(frozen=True)
class Examples:
    """Some rows of `inputs`, by class. A row may appear more than once."""

    inputs: Inputs
    genuine: Tensor
    frauds: Tensor

    @classmethod
    def of(cls, inputs: Inputs, label: np.ndarray, rows: np.ndarray | None = None) -> "Examples":
        rows = np.arange(len(label)) if rows is None else rows
        return cls(inputs, tensor(rows[label[rows] == 0]), tensor(rows[label[rows] == 1]))


class RowNetwork(nn.Module):
    """`forward(inputs, rows)` maps row numbers [b] to risks [b]. The default loss is log loss."""

    #: The share of frauds among the rows of an epoch.
    fraud_share: ClassVar[float] = 1 / 16

    def __init__(self, width: int, node_width: int) -> None:
        super().__init__()

    def row_losses(self, inputs: Inputs, rows: Tensor, label: Tensor) -> Tensor:
        return binary_cross_entropy_with_logits(self(inputs, rows), label, reduction="none")

    def training_loss(self, inputs: Inputs, rows: Tensor, label: Tensor) -> Tensor:
        return self.row_losses(inputs, rows, label).mean()

    def risks(self, inputs: Inputs, rows: np.ndarray | None = None) -> np.ndarray:
        rows = np.arange(len(inputs.features)) if rows is None else rows
        if not len(rows):
            return np.empty(0, np.float32)
        return predict(lambda piece: self(inputs, piece), tensor(rows), SCORING_BATCH)

    def learn(
        self,
        examples: Examples,
        validation: Examples,
        schedule: Schedule,
        epoch_rows: int | None = None,
    ) -> None:
        """Each epoch draws afresh, by default so many rows that a fraud comes up about twice."""
        epoch_rows = epoch_rows or int(np.clip(32 * len(examples.frauds), *EPOCH_ROWS))
        fraud_rows = round(epoch_rows * self.fraud_share)
        label = examples.inputs.features.new_zeros(len(examples.inputs.features))
        label[examples.frauds] = 1
        checked = [
            (_draw(rows, min(len(rows), VALIDATION_ROWS_PER_CLASS)), is_fraud, share)
            for rows, is_fraud, share in (
                (validation.genuine, 0.0, 1 - self.fraud_share),
                (validation.frauds, 1.0, self.fraud_share),
            )
            if len(rows) and share
        ]

        def draw_epoch() -> Tensor:
            genuine = _draw(examples.genuine, epoch_rows - fraud_rows)
            rows = torch.cat([genuine, _draw(examples.frauds, fraud_rows)])
            return _draw(rows, len(rows))

        def mean_loss(rows: Tensor, is_fraud: float) -> float:
            def losses(piece: Tensor) -> Tensor:
                labels = label.new_full(piece.shape, is_fraud)
                return self.row_losses(validation.inputs, piece, labels)

            return float(predict(losses, rows, SCORING_BATCH).mean())

        train(
            self,
            lambda rows: self.training_loss(examples.inputs, rows, label[rows]),
            draw_epoch,
            lambda: sum(share * mean_loss(rows, is_fraud) for rows, is_fraud, share in checked),
            schedule,
        )


def dense_head(width: int, outputs: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(width, HIDDEN), nn.ReLU(), nn.Dropout(DROPOUT), nn.Linear(HIDDEN, outputs)
    )


def _draw(rows: Tensor, count: int) -> Tensor:
    """`count` of the rows in random order, each about equally often."""
    if not len(rows):
        return rows
    return rows[torch.randperm(max(count, len(rows)))[:count] % len(rows)]
