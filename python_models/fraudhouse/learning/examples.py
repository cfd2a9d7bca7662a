"""Labelled transactions, before their features are read."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from fraudhouse.errors import FraudhouseError
from fraudhouse.graph.rows import block_starts

#: Fewer leave too few in each fold and in the validation rows to choose anything on.
FEWEST_FRAUDS = 20


class TooFewLabels(FraudhouseError):
    """The labels at hand cannot train a model."""


@dataclass(frozen=True)
class Examples:
    """Arrays of [n], in rising order of node."""

    node: np.ndarray
    label: np.ndarray
    #: How many rows of the history each stands for.
    weight: np.ndarray
    #: What splits are made on: the time, or a lot drawn by the row's values where there is none.
    position: np.ndarray
    #: In 0..1, drawn by the row's values, so that a sample is the same on every run.
    lot: np.ndarray
    second: np.ndarray
    #: NaN where it is missing, or not in the commonest currency.
    amount: np.ndarray
    #: -1 where there is no card.
    card: np.ndarray
    row_hash: np.ndarray
    incumbent: np.ndarray

    def __len__(self) -> int:
        return len(self.node)

    @property
    def frauds(self) -> int:
        return int(self.label.sum())

    def take(self, index: np.ndarray) -> Self:
        return type(self)(*(getattr(self, field.name)[index] for field in fields(self)))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        columns = ([getattr(part, field.name) for part in parts] for field in fields(cls))
        return cls(*map(np.concatenate, columns))

    def split(self, later_share: float) -> tuple[Self, Self]:
        """The earlier examples and the later ones."""
        later = self.position >= block_starts(self.position, self.label, [1 - later_share])[0]
        return self.take(~later), self.take(later)

    def sample(self, limit: int) -> Self:
        """At most about `limit`. Frauds are all kept unless they would fill over half of it."""
        if len(self) <= limit:
            return self
        is_kept, weight = np.zeros(len(self), bool), self.weight.copy()
        for label, room in zip((0, 1), class_limits(len(self), self.frauds, limit), strict=True):
            lots = self.lot[self.label == label]
            if len(lots):
                drawn = (self.label == label) & (self.lot <= np.quantile(lots, room / len(lots)))
                weight[drawn] *= len(lots) / drawn.sum()
                is_kept |= drawn
        return replace(self, weight=weight).take(is_kept)


def class_limits(rows: int, frauds: int, limit: int) -> tuple[int, int]:
    """How many genuine rows and frauds a sample of `limit` keeps."""
    kept_frauds = min(frauds, max(limit // 2, limit - (rows - frauds)))
    return min(rows - frauds, limit - kept_frauds), kept_frauds


def shortage(rows: int, frauds: int) -> str | None:
    """Why these mature labels cannot train a model, if they cannot."""
    if rows and frauds in (0, rows):
        return (
            f"All {rows:,} mature labels say {'fraud' if frauds else 'genuine'}, and a model needs"
            " frauds and genuine rows. Check the `label` and `labels` settings, or add more data."
        )
    if min(frauds, rows - frauds) < FEWEST_FRAUDS:
        return (
            f"Too few mature labels to train on: {frauds:,} frauds and {rows - frauds:,} genuine"
            f" rows, where {FEWEST_FRAUDS} of each are needed. A label is mature once its"
            " transaction is `label_delay_days` older than the latest one. Add more history, or"
            " lower `label_delay_days`."
        )
    return None
