"""The hybrid's network on stock `GATConv` layers over edge lists."""

from unittest import mock

import torch
from torch import Tensor
from torch.nn import functional
from torch_geometric.nn import GATConv
from torch_geometric.utils import scatter

from fraudhouse.networks.gat import EDGE_FACTS, HEADS, HIDDEN, Gat, GraphTensors


class StockGat(Gat):
    """The same parameters and outputs. A layer runs on just the nodes that the next needs."""

    def __init__(self, row_inputs: int, node_inputs: int, relations: int, dropout: float):
        super().__init__(row_inputs, node_inputs, relations, dropout)
        shared = {"edge_dim": len(EDGE_FACTS) + relations, "add_self_loops": False}
        self.first = GATConv(node_inputs, HIDDEN // HEADS, HEADS, **shared)
        self.second = GATConv(HIDDEN, HIDDEN // HEADS, HEADS, **shared)

    def forward(self, graph: GraphTensors, targets: Tensor, own: Tensor, slots):
        first_slots, second_slots = slots
        inner_source, inner_target, inner_edges, _ = _edge_list(graph, targets, second_slots)
        nodes, place = torch.cat([targets, inner_source]).unique(return_inverse=True)
        source, target, edges, slot = _edge_list(graph, nodes, first_slots)
        outer_nodes, source = source.unique(return_inverse=True)

        centre = graph.features[nodes]
        ends = (graph.features[outer_nodes], centre)
        context = self.first(ends, torch.stack([source, target]), edges)
        relations = graph.relations[first_slots]
        relation, count = relations.argmax(1)[slot], relations.shape[1]
        facts = edges[:, : len(EDGE_FACTS)] / relations.sum(0)[relation, None]
        means = scatter(facts, target * count + relation, dim_size=len(nodes) * count)
        hidden = functional.leaky_relu(
            context + self.first_skip(centre) + self.first_edges(means.view(len(nodes), -1))
        )

        centre = hidden[place[: len(targets)]]
        edge_index = torch.stack([place[len(targets) :], inner_target])
        context = self.second((hidden, centre), edge_index, inner_edges)
        embedding = self.embed(torch.cat([context + self.second_skip(centre), self.own(own)], 1))
        # Only the reasons of alerts read the attention, and the yardstick gives none.
        return torch.cat([self.classify(embedding), embedding], dim=1), torch.empty(0)


def _edge_list(graph: GraphTensors, nodes: Tensor, slots: Tensor):
    """Of each edge into `nodes`: its source, its target's place, its features and its slot."""
    sources, edges = graph.edges(nodes, slots)
    target, slot = (sources.T >= 0).nonzero(as_tuple=True)
    return sources[slot, target], target, edges[slot, target], slot


def stock_gat():
    """While this context lasts, every detector builds the stock network."""
    return mock.patch("fraudhouse.detectors.gat.Gat", StockGat)
