"""What a detector is given: a matrix of features and the graph around its rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

#: A feature's name starts with its kind. `row`, `num` and `cat` come from the row itself (`cat`
#: holds a hash of the category), `seen` from earlier rows, and `known` from earlier labels.
OWN_KINDS = ("row", "num", "cat")
FOLDS = 3
NEVER = np.iinfo(np.int64).max


def kind_of(column: str) -> str:
    return column.partition("__")[0]


def block_starts(position: np.ndarray, label: np.ndarray, shares: ArrayLike) -> np.ndarray:
    """The positions that have these shares of the frauds before them.

    Cutting by frauds rather than by rows leaves some in every block, however they cluster.
    """
    frauds = position[label == 1] if label.any() else position
    return np.quantile(frauds, np.asarray(shares), method="higher")


def fold_starts(position: np.ndarray, label: np.ndarray) -> np.ndarray:
    """Where each time block after the first begins. Every stage of a model shares them."""
    return block_starts(position, label, np.arange(1, FOLDS) / FOLDS)


def fold_of(position: np.ndarray, starts: np.ndarray) -> np.ndarray:
    return np.searchsorted(starts, position, side="right")


def thinned_classes(label: np.ndarray, most: int) -> np.ndarray:
    """The numbers of at most `most` evenly spaced rows of each class."""
    members = (np.flatnonzero(label == value) for value in (0, 1))
    return np.concatenate([rows[:: len(rows) // most + 1] for rows in members])


@lru_cache(maxsize=64)
def _places(columns: tuple[str, ...], wanted: tuple[str, ...]) -> np.ndarray:
    return np.array([*map(columns.index, wanted)], int)


class Reach(Enum):
    """How much of the graph around a row a detector reads."""

    NONE = auto()
    #: Its neighbours, and none of theirs.
    NEIGHBOURS = auto()
    #: All its neighbours, and the nearest of each relation of theirs: a third of the nodes.
    NEAREST = auto()
    #: All within two edges.
    ALL = auto()


@dataclass(frozen=True)
class Graph:
    """The rows of a batch and all that lies within a `Reach` of them: m nodes, k slots each.

    Edges point from earlier to later rows. Node features come from a node's own row alone.
    """

    columns: tuple[str, ...]
    features: np.ndarray  # [m, len(columns)] float32
    second: np.ndarray  # [m] int64
    #: [m, 3] int64: when a node was first known genuine, first known fraud, and cleared again.
    label_seconds: np.ndarray
    neighbours: np.ndarray  # [m, k] int32: a node, or -1 in an empty slot
    #: Every relation of the project: `time`, `pca` and the entities' names.
    relations: tuple[str, ...]
    slot_relation: np.ndarray  # [k] index into `relations`
    targets: np.ndarray  # [n] the node of each row

    def select(self, columns: Sequence[str]) -> Self:
        if tuple(columns) == self.columns:
            return self
        index = _places(self.columns, tuple(columns))
        return replace(self, columns=tuple(columns), features=self.features.take(index, axis=1))


@dataclass(frozen=True)
class Rows:
    """n transactions. Only rows to learn from have labels and weights."""

    columns: tuple[str, ...]
    features: np.ndarray  # [n, len(columns)] float32, NaN where missing
    #: [n] float64: the time, or a stand-in order. Rows that share one are never split apart.
    #: Infinite for a row that the model did not learn from.
    position: np.ndarray
    graph: Graph | None = None
    label: np.ndarray = field(default_factory=lambda: np.empty(0, np.int8))  # [n] 1 is fraud
    #: [n] float32: how many rows of the history each sampled row stands for.
    weight: np.ndarray = field(default_factory=lambda: np.empty(0, np.float32))

    def __len__(self) -> int:
        return len(self.features)

    def take(self, index: np.ndarray | slice) -> Self:
        graph = self.graph and replace(self.graph, targets=self.graph.targets[index])
        taken = replace(
            self, features=self.features[index], position=self.position[index], graph=graph
        )
        if not len(self.label):
            return taken
        return replace(taken, label=self.label[index], weight=self.weight[index])

    def select(self, columns: Sequence[str]) -> Self:
        if tuple(columns) == self.columns:
            return self
        index = _places(self.columns, tuple(columns))
        return replace(self, columns=tuple(columns), features=self.features.take(index, axis=1))

    def column(self, name: str) -> np.ndarray:
        return self.features[:, self.columns.index(name)].copy()

    def extended(self, columns: Sequence[str], values: np.ndarray) -> Self:
        features = np.hstack([self.features, values])
        return replace(self, columns=(*self.columns, *columns), features=features)

    def without_label_features(self) -> Self:
        """The same rows as if no earlier label had been known."""
        kept = self.select([column for column in self.columns if kind_of(column) != "known"])
        if self.graph is None:
            return kept
        unknown = np.full_like(self.graph.label_seconds, NEVER)
        return replace(kept, graph=replace(self.graph, label_seconds=unknown))

    def split(self, later_share: float) -> tuple[Self, Self]:
        """The earlier rows and the later ones."""
        later = self.position >= block_starts(self.position, self.label, [1 - later_share])[0]
        return self.take(~later), self.take(later)
