"""A graph neural network over the transaction graph."""

import torch
from torch import Tensor, nn
from torch_geometric.nn import SAGEConv

from fraudhouse.networks.row_network import HIDDEN, Inputs, RowNetwork, dense_head


class Gnn(RowNetwork):
    """Two GraphSAGE layers (Hamilton and others 2017): h' = ReLU(A h + B mean(neighbours' h)).

    The first layer runs on the rows' neighbours, the second on the rows themselves, with all
    their features. A mean needs no degrees from outside the two hops, so batches cannot matter.
    """

    def __init__(self, width: int, node_width: int) -> None:
        super().__init__(width, node_width)
        self.first = SAGEConv(node_width, HIDDEN // 2)
        self.second = SAGEConv((HIDDEN // 2, width), HIDDEN)
        self.head = nn.Sequential(nn.ReLU(), dense_head(HIDDEN))

    def forward(self, inputs: Inputs, rows: Tensor) -> Tensor:
        near, into_rows = _edges_into(inputs.neighbours, inputs.targets[rows])
        far, into_near = _edges_into(inputs.neighbours, near)
        hidden = self.first((inputs.nodes[far], inputs.nodes[near]), into_near).relu()
        return self.head(self.second((hidden, inputs.features[rows]), into_rows))[:, 0]


def _edges_into(neighbours: Tensor, nodes: Tensor) -> tuple[Tensor, Tensor]:
    """The distinct sources, and edges [2, e] from places among them to places in `nodes`."""
    slots = neighbours[nodes]
    target, slot = torch.nonzero(slots >= 0, as_tuple=True)
    sources, source = slots[target, slot].unique(return_inverse=True)
    return sources, torch.stack([source, target])
