"""Turns features into what trees and networks can take. No label is used."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from fraudhouse.graph.rows import kind_of

FITTING_ROWS = 20_000
VOCABULARY = 250
ONE_HOT = 16
CLIP = 6.0
#: Rows encoded at once: few enough to stay in the processor's cache.
PIECE_ROWS = 4096


@dataclass
class Encoder:
    """Ranks categories by frequency; for networks, also scales and fills what is missing."""

    columns: list[str]
    #: For each category column, its common values, the commonest first.
    vocabularies: dict[str, list[float]]
    centre: list[float]
    scale: list[float]
    #: Columns that get a was-missing flag: one for each distinct pattern of gaps.
    flagged: list[int]
    #: Amounts, counts and gaps have long tails, which would swamp a classifier's gradients.
    squashed: bool

    @classmethod
    def fit(cls, columns: tuple[str, ...], features: np.ndarray, squashed: bool = True) -> Self:
        sample = features[:: -(-len(features) // FITTING_ROWS)]
        vocabularies = {
            column: _common_values(sample[:, index])
            for index, column in enumerate(columns)
            if kind_of(column) == "cat"
        }
        encoder = cls(list(columns), vocabularies, [], [], [], squashed)
        values = encoder._squash(encoder.for_trees(sample)).astype(float)
        is_missing = ~np.isfinite(values)
        present = np.maximum(len(values) - is_missing.sum(axis=0), 1)
        values[is_missing] = 0
        centre = values.sum(axis=0) / present
        values -= centre
        values[is_missing] = 0
        encoder.centre, spread = centre.tolist(), np.sqrt((values**2).sum(axis=0) / present)
        encoder.scale = np.where(spread > 1e-6, spread, 1).tolist()
        gaps = np.isnan(sample)
        patterns = {gaps[:, index].tobytes(): index for index in np.flatnonzero(gaps.any(axis=0))}
        encoder.flagged = sorted(map(int, patterns.values()))
        return encoder

    @property
    def width(self) -> int:
        """The number of columns that `for_networks` returns."""
        return len(self.columns) + len(self.flagged) + sum(self._one_hot_widths().values())

    def for_trees(self, features: np.ndarray) -> np.ndarray:
        """[n, d] float32. Missing stays NaN; a rare or unseen category ranks last."""
        if not self.vocabularies:
            return features
        encoded = features.copy(order="K")
        index, keys, ranks, rare = self._lookup
        codes = features[:, index]
        # One search serves all columns: a key is the column's number beside the value's bits.
        wanted = _keys(np.arange(len(index)), codes)
        found = np.searchsorted(keys, wanted)
        ranked = np.where(keys[found] == wanted, ranks[found], rare)
        encoded[:, index] = np.where(np.isnan(codes), codes, ranked)
        return encoded

    @cached_property
    def _lookup(self) -> tuple[np.ndarray, ...]:
        vocabularies = [np.array(values, np.float32) for values in self.vocabularies.values()]
        keys = [_keys(np.array(number), values) for number, values in enumerate(vocabularies)]
        every = np.concatenate([*keys, [np.iinfo(np.int64).max]])
        ranks = np.concatenate([*(np.arange(len(each)) for each in keys), [0]], dtype=np.float32)
        order, index = np.argsort(every), np.array([*map(self.columns.index, self.vocabularies)])
        return index, every[order], ranks[order], np.array([*map(len, keys)], np.float32)

    @cached_property
    def _scaling(self) -> np.ndarray:
        return np.array([self.centre, self.scale], np.float32)

    def for_networks(self, features: np.ndarray) -> np.ndarray:
        """[n, width] float32, all finite: the d scaled columns first, then flags and one-hots."""
        encoded = np.empty((len(features), self.width), np.float32)
        for start in range(0, len(features), PIECE_ROWS):
            ranked = self.for_trees(features[start : start + PIECE_ROWS])
            flags = [np.isnan(ranked[:, self.flagged])] + [
                ranked[:, [self.columns.index(column)]] == np.arange(width, dtype=np.float32)
                for column, width in self._one_hot_widths().items()
            ]
            piece = encoded[start : start + PIECE_ROWS]
            np.concatenate([self.standardise(ranked, CLIP), *flags], axis=1, out=piece)
        return encoded

    def standardised(self, features: np.ndarray, clip: float) -> np.ndarray:
        """[n, d] float32 within ±clip. A missing value becomes the mean."""
        return self.standardise(self.for_trees(features), clip)

    def _squash(self, values: np.ndarray) -> np.ndarray:
        return arcsinh(values) if self.squashed else values.copy()

    def standardise(self, ranked: np.ndarray, clip: float) -> np.ndarray:
        scaled = self._squash(ranked)
        scaled -= self._scaling[0]
        scaled /= self._scaling[1]
        np.copyto(scaled, 0, where=np.isnan(scaled))
        return scaled.clip(-clip, clip, out=scaled)

    def _one_hot_widths(self) -> dict[str, int]:
        return {column: min(len(values), ONE_HOT) for column, values in self.vocabularies.items()}

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self)))

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**json.loads(path.read_text()))


def arcsinh(values: np.ndarray) -> np.ndarray:
    """Within 1e-4 of its size, and over twice as fast as NumPy's without AVX-512."""
    size = np.minimum(np.abs(values), 1e18)
    grown = size * size
    grown += 1
    np.sqrt(grown, out=grown)
    grown += size
    np.copysign(np.log(grown, out=grown), values, out=grown)
    np.copyto(grown, values, where=size < 0.01)
    return grown


def pieces_of(count: int, size: int) -> list[slice]:
    """At least one, so that no rows give an empty result of the right shape."""
    return [slice(start, start + size) for start in range(0, max(count, 1), size)]


def _common_values(codes: np.ndarray) -> list[float]:
    values, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:VOCABULARY]
    return values[commonest[counts[commonest] > 1]].tolist()


def _keys(column: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return column << 32 | (codes.astype(np.float32) + np.float32(0)).view(np.uint32)
