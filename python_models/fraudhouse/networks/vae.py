"""The variational autoencoder of the hybrid."""

from itertools import pairwise

import torch
from torch import Tensor, nn

LATENT = 8


class Vae(nn.Module):
    """Hidden layers of 32, 16 and 8, mirrored. Inputs [n, d] and outputs lie in 0..1."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.encoder = _stack(inputs, 32, 16, 8, 2 * LATENT)
        self.decoder = _stack(LATENT, 8, 16, 32, inputs).append(nn.Sigmoid())

    def loss(self, inputs: Tensor, kl_weight: float) -> Tensor:
        """Squared error plus `kl_weight` times the KL divergence from a unit normal, per row."""
        mean, log_variance = self.encoder(inputs).chunk(2, dim=1)
        noise = torch.randn_like(mean) if self.training else 0
        error = (self.decoder(mean + noise * (log_variance / 2).exp()) - inputs).square().sum()
        divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum() / 2
        return (error + kl_weight * divergence) / len(inputs)

    def errors(self, inputs: Tensor) -> Tensor:
        """[n, d] squared errors of the reconstruction from the latent mean."""
        return (self.decoder(self.encoder(inputs)[:, :LATENT]) - inputs).square()


def _stack(*widths: int) -> nn.Sequential:
    layers = nn.Sequential()
    for inputs, outputs in pairwise(widths):
        layer = nn.Linear(inputs, outputs)
        # A small positive bias keeps the narrow layers from starting dead.
        nn.init.constant_(layer.bias, 0.1)
        layers.extend([layer, nn.ReLU()])
    return layers[:-1]
