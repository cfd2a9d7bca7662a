"""The VAE as a detector: a row is as suspicious as it is unlikely among genuine ones."""

import json
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from safetensors.numpy import load_file, save_file

from fraudhouse.detectors.base import Detector, Scores
from fraudhouse.detectors.encoding import Encoder, arcsinh, pieces_of
from fraudhouse.detectors.sampling import genuine_sample
from fraudhouse.graph.rows import Rows, kind_of
from fraudhouse.networks.layers import Array, Weights, descend, noise
from fraudhouse.networks.vae import LATENT, new_vae, surprise

BATCH_ROWS, STEPS = 256, 200
PIECE_ROWS, CLIP = 1024, 8.0


class Recipe(NamedTuple):
    #: Whether long tails are squashed before scaling, or after it.
    squashes_first: bool
    #: Of Student's likelihood. None is the normal one.
    freedom: float | None
    #: The most surprising rows of each batch teach nothing, since they may be unlabelled frauds.
    ignored_rows: int


RECIPES = (Recipe(True, None, 2), Recipe(False, None, 0), Recipe(True, 4, 0))


class VaeDetector(Detector):
    """Learns genuine rows only. With frauds among the validation rows, it chooses its recipe."""

    def fit(self, train: Rows, validation: Rows) -> Self:
        # What labels say about a row's entities does not make the row itself unusual.
        columns = [column for column in train.columns if kind_of(column) != "known"]
        genuine = genuine_sample(train).select(columns)
        recipes = RECIPES if validation.label.any() else RECIPES[:1]
        tried = (type(self)(self.settings)._learn(genuine, recipe) for recipe in recipes)
        return self.become_best(tried, validation)

    def refit(self, rows: Rows) -> Self:
        genuine = genuine_sample(rows).select(self.encoder_.columns)
        return type(self)(self.settings)._learn(genuine, self.recipe_)

    def _learn(self, genuine: Rows, recipe: Recipe) -> Self:
        import torch

        from fraudhouse.networks.training import tensor

        self.recipe_ = recipe
        self.encoder_ = Encoder.fit(genuine.columns, genuine.features, recipe.squashes_first)
        inputs, random = self._inputs(genuine.features), np.random.default_rng(self.settings.seed)

        def loss(weights: Weights) -> Array:
            batch = tensor(inputs[random.integers(len(inputs), size=BATCH_ROWS)])
            jitter = tensor(noise(random, 1, BATCH_ROWS, LATENT))
            each = surprise(torch, weights, batch, recipe.freedom, jitter)
            return each.topk(BATCH_ROWS - recipe.ignored_rows, largest=False).values.mean()

        self.weights_ = descend(new_vae(random, inputs.shape[1]), loss, self.scaled(STEPS), 1e-2)
        return self

    def score(self, rows: Rows) -> Scores:
        anomaly = self.anomaly(rows)
        return Scores(np.log(anomaly + 1e-9), anomaly=anomaly)

    def anomaly(self, rows: Rows) -> np.ndarray:
        features = rows.select(self.encoder_.columns).features
        anomaly = np.empty(len(rows), np.float32)
        for piece in pieces_of(len(rows), PIECE_ROWS):
            inputs = self._inputs(features[piece])
            anomaly[piece] = surprise(np, self.weights_, inputs, self.recipe_.freedom)
        return np.maximum(anomaly, 0)

    def _inputs(self, features: np.ndarray) -> np.ndarray:
        if self.recipe_.squashes_first:
            return self.encoder_.standardised(features, CLIP)
        return 1.5 * arcsinh(self.encoder_.standardised(features, 1e3))

    def save(self, folder: Path) -> None:
        (folder / "likelihood.json").write_text(json.dumps(self.recipe_))
        self.encoder_.save(folder / "encoder.json")
        save_file(self.weights_, folder / "vae.safetensors")

    def load(self, folder: Path) -> Self:
        self.recipe_ = Recipe(*json.loads((folder / "likelihood.json").read_text()))
        self.encoder_ = Encoder.load(folder / "encoder.json")
        self.weights_ = load_file(folder / "vae.safetensors")
        return self
