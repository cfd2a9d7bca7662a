"""The two-layer graph attention network of the hybrid's paper."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fraudhouse.graph.rows import Graph
from fraudhouse.networks.attention import FanInAttention
from fraudhouse.networks.training import tensor

HEADS, HIDDEN, EMBEDDING = 4, 32, 8
#: What an edge says besides its relation, in the order of `GraphTensors.edges`.
EDGE_FACTS = ("gap", "amount_change", "label")
#: Edges handled at once: few enough to stay in the processor's cache.
PIECE_EDGES = 65_536


@dataclass(frozen=True)
class GraphTensors:
    features: Tensor  # [m, f], encoded
    amount: Tensor  # [m], squashed
    #: [m, 4] int32: the node's own time, then `Graph.label_seconds`, from the earliest node.
    seconds: Tensor
    neighbours: Tensor  # [m, k]
    relations: Tensor  # [k, relations], one-hot

    @classmethod
    def of(cls, graph: Graph, encoded: np.ndarray) -> Self:
        seconds = np.empty((len(graph.second), 4), np.int32)
        origin = graph.second.min()
        seconds[:, 0] = graph.second - origin
        seconds[:, 1:] = graph.label_seconds.clip(max=origin + 2**31 - 1) - origin
        amount = np.nan_to_num(graph.features[:, graph.columns.index("row__amount")])
        relations = np.eye(len(graph.relations), dtype=np.float32)[graph.slot_relation]
        return cls(*map(tensor, (encoded, amount, seconds, graph.neighbours, relations)))

    def edges(self, nodes: Tensor, slots: Tensor) -> tuple[Tensor, Tensor]:
        """The sources [k, n] in these slots of `nodes`, and their edges [k, n, facts + relations].

        A source's label counts only if it was known before the second of the node it points to.
        """
        sources = self.neighbours.index_select(0, nodes).T.index_select(0, slots)
        flat = sources.clamp(min=0).flatten()
        now = self.seconds[:, 0].index_select(0, nodes)
        seconds = self.seconds.index_select(0, flat).view(*sources.shape, 4)
        then, genuine, fraud, cleared = seconds.unbind(2)
        is_fraud, is_cleared = fraud < now, cleared < now
        is_genuine = is_cleared | ((genuine < now) & ~is_fraud)
        edges = self.amount.new_empty(*sources.shape, len(EDGE_FACTS) + self.relations.shape[1])
        edges[..., 0] = (now - then).clamp_(min=1).float().log_().sub_(9).div_(3)
        edges[..., 1] = self.amount.index_select(0, nodes) - self.amount[flat].view(sources.shape)
        edges[..., 2] = 3.0 * (is_fraud & ~is_cleared) - 1.0 * is_genuine
        edges[..., 3:] = self.relations[slots].unsqueeze(1)
        return sources, edges.mul_((sources >= 0).unsqueeze(2))


class Gat(nn.Module):
    """Two attention layers over the graph, beside a skip path for the row's own features.

    Neighbours carry only what their own rows hold, so two hops stay within the lookback.
    """

    def __init__(self, row_inputs: int, node_inputs: int, relations: int, dropout: float) -> None:
        super().__init__()
        edge_inputs = len(EDGE_FACTS) + relations
        self.first = FanInAttention(node_inputs, HIDDEN // HEADS, HEADS, edge_inputs)
        self.first_skip = nn.Linear(node_inputs, HIDDEN)
        self.first_edges = nn.Linear(len(EDGE_FACTS) * relations, HIDDEN, bias=False)
        self.second = FanInAttention(HIDDEN, HIDDEN // HEADS, HEADS, edge_inputs)
        self.second_skip = nn.Linear(HIDDEN, HIDDEN)
        self.own = nn.Sequential(nn.Dropout(dropout), nn.Linear(row_inputs, 3 * HIDDEN))
        self.embed = nn.Sequential(
            nn.LeakyReLU(),
            nn.Dropout(dropout),
            nn.Linear(4 * HIDDEN, HIDDEN),
            nn.LeakyReLU(),
            nn.Linear(HIDDEN, EMBEDDING),
        )
        self.classify = nn.Sequential(nn.LeakyReLU(0.2), nn.Linear(EMBEDDING, 1))

    def forward(
        self, graph: GraphTensors, targets: Tensor, own: Tensor, slots: tuple[Tensor, Tensor]
    ) -> tuple[Tensor, Tensor]:
        """`targets` [n] nodes, `own` [n, row_inputs], and the slots that each layer reads.

        Returns [n, 1 + EMBEDDING], the logit and the embedding, and the last layer's attention
        [n, slots], averaged over its heads.
        """
        first_slots, second_slots = slots
        around = graph.neighbours.index_select(0, targets).index_select(1, second_slots)
        nodes, place = _renumber(torch.cat([targets, around[around >= 0]]), len(graph.features))
        pieces = nodes.split(PIECE_EDGES // max(len(first_slots), 4))
        hidden = torch.cat([self._first_layer(graph, piece, first_slots) for piece in pieces])
        prepared = self.second.prepare(hidden)

        outputs, attentions = [], []
        size = PIECE_EDGES // max(len(second_slots), 4) + 1
        for piece, own_piece in zip(targets.split(size), own.split(size), strict=True):
            sources, edges = graph.edges(piece, second_slots)
            centre = hidden.index_select(0, place[piece])
            context, attention = self.second(prepared, centre, place[sources], edges)
            joined = torch.cat([context + self.second_skip(centre), self.own(own_piece)], dim=1)
            embedding = self.embed(joined)
            outputs.append(torch.cat([self.classify(embedding), embedding], dim=1))
            attentions.append(attention.detach().sum(2).T / HEADS)
        return torch.cat(outputs), torch.cat(attentions)

    def _first_layer(self, graph: GraphTensors, nodes: Tensor, slots: Tensor) -> Tensor:
        sources, edges = graph.edges(nodes, slots)
        gathered = graph.features.index_select(0, sources.clamp(min=0).flatten())
        in_gathered = torch.arange(sources.numel(), dtype=torch.int32, device=nodes.device)
        in_gathered = in_gathered.view(sources.shape).masked_fill_(sources < 0, -1)
        centre = graph.features.index_select(0, nodes)
        context, _ = self.first(self.first.prepare(gathered), centre, in_gathered, edges)
        # Attention only weighs by the edges. Their mean per relation is a message in itself.
        relations = graph.relations[slots]
        shares = (relations / relations.sum(0).clamp(min=1)).T
        facts = torch.einsum("rk,knf->nrf", shares, edges[..., : len(EDGE_FACTS)]).flatten(1)
        return functional.leaky_relu(context + self.first_skip(centre) + self.first_edges(facts))


def _renumber(nodes: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The distinct `nodes`, and a table from a node to its place among them. -1 maps to -1."""
    distinct = nodes.unique()
    place = nodes.new_empty(count + 1)
    place[distinct] = torch.arange(len(distinct), dtype=nodes.dtype, device=nodes.device)
    place[-1] = -1
    return distinct, place
