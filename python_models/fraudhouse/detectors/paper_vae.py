"""The paper's VAE: a row is as suspicious as it is hard to reconstruct."""

import json
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from fraudhouse.detectors.base import Detector, Scores
from fraudhouse.detectors.encoding import Encoder
from fraudhouse.detectors.sampling import genuine_sample
from fraudhouse.graph.rows import OWN_KINDS, Rows, kind_of
from fraudhouse.networks import training
from fraudhouse.networks.paper_vae import Vae


class Recipe(NamedTuple):
    #: Whether long tails are squashed before scaling.
    squashed: bool
    #: The standard deviations on either side of the mean that 0..1 spans.
    span: float
    kl_weight: float

    @property
    def gain(self) -> float:
        return 2 * self.span


#: The paper adds KL to errors in 0..1. These are so small that the latent code goes unused.
PAPER = Recipe(False, 25, 50.0**2)


class PaperVae(Detector):
    """Learns genuine rows only. Models of formats 1 and 2 hold it with other recipes."""

    def fit(self, train: Rows, validation: Rows) -> Self:
        self.recipe_ = recipe = PAPER
        # What labels say about a row's entities does not make the row itself unusual.
        columns = [column for column in train.columns if kind_of(column) != "known"]
        genuine, later = (genuine_sample(rows).select(columns) for rows in (train, validation))
        self.encoder_ = Encoder.fit(genuine.columns, genuine.features, recipe.squashed)
        inputs = self._inputs(genuine.features)
        later_inputs = self._inputs(later.features) if len(later) else inputs
        schedule = training.Schedule(self.scaled(100), 256, 1e-3, patience=10)
        with training.seeded(self.settings.seed):
            self.network_ = network = Vae(len(columns), recipe.gain).to(training.DEVICE)
            training.train(
                network,
                lambda batch: network.loss(inputs[batch], recipe.kl_weight),
                lambda: torch.randint(len(inputs), (min(max(len(inputs), 4096), 8192),)),
                lambda: network.loss(later_inputs, recipe.kl_weight).item(),
                schedule,
            )
        return self

    def refit(self, rows: Rows) -> Self:
        return type(self)(self.settings).fit(rows, rows.take(slice(0)))

    def score(self, rows: Rows) -> Scores:
        error = self.errors(rows)[:, 0]
        return Scores(np.log(error + 1e-9), anomaly=error)

    def errors(self, rows: Rows) -> np.ndarray:
        """[n, 3]: the whole squared error, its part in the row's own columns, and its largest."""
        columns = self.encoder_.columns
        is_own = training.tensor(np.isin([*map(kind_of, columns)], OWN_KINDS)).float()

        def summarise(features: Tensor) -> Tensor:
            errors = self.network_.errors(self._inputs(features.numpy()))
            return torch.stack([errors.sum(1), errors @ is_own, errors.amax(1)], dim=1)

        return training.predict(summarise, torch.from_numpy(rows.select(columns).features))

    def _inputs(self, features: np.ndarray) -> Tensor:
        scores = self.encoder_.standardised(features, self.recipe_.span)
        return training.tensor(scores) / self.recipe_.gain + 0.5

    def save(self, folder: Path) -> None:
        (folder / "recipe.json").write_text(json.dumps(self.recipe_))
        self.encoder_.save(folder / "encoder.json")
        training.save_weights(self.network_, folder / "vae.safetensors")

    def load(self, folder: Path) -> Self:
        self.recipe_ = Recipe(*json.loads((folder / "recipe.json").read_text()))
        self.encoder_ = Encoder.load(folder / "encoder.json")
        self.network_ = Vae(len(self.encoder_.columns), self.recipe_.gain)
        training.load_weights(self.network_, folder / "vae.safetensors")
        return self
