"""Graph attention where every node has the same number of slots for neighbours."""

from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

#: With more slots than this most are empty, and an edge list is the cheaper form.
MOST_FAST_SLOTS = 64


class Sources(NamedTuple):
    """m nodes, prepared once for all the targets that attend to them."""

    features: Tensor  # [m, inputs]
    messages: Tensor  # [m, heads * channels]
    logits: Tensor  # [m, heads]


class FanInAttention(nn.Module):
    """The layer of "Graph Attention Networks" (Veličković and others, 2018), with edge features.

        alpha_ij = softmax_j LeakyReLU(a_src . W x_j + a_dst . W x_i + a_edge . W_e e_ij)
        out_i = bias + sum_j alpha_ij W x_j

    It has the parameters of torch-geometric's `GATConv` without self-loops, and equals it. On a
    CPU it uses dense [slots, targets] arrays in place of a scatter over an edge list; `GATConv`
    itself runs on a GPU and where the caps on neighbours are lifted.
    """

    def __init__(self, inputs: int, channels: int, heads: int, edge_inputs: int) -> None:
        super().__init__()
        self.heads, self.channels = heads, channels
        self.lin = nn.Linear(inputs, heads * channels, bias=False)
        self.lin_edge = nn.Linear(edge_inputs, heads * channels, bias=False)
        self.att_src, self.att_dst, self.att_edge = (
            nn.Parameter(torch.randn(1, heads, channels) * channels**-0.5) for _ in range(3)
        )
        self.bias = nn.Parameter(torch.zeros(heads * channels))

    def prepare(self, features: Tensor) -> Sources:
        return Sources(features, self.lin(features), features @ self._fold(self.lin, self.att_src))

    def forward(
        self, sources: Sources, targets: Tensor, slots: Tensor, edges: Tensor
    ) -> tuple[Tensor, Tensor]:
        """`targets` [n, inputs]; `slots` [k, n], a source or -1; `edges` [k, n, edge_inputs].

        Returns the output [n, heads * channels] and the attention [k, n, heads].
        """
        if slots.is_cuda or not 0 < len(slots) <= MOST_FAST_SLOTS:
            return self.forward_edge_list(sources, targets, slots, edges)
        is_filled = (slots >= 0).unsqueeze(2).to(edges.dtype)
        slots = slots.clamp(min=0)
        logits = sources.logits.index_select(0, slots.flatten()).view(*slots.shape, self.heads)
        logits = logits + targets @ self._fold(self.lin, self.att_dst)
        logits += edges @ self._fold(self.lin_edge, self.att_edge)
        logits = functional.leaky_relu(logits, 0.2).add_((is_filled - 1) * 1e30)
        attention = logits.softmax(0) * is_filled
        return _WeightedSum.apply(sources.messages, attention, slots) + self.bias, attention

    def forward_edge_list(
        self, sources: Sources, targets: Tensor, slots: Tensor, edges: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The same through `GATConv`."""
        slot, target = (slots >= 0).nonzero(as_tuple=True)
        used, source = slots[slot, target].unique(return_inverse=True)
        layer = _gat_conv(self.lin.in_features, self.channels, self.heads, edges.shape[2])
        output, (_, weights) = torch.func.functional_call(
            layer,
            dict(self.named_parameters()),
            ((sources.features[used], targets), torch.stack([source, target]), edges[slot, target]),
            {"return_attention_weights": True},
        )
        attention = weights.new_zeros(*slots.shape, self.heads)
        return output, attention.index_put((slot, target), weights)

    def _fold(self, linear: nn.Linear, attention: Tensor) -> Tensor:
        """a . (W x) as x . (W'a), so that no [edges, heads, channels] array is needed."""
        weight = linear.weight.view(self.heads, self.channels, -1)
        return (weight * attention.view(self.heads, self.channels, 1)).sum(1).T


class _WeightedSum(torch.autograd.Function):
    """`embedding_bag` is the fastest way forward, but its own backward pass sorts every index."""

    @staticmethod
    def forward(context: Any, messages: Tensor, attention: Tensor, slots: Tensor) -> Tensor:
        context.save_for_backward(messages, attention, slots)
        count, _, heads = attention.shape
        bags = slots.T.unsqueeze(1) * heads + torch.arange(heads, dtype=slots.dtype).unsqueeze(1)
        return functional.embedding_bag(
            bags.reshape(-1, count),
            messages.detach().view(len(messages) * heads, -1),
            per_sample_weights=attention.detach().permute(1, 2, 0).reshape(-1, count),
            mode="sum",
        ).view(-1, messages.shape[1])

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        (gradient,) = gradients
        messages, attention, slots = context.saved_tensors
        heads = attention.shape[2]
        spread = torch.eye(heads, dtype=messages.dtype)
        spread = spread.repeat_interleave(messages.shape[1] // heads, dim=1)
        to_messages, to_attention = torch.zeros_like(messages), torch.empty_like(attention)
        for slot, sources in enumerate(slots.long()):
            to_attention[slot] = messages.index_select(0, sources).mul_(gradient) @ spread.T
            to_messages.index_add_(0, sources, (attention[slot] @ spread).mul_(gradient))
        return to_messages, to_attention, None


@cache
def _gat_conv(inputs: int, channels: int, heads: int, edge_inputs: int) -> nn.Module:
    # Importing torch-geometric takes seconds, which a refresh on the fast path need not spend.
    from torch_geometric.nn import GATConv

    with torch.random.fork_rng():
        return GATConv(inputs, channels, heads, edge_dim=edge_inputs, add_self_loops=False)
