"""The GAT's inputs: each number as ramps between its quantiles, and each category as a code.

With ramps a network finds sharp thresholds as trees do ("On Embeddings for Numerical Features in
Tabular Deep Learning", Gorishniy and others, 2022). No label is used.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from fraudhouse.detectors.encoding import CLIP, Encoder
from fraudhouse.networks.gat import Encoded, Widths

FITTING_ROWS = 8_000


@dataclass
class Ramps:
    encoder: Encoder
    #: For each ramp: its column, the scaled value at which it is half way, and its slope.
    column: np.ndarray
    middle: np.ndarray
    slope: np.ndarray

    @classmethod
    def fit(
        cls, columns: tuple[str, ...], features: np.ndarray, count: Callable[[str], int]
    ) -> Self:
        """`count` says how many ramps a column gets, if it has values enough."""
        sample = features[:: -(-len(features) // FITTING_ROWS)]
        encoder = Encoder.fit(columns, sample)
        scaled, ramps = encoder.standardised(sample, CLIP), []
        for index, name in enumerate(columns):
            ends = np.unique(np.quantile(scaled[:, index], np.linspace(0, 1, count(name) + 1)))
            if len(ends) > 2 and name not in encoder.vocabularies:
                lengths = np.diff(ends).clip(min=1e-2)
                ramps += [(index, *each) for each in zip(ends, lengths, strict=False)]
        column, start, length = np.array(ramps, np.float32).reshape(-1, 3).T
        return cls(encoder, column.astype(np.int64), start + length / 2, 1 / length)

    @cached_property
    def widths(self) -> Widths:
        numbers = len(self.encoder.columns) + len(self.encoder.flagged) + len(self.column)
        return Widths(numbers, len(self.categories), int(self._sizes.sum()))

    @cached_property
    def sources(self) -> np.ndarray:
        """The column behind each number."""
        return np.r_[: len(self.encoder.columns), self.encoder.flagged, self.column].astype(int)

    @cached_property
    def categories(self) -> np.ndarray:
        return np.array([*map(self.encoder.columns.index, self.encoder.vocabularies)], int)

    @cached_property
    def _sizes(self) -> np.ndarray:
        """A category has a code for each common value, one for the rare, and one for none."""
        return np.array([len(values) + 2 for values in self.encoder.vocabularies.values()], int)

    def compact(self, features: np.ndarray) -> Encoded:
        """All but the ramps, which take several times the memory."""
        ranked = self.encoder.for_trees(features)
        ranks = ranked[:, self.categories]
        codes = np.where(np.isnan(ranks), self._sizes - 1, ranks).astype(np.int64)
        numbers = [
            self.encoder.standardise(ranked, CLIP),
            np.isnan(ranked[:, self.encoder.flagged]),
        ]
        return Encoded(np.concatenate(numbers, 1), codes + (self._sizes.cumsum() - self._sizes))

    def spread(self, compact: Encoded) -> Encoded:
        ramps = compact.numbers.take(self.column, axis=1)
        ramps -= self.middle
        ramps *= self.slope
        ramps.clip(np.float32(-0.5), np.float32(0.5), out=ramps)
        return Encoded(np.concatenate([compact.numbers, ramps], 1), compact.codes)

    def __call__(self, features: np.ndarray) -> Encoded:
        return self.spread(self.compact(features))

    def save(self, stem: Path) -> None:
        self.encoder.save(stem.with_suffix(".json"))
        arrays = {"column": self.column, "middle": self.middle, "slope": self.slope}
        save_file(arrays, stem.with_suffix(".safetensors"))

    @classmethod
    def load(cls, stem: Path) -> Self:
        arrays = load_file(stem.with_suffix(".safetensors"))
        return cls(Encoder.load(stem.with_suffix(".json")), **arrays)
