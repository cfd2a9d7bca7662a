"""Classifiers of a single row. The papers read its features, in column order, as a sequence."""

import math

from torch import Tensor, nn
from torch.nn.functional import pad

from fraudhouse.networks.row_network import DROPOUT, HIDDEN, Inputs, RowNetwork, dense_head

LSTM_STEPS = 6
CONVOLUTION_STEPS = 16


class Mlp(RowNetwork):
    """Two hidden layers."""

    def __init__(self, width: int, node_width: int) -> None:
        super().__init__(width, node_width)
        self.layers = nn.Sequential(nn.Linear(width, 2 * HIDDEN), nn.ReLU(), dense_head(2 * HIDDEN))

    def forward(self, inputs: Inputs, rows: Tensor) -> Tensor:
        return self.layers(inputs.features[rows])[:, 0]


class Convolution(nn.Sequential):
    """[b, 1, width] to [b, filters, steps]: convolution, ReLU and pooling by two.

    Wide rows get a longer kernel and stride, so that cost grows only in line with the width.
    """

    def __init__(self, width: int, filters: int) -> None:
        stride = math.ceil(width / CONVOLUTION_STEPS)
        super().__init__(
            nn.ZeroPad1d((stride, stride + -width % stride)),
            nn.Conv1d(1, filters, 3 * stride, stride),
            nn.ReLU(),
            nn.MaxPool1d(2, ceil_mode=True),
        )
        self.steps = math.ceil(width / stride / 2)


class Cnn(RowNetwork):
    """Convolution, pooling and a dense layer."""

    def __init__(self, width: int, node_width: int) -> None:
        super().__init__(width, node_width)
        self.convolution = Convolution(width, HIDDEN // 2)
        self.head = dense_head(self.convolution.steps * HIDDEN // 2)

    def forward(self, inputs: Inputs, rows: Tensor) -> Tensor:
        return self.head(self.convolution(inputs.features[rows][:, None]).flatten(1))[:, 0]


class Recurrence(nn.Module):
    """[b, steps, width] to [b]: an LSTM, and a dense output on its state at every step.

    The last state alone would favour the last columns, whose place in the row means nothing.
    """

    def __init__(self, steps: int, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(width, HIDDEN // 2, batch_first=True)
        self.head = nn.Sequential(
            nn.Flatten(), nn.Dropout(DROPOUT), nn.Linear(steps * HIDDEN // 2, 1)
        )

    def forward(self, sequence: Tensor) -> Tensor:
        return self.head(self.lstm(sequence)[0])[:, 0]


class Lstm(RowNetwork):
    """An LSTM that takes a sixth of the row at each step."""

    def __init__(self, width: int, node_width: int) -> None:
        super().__init__(width, node_width)
        self.padding = -width % LSTM_STEPS
        self.recurrence = Recurrence(LSTM_STEPS, math.ceil(width / LSTM_STEPS))

    def forward(self, inputs: Inputs, rows: Tensor) -> Tensor:
        padded = pad(inputs.features[rows], (0, self.padding))
        return self.recurrence(padded.unflatten(1, (LSTM_STEPS, -1)))


class CnnLstm(RowNetwork):
    """Convolution, pooling, an LSTM and a dense output, for rows that SMOTE has balanced."""

    fraud_share = 1 / 2

    def __init__(self, width: int, node_width: int) -> None:
        super().__init__(width, node_width)
        self.convolution = Convolution(width, HIDDEN)
        self.recurrence = Recurrence(self.convolution.steps, HIDDEN)

    def forward(self, inputs: Inputs, rows: Tensor) -> Tensor:
        return self.recurrence(self.convolution(inputs.features[rows][:, None]).transpose(1, 2))
