"""What each feature, and the score, looked like in a model's training."""

import json
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from fraudhouse.graph.rows import Rows, kind_of
from fraudhouse.learning.model import Model, last_stage
from fraudhouse.settings.sources import DAY
from fraudhouse.warehouse import Warehouse

PROFILE_ROWS = 10_000
#: A profile is of the end of training. At its start, history features are still filling up.
PROFILE_DAYS = 28
_SCHEMA = pa.schema({"model_version": pa.int32(), "profile": pa.string()})
SCORE = "score"
_DECILES = np.arange(1, 10) / 10
#: How the safest rows are ordered among themselves wanders harmlessly, so they share one bin.
_SCORE_QUANTILES = np.array([0.5, 0.75, 0.9, 0.95, 0.99])


@dataclass(frozen=True)
class Spread:
    """One feature's values."""

    is_category: bool
    #: The upper bounds of the bins, or the commonest categories. Then come the rest, and missing.
    cuts: list[float]
    shares: list[float]
    #: The 10th, 50th and 90th percentile, or None if it never had a value.
    usual: list[float] | None

    @classmethod
    def of(cls, values: np.ndarray, is_category: bool = False, at: np.ndarray = _DECILES) -> Self:
        present = values[np.isfinite(values)]
        if not len(present):
            cuts, usual = [], None
        elif is_category:
            codes, counts = np.unique(present, return_counts=True)
            cuts = codes[np.argsort(-counts, kind="stable")[: len(_DECILES)]].tolist()
            cuts, usual = sorted(cuts), cuts[:1] * 3
        else:
            bounds = np.quantile(present, at, method="nearest")
            # Where many rows share the least value, a fall below it needs a bin of its own.
            below = [np.nextafter(bounds[0], -np.inf)] if bounds[0] == present.min() else []
            cuts = np.unique([*below, *bounds]).tolist()
            usual = np.quantile(present, [0.1, 0.5, 0.9], method="nearest").tolist()
        bins = cls(is_category, cuts, [], usual).bins(values)
        # Half a row in each bin keeps an empty one's logarithm finite.
        counted = np.bincount(bins, minlength=len(cuts) + 2) + 0.5
        return cls(is_category, cuts, (counted / counted.sum()).tolist(), usual)

    def bins(self, values: np.ndarray) -> np.ndarray:
        bins = np.searchsorted(np.asarray(self.cuts, values.dtype), values)
        if self.is_category:
            bins[~np.isin(values, self.cuts)] = len(self.cuts)
        bins[np.isnan(values)] = len(self.cuts) + 1
        return bins

    def typical(self) -> float:
        return self.usual[1] if self.usual and self.shares[-1] < 0.5 else np.nan


Profile = dict[str, Spread]


def profile_of(rows: Rows, score: np.ndarray) -> Profile:
    spreads = {name: Spread.of(rows.column(name), kind_of(name) == "cat") for name in rows.columns}
    return spreads | {SCORE: Spread.of(score, at=_SCORE_QUANTILES)}


def write_profile(profile: Profile) -> str:
    return json.dumps({name: asdict(spread) for name, spread in profile.items()})


def read_profile(text: str) -> Profile:
    return {name: Spread(**spread) for name, spread in json.loads(text).items()}


def champion_profile(warehouse: Warehouse) -> Profile:
    (row,) = warehouse.rows(
        "select profile from profiles inner join champion using (model_version)"
    )
    return read_profile(row["profile"])


def profile_new_model(warehouse: Warehouse) -> pa.Table:
    """The profile of each model that this run trained."""
    profiles = []
    for trained in warehouse.rows("select * from candidate"):
        through = trained["trained_through_second"]
        since = max(through - PROFILE_DAYS * DAY + 1, trained["trained_from_second"])
        nodes = warehouse.query(
            f"select node from window_rows where occurred_second between {since} and {through}"
            f" order by abs(row_hash % 1000003), node limit {PROFILE_ROWS}"
        )["node"]
        model = Model.from_bytes(trained["model"])
        rows = model.window_on(warehouse).rows(np.sort(nodes), model.detector.reach)
        detector, rows = last_stage(model.detector, rows)
        profile = profile_of(rows, model.ranking(detector.score(rows).risk))
        profiles.append(trained | {"profile": write_profile(profile)})
    return pa.Table.from_pylist(profiles, _SCHEMA)
