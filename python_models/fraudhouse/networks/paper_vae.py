"""The variational autoencoder as the hybrid's paper has it."""

from itertools import pairwise

import torch
from torch import Tensor, nn

LATENT = 8


class Vae(nn.Module):
    """Hidden layers of 32, 16 and 8, mirrored. Inputs [n, d] and outputs lie in 0..1.

    Inputs crowd around 0.5, where ReLU layers learn nothing. `gain` is how many standard
    deviations 0..1 spans; the layers and the errors work in those units.
    """

    def __init__(self, inputs: int, gain: float) -> None:
        super().__init__()
        self.gain = gain
        self.encoder = _stack(inputs, 32, 16, 8, 2 * LATENT)
        self.decoder = _stack(LATENT, 8, 16, 32, inputs)

    def loss(self, inputs: Tensor, kl_weight: float) -> Tensor:
        """Squared error plus `kl_weight` times the KL divergence from a unit normal, per row."""
        mean, log_variance = self._encode(inputs)
        noise = torch.randn_like(mean) if self.training else 0
        error = self._errors(inputs, mean + noise * (log_variance / 2).exp()).sum()
        divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum() / 2
        return (error + kl_weight * divergence) / len(inputs)

    def errors(self, inputs: Tensor) -> Tensor:
        """[n, d] squared errors of the reconstruction from the latent mean."""
        return self._errors(inputs, self._encode(inputs)[0])

    def _encode(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        mean, log_variance = self.encoder((inputs - 0.5) * self.gain).chunk(2, dim=1)
        return mean, log_variance.clamp(max=8) - 2

    def _errors(self, inputs: Tensor, latent: Tensor) -> Tensor:
        reconstruction = (self.decoder(latent) * (4 / self.gain)).sigmoid()
        return ((reconstruction - inputs) * self.gain).square()


def _stack(*widths: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layer = nn.Linear(inputs, outputs)
        # A small positive bias keeps the narrow layers from starting dead.
        nn.init.constant_(layer.bias, 0.1)
        layers.extend([layer, nn.ReLU()])
    return nn.Sequential(*layers[:-1])
