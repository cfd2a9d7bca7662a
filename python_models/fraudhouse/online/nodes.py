"""What later neighbours may see of a payment, and its cell in PCA space, as in `fh_nodes`."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from fraudhouse.online.payments import AMOUNT_UNIT
from fraudhouse.settings import Settings
from fraudhouse.settings.sources import DAY, slug

_CATEGORIES = 3
_OWN = ("row__amount", "row__hour_sin", "row__hour_cos")


class Projection:
    def __init__(self, basis: Mapping[str, Any], settings: Settings) -> None:
        self._names = [each["name"] for each in basis["inputs"]]
        self._centre = np.array([each["centre"] for each in basis["inputs"]])
        self._scale = np.array([each["scale"] for each in basis["inputs"]])
        self._components = np.array(basis["components"]).T
        self._grid = [np.array(cuts) for cuts in basis["grid"]]
        self._numbers = list(map(slug, settings.numeric))
        self._categories = list(map(slug, settings.categorical[:_CATEGORIES]))
        self.tau: float = basis["tau"]
        #: The first columns are the place in PCA space.
        self.axes = len(basis["components"])
        self.columns = (
            *(f"row__pca_{axis + 1}" for axis in range(self.axes)),
            *_OWN,
            *(f"cat__{name}" for name in self._categories),
        )

    def __call__(self, column: Callable[[str], np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The [n, columns] features and the [n] cells of rows whose columns come as doubles."""
        angle = column("occurred_second") % DAY / 3600 * np.pi / 12
        own = [np.arcsinh(column("amount") / AMOUNT_UNIT), np.sin(angle), np.cos(angle)]
        inputs = dict(zip(_OWN, own, strict=True))
        inputs |= {f"num__{name}": np.arcsinh(column(f"num_{name}")) for name in self._numbers}
        values = (
            np.array([inputs[name] for name in self._names]).reshape(len(self._names), len(angle)).T
        )
        standardised = (values - self._centre) / self._scale
        standardised[np.isnan(standardised)] = 0
        codes = [column(f"cat_{name}") % 2**24 for name in self._categories]
        features = np.empty((len(angle), len(self.columns)), np.float32)
        features[:, : self.axes] = standardised @ self._components
        features[:, self.axes :] = np.array([*own, *codes]).T
        cells = np.zeros(len(angle), np.int64)
        for axis, cuts in enumerate(self._grid):
            cells += np.searchsorted(cuts, features[:, axis]) * 100**axis
        return features, cells
