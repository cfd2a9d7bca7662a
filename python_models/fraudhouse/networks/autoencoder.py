"""A plain autoencoder."""

from torch import Tensor, nn

from fraudhouse.networks.row_network import HIDDEN, Inputs, RowNetwork


class Autoencoder(RowNetwork):
    """Learns to rebuild genuine rows. The risk is log mean((x - decode(encode(x)))^2)."""

    fraud_share = 0

    def __init__(self, width: int, node_width: int) -> None:
        super().__init__(width, node_width)
        # A code much wider than this would rebuild frauds as well.
        code = min(8, 1 + width // 4)
        self.layers = nn.Sequential(
            nn.Linear(width, HIDDEN),
            nn.Tanh(),
            nn.Linear(HIDDEN, code),
            nn.Linear(code, HIDDEN),
            nn.Tanh(),
            nn.Linear(HIDDEN, width),
        )

    def forward(self, inputs: Inputs, rows: Tensor) -> Tensor:
        return (self._errors(inputs.features[rows]) + 1e-4).log()

    def row_losses(self, inputs: Inputs, rows: Tensor, label: Tensor) -> Tensor:
        return self._errors(inputs.features[rows])

    def _errors(self, features: Tensor) -> Tensor:
        return (self.layers(features) - features).square().mean(dim=1)
